// Writes the demo site to build/site. It loads dist/ as any other page would, so it is hosted with that directory in it.
import { build, type Plugin } from 'esbuild';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Mounts } from '../support/static-server.ts';
import { root } from '../support/toolchain.ts';

const SOURCE_DIRECTORY = join(root, 'web');

const PAGES = {
  'index.html': 'Playground',
  'course.html': 'Course',
  'notebook.html': 'Notebook',
  'agent.html': 'Agent',
};
const SCRIPTS = ['playground', 'course', 'notebook', 'agent'];

/** The site may use only the package's entry points. */
const importFromDist: Plugin = {
  name: 'from-dist',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^(\.\.\/)+js\// }, ({ path }) => {
      // This one is bundled, so that it gets the site's CodeMirror.
      if (path.endsWith('/js/codemirror.ts')) return { path: join(root, 'dist/codemirror.js') };
      if (!/\/js\/(index|guard|element)\.ts$/.test(path)) return { errors: [{ text: `${path} is not public` }] };
      return { path: `./dist/${basename(path, '.ts')}.js`, external: true };
    }),
};

const markGuardExternal: Plugin = {
  name: 'external-guard',
  setup: (bundler) =>
    bundler.onResolve({ filter: /^\.\/guard\.js$/ }, () => ({ path: './dist/guard.js', external: true })),
};

function renderHeader(currentPage: string): string {
  const links = Object.entries(PAGES).map(
    ([file, name]) => `<a href="${file}"${file === currentPage ? ' aria-current="page"' : ''}>${name}</a>`,
  );
  return readFileSync(join(SOURCE_DIRECTORY, 'header.html'), 'utf8').replace('<!-- links -->', links.join(''));
}

/** Returns the mounts for `serve`. */
export async function buildSite(outputDirectory = join(root, 'build/site')): Promise<Mounts> {
  rmSync(outputDirectory, { recursive: true, force: true });
  cpSync(SOURCE_DIRECTORY, outputDirectory, { recursive: true, filter: (file) => !/(\.ts|header\.html)$/.test(file) });
  cpSync(join(root, 'js/elements/shared/progress.css'), join(outputDirectory, 'progress.css'));
  for (const page of Object.keys(PAGES)) {
    const html = readFileSync(join(SOURCE_DIRECTORY, page), 'utf8');
    writeFileSync(join(outputDirectory, page), html.replace('<!-- header -->', renderHeader(page)));
  }
  await build({
    entryPoints: Object.fromEntries(SCRIPTS.map((name) => [name, join(SOURCE_DIRECTORY, name, 'main.ts')])),
    outdir: outputDirectory,
    bundle: true,
    splitting: true,
    minify: true,
    format: 'esm',
    target: 'es2022',
    logLevel: 'warning',
    plugins: [importFromDist, markGuardExternal],
  });
  return { '/dist/': join(root, 'dist'), '/': outputDirectory };
}
