import {
  createExerciseHtml,
  createPageHtml,
  expect,
  getButton,
  getSource,
  setSource,
  test,
  waitForExercises,
} from '../support/element-fixtures.mjs';

const createTaskHtml = (name, body = 'pass', tests = `assert ${name}()`) =>
  createExerciseHtml('', `<p>Write ${name}.</p>`, `def ${name}(): ${body}`, tests);
// Outside the viewport, so that Python does not load.
const createLessonHtml = (...exercises) => createPageHtml(`${'<br>'.repeat(100)}${exercises.join('')}`);
const getExercise = (tab, index) => tab.locator('py-exercise').nth(index);
const getSources = (tab) => tab.locator('py-exercise').evaluateAll((all) => all.map(({ source }) => source));

async function openLesson(tab, url) {
  await tab.goto(url);
  await waitForExercises(tab);
}

test('drafts survive a reload and edits by the teacher, and stay with their exercise and page', async ({
  page: tab,
  course,
}) => {
  const duplicate = createExerciseHtml('', '# duplicate');
  const url = course.addFile(
    'drafts/index.html',
    createLessonHtml(
      createTaskHtml('a'),
      createTaskHtml('b'),
      duplicate,
      duplicate,
      createExerciseHtml('id="x"', '# x'),
      createTaskHtml('c'),
    ),
  );
  course.requests.length = 0;
  await openLesson(tab, url);
  for (const index of [0, 1, 3, 4]) await setSource(getExercise(tab, index), `draft ${index}`);
  await openLesson(tab, url.replace('index.html', '?utm_source=mail'));
  expect(await getSources(tab)).toEqual([
    'draft 0',
    'draft 1',
    '# duplicate\n',
    'draft 3',
    'draft 4',
    'def c(): pass\n',
  ]);
  expect(course.requests.join()).not.toContain('pyodide');

  const edited = createLessonHtml(
    createTaskHtml('fresh'),
    createTaskHtml('b', '...', 'assert b() == 2'),
    createTaskHtml('a'),
    createExerciseHtml('id="x"', '# y'),
    createTaskHtml('c', '...'),
  );
  await openLesson(tab, course.addFile('drafts/index.html', edited));
  expect(await getSources(tab)).toEqual(['def fresh(): pass\n', 'draft 1', 'draft 0', 'draft 4', 'def c(): ...\n']);
  await getExercise(tab, 1).evaluate((element) => element.reset());
  await openLesson(tab, url);
  expect(await getSource(getExercise(tab, 1))).toBe('def b(): ...\n');

  await openLesson(tab, course.addFile('drafts/other.html', edited));
  expect((await getSources(tab)).join()).not.toContain('draft');
});

test('two tabs synchronize their drafts', async ({ lesson, showExercise }) => {
  const first = await showExercise(createTaskHtml('a'));
  await using tab = await lesson.context().newPage();
  await tab.goto(lesson.url());
  await tab.evaluate(
    (html) => (document.querySelector('#here').innerHTML = html),
    '<br>'.repeat(100) + createTaskHtml('a'),
  );
  await waitForExercises(tab);
  await setSource(first, 'from the first');
  await expect.poll(() => getSource(getExercise(tab, 0))).toBe('from the first');
  await setSource(getExercise(tab, 0), 'from the second');
  await expect.poll(() => getSource(first)).toBe('from the second');
});

