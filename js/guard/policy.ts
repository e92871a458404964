import { unwrap, type RewriteResult, type Bindings, type PolicyHandle, type ProfileSelection } from './bindings.ts';
import { stripBom } from '../support/text.ts';
import { expectKnownOptions, expectString, toTextEntries } from '../support/validate.ts';
import { expectMode } from './mode.ts';
import type { CheckOptions, CheckResult, ParseOptions, Policy, PolicyMessage, ResolveOptions } from './types.ts';

const MAX_SOURCE_BYTES = 1_000_000;
const MAX_CACHED_HANDLES = 16;
const RESOLVE_OPTIONS = ['profile', 'limits'];
const CHECK_OPTIONS = [...RESOLVE_OPTIONS, 'mode', 'names', 'continues', 'learn', 'maxSourceBytes'];

const encoder = new TextEncoder();

/** Thrown for invalid rule text. `errors` lists every error. */
export class ConfigSyntaxError extends Error {
  override readonly name = 'ConfigSyntaxError';
  readonly errors: readonly PolicyMessage[];

  constructor(errors: readonly PolicyMessage[]) {
    const count = errors.length === 1 ? '1 error' : `${errors.length} errors`;
    super([`${count} in the policy`, ...errors.map(formatPolicyMessage)].join('\n  '));
    this.errors = errors;
  }
}

function formatPolicyMessage({ file, line, message }: PolicyMessage): string {
  return `${file && `${file}, `}line ${line}: ${message}`;
}

function addToString(message: PolicyMessage): PolicyMessage {
  return Object.defineProperty(message, 'toString', { value: () => formatPolicyMessage(message) });
}

type HandleFactory = () => PolicyHandle;

// An LRU cache of parsed policies in wasm memory; an evicted policy is parsed again on demand. Callers need not free
// anything, and memory stays bounded even in a synchronous loop, where no finalizer could run.
const handleCache = new Map<HandleFactory, PolicyHandle>();

function getHandle(createHandle: HandleFactory): PolicyHandle {
  const handle = handleCache.get(createHandle) ?? createHandle();
  handleCache.delete(createHandle);
  handleCache.set(createHandle, handle);
  for (const [oldestKey, oldestHandle] of handleCache) {
    if (handleCache.size <= MAX_CACHED_HANDLES) break;
    handleCache.delete(oldestKey);
    oldestHandle.delete();
  }
  return handle;
}

function toProfileSelection({ profile = '', limits = {} }: ResolveOptions): ProfileSelection {
  return { profile: expectString(profile, 'profile'), limits: toTextEntries(limits, 'limits') };
}

function createSizeRejection(maxSourceBytes: number): CheckResult {
  const message = `the source is larger than maxSourceBytes, ${maxSourceBytes} bytes`;
  return {
    status: 'rejected',
    errorType: 'EvalSyntaxRejected',
    report: `EvalSyntaxRejected: ${message}`,
    violations: [{ line: 1, column: 0, endLine: 1, endColumn: 0, message, rule: 'maxSourceBytes' }],
  };
}

function checkSource(handle: PolicyHandle, source: string, options: CheckOptions, rewrite: boolean): RewriteResult {
  const { mode = 'auto', names = [], maxSourceBytes = MAX_SOURCE_BYTES } = options;
  const modeIndex = expectMode(mode);
  if (!Array.isArray(names)) throw new TypeError("names must be an array such as ['rows']");
  const suppliedNames = names.map((name) => expectString(name, 'Each of names'));
  if (!(typeof maxSourceBytes === 'number' && maxSourceBytes > 0)) {
    throw new TypeError('maxSourceBytes must be a positive number');
  }
  const selection = toProfileSelection(options);

  const text = stripBom(expectString(source, 'The source'));
  const bytes = text.length > maxSourceBytes ? undefined : encoder.encode(text);
  if (!bytes || bytes.length > maxSourceBytes) {
    // An unknown profile or limit throws regardless of the source.
    unwrap(handle.resolve(selection));
    return createSizeRejection(maxSourceBytes);
  }
  const surrogateIndex = bytes.length === text.length ? -1 : text.search(/\p{Surrogate}/u);
  if (surrogateIndex >= 0) {
    return unwrap(handle.reportLoneSurrogate(selection, bytes, encoder.encode(text.slice(0, surrogateIndex)).length));
  }
  const { continues, learn } = options;
  return unwrap(handle.check(selection, bytes, modeIndex, suppliedNames, rewrite, Boolean(continues), Boolean(learn)));
}

export function parsePolicy(bindings: Bindings, text: string, options: ParseOptions = {}): Policy {
  expectKnownOptions(options, ['includes', 'variables'], 'parsePolicy', bindings.findClosest);
  const encodeEntries = (name: keyof ParseOptions): [string, Uint8Array][] =>
    toTextEntries(options[name] ?? {}, name).map(([key, value]) => [key, encoder.encode(value)]);
  const inputs = [
    encoder.encode(expectString(text, 'The policy')),
    encodeEntries('includes'),
    encodeEntries('variables'),
  ] as const;
  const createHandle: HandleFactory = () => new bindings.Policy(...inputs);

  const { errors, warnings, profiles } = getHandle(createHandle).getSummary();
  if (errors.length > 0) throw new ConfigSyntaxError(errors.map(addToString));
  return {
    warnings: warnings.map(addToString),
    profiles: profiles.filter((name) => name !== ''),
    check(source, options = {}) {
      expectKnownOptions(options, CHECK_OPTIONS, 'check', bindings.findClosest);
      return checkSource(getHandle(createHandle), source, options, false);
    },
    rewrite(source, options = {}) {
      expectKnownOptions(options, CHECK_OPTIONS, 'rewrite', bindings.findClosest);
      const { errorType, report, violations, rewritten } = checkSource(getHandle(createHandle), source, options, true);
      if (errorType) throw Object.assign(new Error(report), { name: errorType, violations });
      return rewritten ?? source;
    },
    resolve(options = {}) {
      expectKnownOptions(options, RESOLVE_OPTIONS, 'resolve', bindings.findClosest);
      return unwrap(getHandle(createHandle).resolve(toProfileSelection(options)));
    },
    describe(profile, options = {}) {
      expectKnownOptions(options, ['limits'], 'describe', bindings.findClosest);
      return unwrap(getHandle(createHandle).describe(toProfileSelection({ ...options, profile })));
    },
    withLearned(observed) {
      const date = new Date().toISOString().replace(/(\d+)-(\d+)-(\d+)T(\d+:\d+).*/, '$1/$2/$3 at $4');
      return getHandle(createHandle).withLearned(inputs[0], observed, date);
    },
  };
}
