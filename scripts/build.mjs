// Writes dist/. With --package, starts from an empty dist/ and adds the type declarations, as `npm pack` needs.
import { buildDist } from './build/dist.ts';

await buildDist({ isPackage: process.argv.includes('--package') });