test('corrupt or denied storage disables only the saving of drafts', async ({ page: tab, course }) => {
  await openLesson(tab, course.addFile('storage.html', createLessonHtml(createTaskHtml('a'))));
  await setSource(getExercise(tab, 0), 'saved');
  const [stored] = await tab.evaluate(() => Object.values(localStorage));
  expect(JSON.parse(stored)).toMatchObject({ v: 1, text: 'saved' });
  await tab.evaluate(() => localStorage.setItem(localStorage.key(0), '{"v": 1, "te'));
  await openLesson(tab, tab.url());
  expect(await getSource(getExercise(tab, 0))).toBe('def a(): pass\n');

  await tab.evaluate(() => {
    Object.defineProperty(window, 'localStorage', {
      get() {
        throw new DOMException('denied', 'SecurityError');
      },
    });
  });
  await tab.evaluate((html) => (document.querySelector('#here').innerHTML = html), createTaskHtml('b'));
  await waitForExercises(tab);
  await setSource(getExercise(tab, 0), 'unsaved');
  await expect(tab.getByRole('alert')).toContainText('not saving your work');
  await getButton(getExercise(tab, 0), 'Reset').click();
  await getButton(getExercise(tab, 0), 'Undo reset').click();
  expect(await getSource(getExercise(tab, 0))).toBe('unsaved');
});

test('lessons in srcdoc frames keep separate drafts, and open those stored under `srcdoc`', async ({
  page: tab,
  course,
}) => {
  async function openInFrame(name) {
    await tab.goto(course.addFile(`framed/${name}.html`, '<!doctype html><title>Course</title><iframe></iframe>'));
    await tab
      .locator('iframe')
      .evaluate((frame, html) => (frame.srcdoc = html), createLessonHtml(createExerciseHtml('id="x"', '# stub')));
    const element = tab.frameLocator('iframe').locator('py-exercise');
    await expect.poll(() => getSource(element)).toBeTruthy();
    return element;
  }
  await setSource(await openInFrame('one'), 'first');
  expect(await getSource(await openInFrame('two'))).toBe('# stub\n');
  expect(await getSource(await openInFrame('one'))).toBe('first');

  await tab.evaluate(() => {
    const [[key, value]] = Object.entries(localStorage);
    localStorage.removeItem(key);
    localStorage.setItem('pyfence-draft:1:srcdoc #x 1', value);
  });
  const migrated = await openInFrame('one');
  expect(await getSource(migrated)).toBe('first');
  await setSource(migrated, 'edited');
  expect(await getSource(await openInFrame('one'))).toBe('edited');
  expect(await getSource(await openInFrame('two'))).toBe('first');
});

// The localStorage entries that version 0.1.0 wrote for the exercises below. Never regenerate them.
const RELEASED_DRAFTS = {
  'pyfence-draft:1:/course/released.html #mean 1':
    '{"v":1,"text":"# by id","saved":1799413293294,"id":"mean","marks":{"names":"10njuekvyxms4","tests":"","task":"","stub":"3g975szoarnms"}}',
  'pyfence-draft:1:/course/released.html j0d9dg9tctl7 1':
    '{"v":1,"text":"# by content","saved":1799413293332,"id":"","marks":{"names":"2fvub49vzraug","tests":"cs90zybnn3jt","task":"2ftk8dagbmbb9","stub":"3mvmok7p0izij"}}',
};

test('drafts written by version 0.1.0 open, and are saved with the same keys and hashes', async ({
  page: tab,
  course,
}) => {
  const url = course.addFile(
    'released.html',
    createLessonHtml(
      createExerciseHtml('id="mean"', 'def mean(xs): pass'),
      createExerciseHtml('', '<p>Write double.</p>', 'def double(x): pass', 'assert double(2) == 4'),
    ),
  );
  await openLesson(tab, url);
  await tab.evaluate((entries) => void Object.assign(localStorage, entries), RELEASED_DRAFTS);
  await openLesson(tab, url);
  expect(await getSources(tab)).toEqual(['# by id', '# by content']);

  for (const index of [0, 1]) await setSource(getExercise(tab, index), 'edited');
  const getHashesByKey = (entries) => Object.fromEntries(entries.map(([key, value]) => [key, JSON.parse(value).marks]));
  const storedEntries = await tab.evaluate(() => Object.entries(localStorage));
  expect(getHashesByKey(storedEntries)).toEqual(getHashesByKey(Object.entries(RELEASED_DRAFTS)));
});
