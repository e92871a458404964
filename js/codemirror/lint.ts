// A CodeMirror linter that reports the result of `policy.check` as diagnostics.
import { type Diagnostic, forceLinting, linter } from '@codemirror/lint';
import { type Extension, StateEffect, type Text } from '@codemirror/state';
import type { EditorView } from '@codemirror/view';
import {
  type CheckOptions,
  type CheckResult,
  type GuardOptions,
  loadGuard,
  type Policy,
  presets,
  type Violation,
} from '../guard.ts';
import { getErrorMessage } from '../support/errors.ts';

export interface LintOptions extends CheckOptions, GuardOptions {
  /** Rule text, or a parsed policy. */
  policy: string | Policy;
  /** Enables the quick fix. The code is checked again after the returned promise resolves. */
  onAddRule?: (violation: Violation) => unknown;
  /** Whether a message names the rule that would allow the code. Default true. */
  showRules?: boolean;
  /** Called with the result of each check. */
  onCheck?: (result: CheckResult) => void;
}

const LINT_DELAY_MS = 150;
const optionsChanged = StateEffect.define();

/** Checks the code again. Call it when the options function would return different options. */
export function recheck(view: EditorView): void {
  view.dispatch({ effects: optionsChanged.of(null) });
  forceLinting(view);
}

/** Appends the violation's `add` line to `rules`. If `replaces` is set, removes the line with the same key. */
export function withRule(rules: string, { add, replaces }: Pick<Violation, 'add' | 'replaces'>): string {
  if (add === undefined) return rules;
  const getKey = (line: string): string | undefined => line.split('=')[0]?.replace(/\s/g, '');
  const newline = rules.includes('\r\n') ? '\r\n' : '\n';
  const lines = rules.split(/\r\n?|\n/).filter((line) => !replaces || getKey(line) !== getKey(add));
  return `${lines.join(newline).trimEnd()}${newline}${add}${newline}`.trimStart();
}

function toOffset(doc: Text, line: number, column: number): number {
  if (line > doc.lines) return doc.length;
  const { from, to } = doc.line(Math.max(line, 1));
  // The guard does not count a byte order mark.
  const bomLength = from === 0 && doc.sliceString(0, 1) === '\uFEFF' ? 1 : 0;
  return Math.min(from + bomLength + column, to);
}

function toDiagnostic(doc: Text, violation: Violation, { onAddRule, showRules = true }: LintOptions): Diagnostic {
  const { line, column, endLine, endColumn, message, add, replaces, warning, hint } = violation;
  const from = toOffset(doc, line, column);
  const fix = `${replaces ? 'Set' : 'Add'} ${add}`;
  // A hint refers to the rule, so the rule is included even when there is a quick fix.
  const advice = showRules ? [add && (hint || !onAddRule) && fix, warning && `Warning: ${warning}`, hint] : [];
  const apply = (view: EditorView): void => void Promise.resolve(onAddRule?.(violation)).then(() => recheck(view));
  return {
    from,
    to: Math.max(from, toOffset(doc, endLine, endColumn)),
    severity: 'error',
    message: [message, ...advice].filter(Boolean).join('\n'),
    actions: add && onAddRule ? [{ name: fix, apply }] : [],
  };
}

let cachedPolicy: { text: string; policy: Policy } | undefined;

async function parseCached(text: string, guardOptions: GuardOptions): Promise<Policy> {
  const guard = await loadGuard(guardOptions);
  if (cachedPolicy?.text !== text) cachedPolicy = { text, policy: guard.parsePolicy(text) };
  return cachedPolicy.policy;
}

async function checkSource(
  source: string,
  policyOrText: string | Policy,
  options: CheckOptions,
  guardOptions: GuardOptions,
): Promise<CheckResult> {
  const policy = typeof policyOrText === 'string' ? await parseCached(policyOrText, guardOptions) : policyOrText;
  const result = policy.check(source, options);
  if (result.status !== 'ok' || policy.resolve({ profile: options.profile }).state !== 'unguarded') return result;
  // An unguarded profile does not parse the source.
  const parsed = (await parseCached(presets.python, guardOptions)).check(source, { mode: options.mode });
  return parsed.status === 'syntax-error' ? parsed : result;
}

/** `options` may be a function, which is called for each check. */
export function pyfenceLint(options: LintOptions | (() => LintOptions)): Extension {
  async function getDiagnostics({ state: { doc } }: EditorView): Promise<Diagnostic[]> {
    try {
      const current = typeof options === 'function' ? options() : options;
      const { policy, assetsUrl, onAddRule, showRules, onCheck, ...checkOptions } = current;
      if (!policy && policy !== '') throw new TypeError('pyfenceLint needs a policy, such as presets.python');
      const result = await checkSource(doc.toString(), policy, checkOptions, { assetsUrl });
      onCheck?.(result);
      return result.violations.map((violation) => toDiagnostic(doc, violation, { policy, onAddRule, showRules }));
    } catch (error) {
      // An empty list of diagnostics would suggest that the code is allowed.
      const message = `The code cannot be checked: ${getErrorMessage(error)}`;
      return [{ from: 0, to: doc.line(1).to, severity: 'warning', message }];
    }
  }

  return linter(getDiagnostics, {
    delay: LINT_DELAY_MS,
    needsRefresh: ({ transactions }) =>
      transactions.some(({ effects }) => effects.some((effect) => effect.is(optionsChanged))),
  });
}
