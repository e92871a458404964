import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default typescript.config(
  { ignores: ['.toolchain', 'build', 'dist', 'test-results', 'js/support/ambient/portable-globals.d.ts'] },
  js.configs.recommended,
  {
    files: ['**/*.mjs'],
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { 'no-unused-vars': ['error', { argsIgnorePattern: '^_' }] },
  },
  {
    // What site/index.html and inject-worker-script.mjs, in e2e/support, define for functions that run in the browser.
    files: ['e2e/**'],
    languageOptions: {
      globals: {
        pyfence: 'readonly',
        pyfenceGuard: 'readonly',
        getSandbox: 'readonly',
        onWorkerPort: 'readonly',
        createOutputMessage: 'readonly',
      },
    },
  },
  {
    files: ['**/*.ts'],
    extends: typescript.configs.recommendedTypeChecked,
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ['js/elements/**/*.ts'],
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            { regex: '/(protocol|host|pool|sandbox|guard)/', message: 'Use the public API: index.ts or guard.ts.' },
          ],
        },
      ],
    },
  },
  {
    // The runner awaits the promise that `test` returns.
    files: ['tests/**/*.test.ts'],
    rules: {
      '@typescript-eslint/no-floating-promises': [
        'error',
        { allowForKnownSafeCalls: [{ from: 'package', name: 'test', package: 'node:test' }] },
      ],
    },
  },
);
