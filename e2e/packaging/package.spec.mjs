// The packed tarball, in each kind of site.
import { cpSync, existsSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { storeProducts } from '../../scripts/build/compile.ts';
import { getToolPath, installTools, root } from '../../scripts/support/toolchain.ts';
import { writeFiles } from '../../tests/support/files.mjs';
import {
  CACHE_DIRECTORY,
  createPageHtml,
  createSmokeTestScript,
  getOutcome,
  installPackage,
  runProcess,
  SMOKE_TEST_OUTCOME,
  test,
} from '../support/consumer.mjs';
import { expect } from '../support/fixtures.mjs';

const getBinPath = (name) => join(root, 'node_modules/.bin', name);
const PLAIN_SITE_FILES = {
  'plain.html': createPageHtml('plain.js'),
  'plain.js': createSmokeTestScript('./node_modules/pyfence/dist/index.js'),
};

const EXERCISE = `<py-exercise>
<script type="text/python">
def double(n):

    return n * 2
</script>
<script type="text/python">
assert double(2) == 4
</script>
</py-exercise>`;

const checkExercise = (page) =>
  page.locator('py-exercise').evaluate(async (exercise) => {
    await exercise.ready;
    return (await exercise.check()).passed;
  });

test('a plain module script', async ({ page, project, startServer }) => {
  writeFiles(project, PLAIN_SITE_FILES);
  expect(await getOutcome(page, `${await startServer({ '/': project })}/plain.html`)).toEqual(SMOKE_TEST_OUTCOME);
});

test('the package on another origin', async ({ page, project, startServer }) => {
  const cdn = await startServer(
    { '/pyfence@1/': join(project, 'node_modules/pyfence') },
    { 'access-control-allow-origin': '*' },
  );
  writeFiles(project, {
    'cdn/index.html': createPageHtml('app.js'),
    'cdn/app.js': createSmokeTestScript(`${cdn}/pyfence@1/dist/index.js`),
  });
  expect(await getOutcome(page, await startServer({ '/': join(project, 'cdn') }))).toEqual(SMOKE_TEST_OUTCOME);
});

test.describe('under a strict Content-Security-Policy', () => {
  const documentedPolicy = /^Content-Security-Policy: (.*(?:\n .*)*)/m
    .exec(readFileSync(join(root, 'docs/hosting.md'), 'utf8'))[1]
    .replace(/\s+/g, ' ');
  const TRUSTED_TYPES = "; require-trusted-types-for 'script'; trusted-types";

  async function getOutcomeWithCsp(policy, { page, project, startServer }) {
    writeFiles(project, PLAIN_SITE_FILES);
    return getOutcome(page, `${await startServer({ '/': project }, { 'content-security-policy': policy })}/plain.html`);
  }

  test('the documented directives are sufficient, with Trusted Types too', async ({ page, project, startServer }) => {
    const published = JSON.parse(readFileSync(join(project, 'node_modules/pyfence/dist/csp.json'), 'utf8'));
    for (const source of Object.values(published).flat()) expect(documentedPolicy).toContain(source);
    expect(documentedPolicy).not.toMatch(/'unsafe-(inline|eval)'/);
    const policy = `${documentedPolicy}${TRUSTED_TYPES} pyfence pyfence-worker`;
    expect(await getOutcomeWithCsp(policy, { page, project, startServer })).toEqual(SMOKE_TEST_OUTCOME);
  });

  test('a missing directive is named without waiting for a timeout', async ({ page, project, startServer }) => {
    const [hash] = /'sha256-.*?'/.exec(documentedPolicy);
    for (const [policy, expectedText] of [
      [documentedPolicy.replace(hash, ''), `script-src ${hash}`],
      [documentedPolicy.replace('blob:', "'none'"), 'worker-src blob:'],
      [documentedPolicy.replace("'wasm-unsafe-eval'", ''), "'wasm-unsafe-eval'"],
      [documentedPolicy.replace("connect-src 'self'", "connect-src 'none'"), 'connect-src'],
      [`${documentedPolicy}${TRUSTED_TYPES} other`, 'trusted-types'],
      [`${documentedPolicy}${TRUSTED_TYPES} pyfence`, 'pyfence-worker'],
    ]) {
      const message = await getOutcomeWithCsp(policy, { page, project, startServer });
      expect(message, policy).toContain(expectedText);
      expect(message, policy).not.toContain('did not answer');
    }
  });
});

test.describe('where browsers do not differ', () => {
  test.skip(({ browserName }) => browserName !== 'chromium', 'the result does not depend on the browser');

  test('Vite with no configuration, in development and in production', async ({ page, project, startServer }) => {
    writeFiles(project, {
      'vite/index.html': createPageHtml('./app.js') + EXERCISE,
      'vite/app.js': `import 'pyfence/element';${createSmokeTestScript('pyfence')}`,
    });
    const vite = await import('vite');
    const settings = { root: join(project, 'vite'), configFile: false, logLevel: 'error' };
    const developmentServer = await vite.createServer({ ...settings, server: { host: '127.0.0.1', port: 0 } });
    try {
      await developmentServer.listen();
      expect(await getOutcome(page, developmentServer.resolvedUrls.local[0])).toEqual(SMOKE_TEST_OUTCOME);
    } finally {
      await page.goto('about:blank');
      await developmentServer.close();
    }
    await runProcess(settings.root, getBinPath('vite'), 'build');
    expect(await getOutcome(page, await startServer({ '/': join(project, 'vite/dist') }))).toEqual(SMOKE_TEST_OUTCOME);
    expect(await checkExercise(page)).toBe(true);
  });

  test('webpack with no configuration', async ({ page, project, startServer }) => {
    writeFiles(project, {
      'src/index.js': createSmokeTestScript('pyfence'),
      'dist/index.html': createPageHtml('main.js'),
    });
    const { default: webpack } = await import('webpack');
    const settings = { context: project, mode: 'production', output: { path: join(project, 'dist') } };
    const stats = await new Promise((resolve, reject) =>
      webpack(settings, (error, stats) => (error ? reject(error) : resolve(stats))),
    );
    expect(stats.toJson({ all: false, errors: true }).errors).toEqual([]);
    const url = await startServer({ '/course/': settings.output.path });
    expect(await getOutcome(page, `${url}/course/`)).toEqual(SMOKE_TEST_OUTCOME);
  });

  test('a MkDocs site under a sub-path', async ({ page, project, startServer }) => {
    test.slow();
    installTools('mkdocs');
    writeFiles(project, {
      'mkdocs.yml': [
        'site_name: Course',
        'theme: { name: mkdocs, highlightjs: false }',
        'extra_javascript: [{ path: pyfence/element.js, type: module }]',
      ].join('\n'),
      'docs/index.md': '# Course',
      'docs/week1.md': `# Week 1\n\n<div>${EXERCISE}</div>`,
    });
    await runProcess(project, 'node_modules/.bin/pyfence', 'assets', 'docs/pyfence');
    await runProcess(project, getToolPath('mkdocs', 'mkdocs'), 'build', '--strict');
    const url = await startServer({ '/course/': join(project, 'site') });
    await page.goto(`${url}/course/week1/`);
    expect(await checkExercise(page)).toBe(true);
  });

  test('Node imports it, and fails only on creating a sandbox', async ({ project }) => {
    writeFiles(project, {
      'server.js': `
        import 'pyfence/element';
        import { createSandbox } from 'pyfence';
        import { loadGuard, presets } from 'pyfence/guard';
        console.log((await loadGuard()).parsePolicy(presets.python).check('import os').status);
        await createSandbox().catch((error) => console.log(error.message));`,
    });
    expect(await runProcess(project, process.execPath, 'server.js')).toMatch(
      /^rejected\ncreateSandbox needs a web page/,
    );
  });

  test('publint and attw report no problem', async ({ tarball, project }) => {
    expect(await runProcess(project, getBinPath('publint'), 'run', '--strict', tarball)).toContain('All good');
    expect(await runProcess(project, getBinPath('attw'), '--profile', 'esm-only', tarball)).toContain('pyfence/guard');
    for (const name of ['LICENSE', 'NOTICES.md', 'scripts/build/trim-glue.mjs']) {
      expect(existsSync(join(project, 'node_modules/pyfence', name)), name).toBe(true);
    }
  });

  test('the notices name every package that is bundled', async () => {
    const { build } = await import('esbuild');
    const { metafile } = await build({
      absWorkingDir: root,
      entryPoints: ['js/element.ts'],
      bundle: true,
      format: 'esm',
      loader: { '.css': 'text', '.py': 'text' },
      write: false,
      metafile: true,
    });
    const bundled = Object.keys(metafile.inputs).flatMap((path) => /node_modules\/([^/]+)/.exec(path)?.[1] ?? []);
    const notices = readFileSync(join(root, 'NOTICES.md'), 'utf8');
    expect(bundled).toContain('dompurify');
    expect(bundled.filter((name) => !notices.includes(`\`${name}`))).toEqual([]);
  });

  test('the types accept valid calls and reject invalid ones', async ({ project }) => {
    writeFiles(project, {
      'types.ts': `
        import { createSandbox, presets } from 'pyfence';
        import 'pyfence/element';
        import { loadGuard } from 'pyfence/guard';
        type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
        const sandbox = await createSandbox({ policy: presets.python, onProgress: ({ loaded }) => loaded.toFixed() });
        const { status, value } = await sandbox.run('1', { mode: 'eval' });
        const { passed } = await sandbox.grade({ source: '', fname: 'f', tests: ['assert f()'] });
        const [violation] = (await loadGuard()).parsePolicy('').check('1').violations;
        true satisfies Same<typeof status, 'ok' | 'rejected' | 'refused' | 'interrupted' | 'error' | 'crashed'>;
        true satisfies Same<typeof value, unknown>;
        true satisfies Same<typeof passed, boolean>;
        true satisfies Same<typeof violation.add, string | undefined>;
        // @ts-expect-error
        await createSandbox({ polcy: '' });
        // @ts-expect-error
        await sandbox.run('1', { mode: 'single' });
        // @ts-expect-error
        presets.absent;`,
    });
    const checkTypes = (file) =>
      runProcess(project, getBinPath('tsc'), '--strict', '--noEmit', '--module', 'nodenext', file);
    expect(await checkTypes('types.ts')).toBe('');

    symlinkSync(join(root, 'node_modules/@codemirror'), join(project, 'node_modules/@codemirror'));
    writeFiles(project, {
      'editor.ts': "import { pyfenceLint } from 'pyfence/codemirror';\npyfenceLint({ policy: '' });",
    });
    expect(await checkTypes('editor.ts')).toBe('');
  });

  test('an install from a git URL builds itself', async ({ page, temporaryDirectory, startServer }) => {
    test.slow();
    storeProducts(CACHE_DIRECTORY);
    const repository = join(temporaryDirectory, 'repository');
    const files = await runProcess(root, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard');
    for (const file of files.split('\0').filter((file) => file && existsSync(join(root, file)))) {
      cpSync(join(root, file), join(repository, file));
    }
    const runGit = (...args) =>
      runProcess(repository, 'git', '-c', 'user.name=test', '-c', 'user.email=test@invalid', ...args);
    await runGit('init');
    await runGit('add', '.');
    await runGit('commit', '--no-gpg-sign', '-m', 'The working tree');

    const project = await installPackage(join(temporaryDirectory, 'from-git'), `git+file://${repository}`);
    writeFiles(project, PLAIN_SITE_FILES);
    expect(await getOutcome(page, `${await startServer({ '/': project })}/plain.html`)).toEqual(SMOKE_TEST_OUTCOME);
  });
});
