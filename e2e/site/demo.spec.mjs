// The course, notebook and agent pages.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, expectResponsiveAndAccessible, replaceEditorText, test } from '../support/demo-fixtures.mjs';
import { performAction, waitForExercises } from '../support/element-fixtures.mjs';

const SOLUTIONS = {
  greeting: 'print(f"Welcome to the station, {input("Your name? ")}!")',
  fahrenheit: 'def fahrenheit(c): return c * 9 / 5 + 32',
  warmest: 'def warmest(r):\n    best = r[0]\n    for x in r:\n        if x > best: best = x\n    return best',
  streak: 'def dry_spell(rain): return max(map(len, "".join(" " if mm else "x" for mm in rain).split(" ")))',
  station: 'import csv\ndef total_rain(path): return sum(float(r["rain_mm"] or 0) for r in csv.DictReader(open(path)))',
};

test("each of the course's exercises starts unsolved and can be solved", async ({ visitPage }) => {
  const page = await visitPage('course.html');
  await expect(page.locator('[aria-current]')).toHaveText('Course');
  await waitForExercises(page);
  for (const [id, solution] of Object.entries(SOLUTIONS)) {
    const element = page.locator(`#${id}`);
    expect(await performAction(element, 'check'), id).toMatch(/^\d of \d tests passed|does not allow/);
    expect(await performAction(element, 'check', solution), id).toMatch(/^All \d tests passed/);
  }
  await expect(page.locator('#score')).toHaveText('5 of 5 solved');
  await expectResponsiveAndAccessible(page);
});

test('the notebook shows rich output, keeps variables after Stop, and keeps its cells', async ({ visitPage }) => {
  const page = await visitPage('notebook.html');
  const getCell = (index) => page.locator('.cell').nth(index);
  await page.locator('#run-all').click();
  await expect(getCell(2).getByRole('row').nth(1)).toHaveText('871178190,996');
  await expect(getCell(0).getByRole('log')).toHaveText('[6, 3, 10, 5, 16, 8, 4, 2, 1]');
  await expect(getCell(1).getByRole('img')).toHaveJSProperty('naturalWidth', 640);
  await page.locator('#stop').click();
  await expect(page.locator('#status')).toHaveText('Stopped, variables kept');
  await expect(page.locator('.count')).toHaveText(['[1]', '[2]', '[3]', '[4]', '[ ]']);
  await getCell(4).getByRole('textbox').press('Shift+Enter');
  await page.getByLabel('Input: Plot which number?').fill('7');
  await page.keyboard.press('Enter');
  await expect(getCell(4).getByRole('img')).toBeVisible();
  await expectResponsiveAndAccessible(page);

  await page.locator('#restart').click();
  await expect(getCell(0).locator('.count')).toHaveText('[ ]');
  await replaceEditorText(getCell(5), 'flight');
  await getCell(5).getByLabel('Run the cell').click();
  await expect(getCell(5).getByRole('log')).toContainText('NameError');
  await getCell(5).getByLabel('Delete the cell').click();
  await page.locator('#undelete').click();
  await page.reload();
  await expect(getCell(5).getByRole('textbox')).toHaveText('flight');
});

test('the agent replays a labelled script, and makes no external request', async ({ visitPage, demo }) => {
  const page = await visitPage('agent.html');
  await expect(page.locator('#mode')).toContainText('Scripted replay');
  await page.locator('#start').click();
  await expect(page.locator('#status')).toHaveText('Done.');
  await expect(page.locator('.turn .badge')).toHaveText(['rejected', 'ok']);
  await expect(page.locator('.calls li').first()).toHaveText('orders("unpaid")');
  await expect(page.locator('.answer')).toContainText('Harbour Books, with 702.00 euros.');
  const fetched = await page.evaluate(() => performance.getEntriesByType('resource').map(({ name }) => name));
  expect(fetched.filter((url) => !url.startsWith(demo.url))).toEqual([]);
  await expectResponsiveAndAccessible(page);
});

/** An OpenAI-compatible server on the loopback address. Each of `replies` is a text, or `[status, body]`. */
async function startMockModel(replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const cors = { 'access-control-allow-origin': '*', 'access-control-allow-headers': 'authorization, content-type' };
    if (request.method === 'OPTIONS') return response.writeHead(204, cors).end();
    requests.push({ url: request.url, authorization: request.headers.authorization, ...(await json(request)) });
    const content = replies.shift();
    if (content === undefined) return;
    const [status, body] = Array.isArray(content)
      ? content
      : [200, JSON.stringify({ choices: [{ message: { content } }] })];
    response.writeHead(status, cors).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    requests,
    url: `http://127.0.0.1:${server.address().port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

test("the agent calls the visitor's endpoint, and never stores the key", async ({ visitPage, demo }) => {
  const key = 'made-up-key';
  using model = await startMockModel([
    '```python\nimport os\n```',
    '```json\n{}\n```\nAgain.\r\n```py\r\nprint(len(orders(status="paid")))\r\n```',
    'Two. <img src=x>',
    [401, `wrong key ${key}`],
    [200, '<html>'],
  ]);
  const page = await visitPage('agent.html');
  await page.locator('#endpoint').fill(`${model.url}/v1/`);
  await page.locator('#model').fill('mock');
  await page.locator('#key').fill(key);
  await page.locator('#task').fill('How many are paid?');
  expect(model.requests).toEqual([]);
  const askModel = async (status) => {
    await page.getByRole('button', { name: 'Ask the model' }).click();
    await expect(page.locator('#status')).toHaveText(status);
  };
  await askModel('Done.');
  await expect(page.locator('.answer p')).toHaveText('Two. <img src=x>');
  const lastRequest = model.requests.at(-1);
  expect(lastRequest).toMatchObject({ url: '/v1/chat/completions', authorization: `Bearer ${key}`, model: 'mock' });
  const prompts = lastRequest.messages.filter(({ role }) => role !== 'assistant').map(({ content }) => content);
  expect(prompts).toEqual([
    expect.stringContaining('orders(status)'),
    'How many are paid?',
    expect.stringContaining("'os' is not allowed"),
    '2',
  ]);

  await askModel(/HTTP status 401: wrong key …$/);
  await askModel(/sent no chat completion/);
  await askModel('Working…');
  await page.locator('#stop').click();
  await expect(page.locator('#status')).toHaveText('Stopped.');
  const storedText = await page.evaluate(() => JSON.stringify([localStorage, sessionStorage, document.cookie]));
  expect(storedText).not.toContain(key);
  expect(page.url()).toBe(`${demo.url}agent.html`);
  await page.reload();
  await expect(page.locator('#key')).toHaveValue('');
});
