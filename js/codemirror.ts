// `pyfence/codemirror`: underlines policy violations and syntax errors in a CodeMirror editor.
export { type LintOptions, pyfenceLint, recheck, withRule } from './codemirror/lint.ts';
