// Runs every static check. With --fix, only reformats.
import { runFormatters, runLinters } from './lint/linters.ts';

if (process.argv.includes('--fix')) runFormatters({ shouldWrite: true });
else runLinters();
