// Builds everything and serves the demo site. PORT sets the port.
import { buildDist } from './build/dist.ts';
import { serve } from './support/static-server.ts';
import { fail } from './support/toolchain.ts';

await buildDist();
// Imported late, because it needs the packages that the build installs.
const { buildSite } = await import('./build/site.ts');
const port = Number(process.env.PORT ?? 8080);
const { url } = await serve(await buildSite(), { port }).catch((error) =>
  fail(`Cannot serve on port ${process.env.PORT ?? port} (${error.message}). Choose another: PORT=8081 npm start`),
);
console.log(`The demo site is at ${url}/`);
