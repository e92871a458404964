import type { MODES } from './mode.ts';
import type { FunctionNames, TestOptions, TestSuite } from './test-suite.ts';

export type Mode = (typeof MODES)[number];

/** Overrides for a profile's scalar keys, as `'eval-max-iterations'` or `maxIterations`. Values are as in a rule. */
export type Limits = Readonly<Record<string, string | number | undefined>>;

export interface ParseOptions {
  /** The text of each `include "name"`. */
  includes?: Readonly<Record<string, string>>;
  /** The value of each `${NAME}`. */
  variables?: Readonly<Record<string, string | number | undefined>>;
}

export interface ResolveOptions {
  profile?: string;
  limits?: Limits;
}

export interface CheckOptions extends ResolveOptions {
  /** Default `'auto'`: statements, or one expression. */
  mode?: Mode;
  /** The variables and functions that the code will be given. */
  names?: readonly string[];
  /** Whether earlier code may have defined classes, as in a kernel. */
  continues?: boolean;
  /** Checks as learning mode does: anything that a rule could allow is reported in `observed`, not as a violation. */
  learn?: boolean;
  /** Default 1,000,000. */
  maxSourceBytes?: number;
}

/** An error or a warning about rule text. */
export interface PolicyMessage {
  /** The name of an include; empty for the main text. */
  file: string;
  line: number;
  message: string;
  /** The name in an `include` line that has no entry in `includes`. */
  missingInclude?: string;
  /** The name of a variable that has no entry in `variables` and no default. */
  unsetVariable?: string;
}

/** Lines count from 1, columns from 0 in UTF-16 units. */
export interface Violation {
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
  message: string;
  /** The key responsible, such as `eval-call`. Absent for a syntax error. */
  rule?: string;
  /** The line to paste into the policy. Absent where no rule can allow it. */
  add?: string;
  /** The profile already sets this scalar key, so `add` replaces that line. */
  replaces?: true;
  /** The security risk of adding `add`. */
  warning?: string;
  /** A narrower line than `add`, or why there is none. */
  hint?: string;
}

export interface CheckResult {
  status: 'ok' | 'rejected' | 'syntax-error';
  errorType?: 'SyntaxError' | 'EvalSyntaxRejected' | 'RuleApiPermissionError';
  /** The violations as text; empty when there are none. */
  report: string;
  violations: Violation[];
  observed?: Observation[];
}

/** A grant that learning mode found missing. */
export type Observation = [profile: string, key: string, value: string, atRunTime: boolean];

/** A profile with the limit overrides applied. */
export interface Resolved {
  state: 'refused' | 'guarded' | 'unguarded';
  /** Self-contained rule text whose default profile is this one. */
  rules: string;
  timeoutMs: number;
  maxLeakedThreads: number;
}

export interface Policy {
  readonly warnings: readonly PolicyMessage[];
  /** The names of the profiles other than the default one. */
  readonly profiles: readonly string[];
  check(source: string, options?: CheckOptions): CheckResult;
  /** The source with the guard's run-time checks written in. Throws the report unless `check` accepts it. */
  rewrite(source: string, options?: CheckOptions): string;
  resolve(options?: ResolveOptions): Resolved;
  /** A few lines for a model's prompt, saying what the profile allows. */
  describe(profile?: string, options?: Pick<ResolveOptions, 'limits'>): string;
  /** The policy's text, with the observations added to its learning block. */
  withLearned(observed: readonly Observation[]): string;
}

/** The `#|` comments above the code of a cell or a test. */
export interface Directives {
  /** Null if there is neither `#| setup` nor `#| test`. */
  role: 'setup' | 'test' | null;
  /** The label of `#| test: Label`, or an empty string. */
  say: string;
  hidden: boolean;
}

export interface TopLevelStatement {
  line: number;
  /** From the statement's first token. `def` includes `async def`. */
  kind: 'def' | 'class' | 'assert' | 'string' | 'other';
  /** The identifiers of its first logical line, in order. For `def` and `class`, the first is the defined name. */
  names: string[];
}

export interface SourceOutline {
  statements: TopLevelStatement[];
  /** Every identifier in the source, sorted, without duplicates. */
  names: string[];
}

export interface Exercise {
  task: string;
  fname: string | string[];
  stub: string;
  /** Empty when the exercise has none. */
  solution: string;
  tests: (string | { test: string; say: string; hidden: boolean })[];
}

export interface NotebookTests {
  setup: string[];
  tests: { source: string; say: string; hidden: boolean }[];
}

export interface NotebookExercise extends NotebookTests {
  /** The text of the Markdown cells. */
  task: string;
  /** The `#| stub` cells or, if there are none, every code cell that is not a test, setup or `#| solution`. */
  stub: string;
}

export interface ExerciseTools {
  /** Whether `test` is one assert that uses only `fname`, literals and the safe builtins. */
  safeTest(test: string, fname: FunctionNames): boolean;
  /** The reason why `test` is not safe; empty when it is. */
  whyUnsafe(test: string, fname: FunctionNames): string;
  /** Takes JSON text or the parsed value. Throws a TypeError for the first error. */
  validateExercise(exercise: unknown): Exercise;
  /** Takes the text of an .ipynb file or the parsed value. Throws a TypeError that names the cell and the cause. */
  loadTests(notebook: unknown): NotebookTests;
  /** Like `loadTests`, and also returns the task and the starting code. */
  loadNotebook(notebook: unknown): NotebookExercise;
  /** Validates the tests as `grade` does, and returns them with defaults applied. Ignores other keys of `options`. */
  validateTests(options: TestOptions): TestSuite;
  /** Parses the `policy` option of `grade`: text with only `DENY:` rules narrows `presets.python`. */
  parseExercisePolicy(text: string): Policy;
  /** Throws a TypeError if a directive is below the code or conflicts with another. */
  readDirectives(source: string): Directives;
  /** Lists the top-level statements and identifiers. Accepts a source with syntax errors, such as a stub. */
  outlineSource(source: string): SourceOutline;
}

export interface Guard extends ExerciseTools {
  /** Throws a ConfigSyntaxError that lists every error. */
  parsePolicy(text: string, options?: ParseOptions): Policy;
  /** The top-level packages that the source imports, without the standard library. */
  importedPackages(source: string): string[];
  /**
   * The dotted names that the source imports, without the standard library. `from a import b` gives `a` and `a.b`.
   * @internal
   */
  listImportedModules(source: string): string[];
}
