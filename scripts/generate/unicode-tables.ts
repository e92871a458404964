// Usage: node unicode-tables.ts OUTPUT_PATH
// Writes the lexer's Unicode tables. They come from Pyodide, so that the lexer accepts the same identifiers.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadPyodide } from 'pyodide';

const [, , outputPath = ''] = process.argv;
const pyodide = await loadPyodide();
pyodide.runPython(readFileSync(join(import.meta.dirname, 'unicode_tables.py'), 'utf8'));
mkdirSync(dirname(outputPath), { recursive: true });
writeFileSync(outputPath, pyodide.runPython('generate_tables()') as string);
