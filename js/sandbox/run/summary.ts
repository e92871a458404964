// `result.text`: any outcome in a few thousand characters, worded so that a model can repair its code.
import type { CapturedOutput, Outcome, StateChange } from './types.ts';

const MAX_OUTPUT_LENGTH = 2000;
const MAX_FAILURE_LENGTH = 4000;

const ADVICE_BY_RULE = new Map([
  ['eval-timeout', 'The code ran out of time. Look for an endless loop, or use a faster method.'],
  ['eval-max-iterations', 'The code looped too often. Look for an endless loop, or use fewer iterations.'],
  ['eval-max-call-depth', 'The calls nested too deep. Check the base case, or use a loop.'],
  ['eval-max-alloc', 'One value would have been too large. Build smaller ones.'],
  ['maxCalls', 'The code called the given functions too often. Make fewer calls.'],
  ['maxWaitMs', 'The given functions took too long. Make fewer or smaller calls.'],
  ['maxValueBytes', 'The value is too large or too deeply nested. Use a smaller one.'],
]);

/** Keeps both ends, because the cause of a traceback is in its last line. */
function abbreviateText(fullText = '', maxLength = MAX_OUTPUT_LENGTH): string {
  const text = fullText.endsWith('\n') ? fullText.slice(0, -1) : fullText;
  if (text.length <= maxLength) return text;
  const [start, end] = [text.slice(0, maxLength / 2), text.slice(-maxLength / 2)];
  return `${start}\n… ${text.length - maxLength} characters left out …\n${end}`.replace(/\p{Surrogate}/gu, '');
}

function getAdvice({ status, error }: Outcome): string {
  const advice = ADVICE_BY_RULE.get(error?.rule ?? '');
  if (advice) return advice;
  if (status === 'refused') return 'The rules do not allow that. Do it another way.';
  if (status !== 'rejected') return '';
  if (error?.type === 'SyntaxError') return 'Nothing ran. Correct the syntax.';
  return 'Nothing ran. Rewrite the code without what is refused above: only the host application can add rules.';
}

export function summarizeResult(
  outcome: Outcome,
  output: CapturedOutput,
  { stateLost, rolledBack }: StateChange,
): string {
  const { status, repr, error } = outcome;
  const { stdout, stderr, displays, truncated } = output;
  if (!error && !stdout && !stderr && displays.length === 0 && !truncated && !stateLost) return abbreviateText(repr);
  const displayText = displays.map((display) => `[displayed: ${display['text/plain']}]`).join('\n');
  const failure = status === 'rejected' ? error?.message : error?.traceback || `${error?.type}: ${error?.message}`;
  const parts = [
    abbreviateText(stdout),
    abbreviateText(stderr),
    abbreviateText(displayText),
    truncated ? '… more output was dropped' : '',
    error
      ? abbreviateText(failure, MAX_FAILURE_LENGTH)
      : abbreviateText(repr === 'None' && (stdout || displayText) ? '' : repr),
    getAdvice(outcome),
    stateLost ? 'The interpreter was replaced: variables and imports from earlier code are gone.' : '',
    rolledBack ? 'Everything that this code changed was undone: variables, imports and files are as before it.' : '',
  ];
  return parts.filter(Boolean).join('\n');
}
