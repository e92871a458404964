// From a caller's options to a job. Everything is validated and copied at the call, before any waiting.
import { expectMode } from '../../guard/mode.ts';
import type { Limits } from '../../guard/types.ts';
import { encode } from '../../protocol/codec/encode.ts';
import { normalizeIdentifier, ValueLimitError } from '../../protocol/codec/format.ts';
import type { RunRequest, RunScope, SourceRequest } from '../../protocol/operations.ts';
import type { FileEntry } from '../../protocol/worker-messages.ts';
import { stripBom } from '../../support/text.ts';
import {
  expectCallback,
  expectKnownOptions,
  expectObject,
  expectPositive,
  expectSignal,
  expectString,
  expectStrings,
  toTextEntries,
} from '../../support/validate.ts';
import type { SandboxContext } from '../context.ts';
import { parseFileName, parseFiles } from '../files.ts';
import { parsePackages } from './packages.ts';
import { parseTools, type ToolMap } from '../tools/declarations.ts';
import { describeOversizedInput, describeRejection } from './result.ts';
import type { Outcome, Packages, RunOptions, SourceOptions } from './types.ts';

type JobContext = Pick<SandboxContext, 'checker' | 'sizeLimits'>;

export interface SourceJob<Request extends SourceRequest = SourceRequest> {
  request: Request;
  profile: string | undefined;
  limits: Limits;
  packages: Packages;
  maxLeakedThreads: number;
  signal: AbortSignal | undefined;
}

export interface RunJob extends SourceJob<RunRequest>, Pick<RunOptions, 'stdin' | 'onOutput'> {
  /** Every name that the code is given, for the check. */
  suppliedNames: string[];
  tools: ToolMap;
  maxWaitMs: number;
  files: FileEntry[];
}

// Nobody reads more, and building it would take longer than copying the value.
const MAX_REPR_LENGTH = 50_000;
const NO_NAMES = encode({});

export const SOURCE_OPTIONS = [
  'profile',
  'mode',
  'outputs',
  'value',
  'filename',
  'packages',
  'signal',
  'timeoutMs',
  'limits',
];
const RUN_OPTIONS = [
  ...SOURCE_OPTIONS,
  'names',
  'objects',
  'functions',
  'maxCalls',
  'maxWaitMs',
  'stdin',
  'files',
  'outputFiles',
  'onOutput',
];

/** Returns `defaults` itself if there are no overrides. An undefined limit overrides nothing. */
export function mergeLimits<Defaults extends Limits | undefined>(
  defaults: Defaults,
  overrides: Limits | undefined,
): Defaults | Limits {
  return overrides === undefined
    ? defaults
    : { ...defaults, ...Object.fromEntries(toTextEntries(overrides, 'limits')) };
}

/** Returns the names as Python spells them. */
export function parseSuppliedNames(spellings: Iterable<string>): string[] {
  const names = new Set<string>();
  for (const spelling of spellings) {
    const name = normalizeIdentifier(spelling);
    if (name === '__builtins__' || name === '__name__') throw new TypeError(`names: '${name}' is reserved by Python`);
    if (names.has(name)) throw new TypeError(`'${name}' is given twice among names, objects and functions`);
    names.add(name);
  }
  return [...names];
}

export function createSourceJob(
  { checker, sizeLimits }: JobContext,
  source: string,
  options: SourceOptions,
): SourceJob {
  const { profile, mode = 'auto' } = options;
  const limits = mergeLimits(checker.limits, options.limits);
  const signal = expectSignal(options.signal);
  const { state, rules, timeoutMs, maxLeakedThreads } = checker.resolve(profile, limits);
  expectMode(mode);
  const request = {
    source: stripBom(expectString(source, 'The source')),
    rules: state === 'unguarded' ? null : rules,
    isLearning: checker.isLearning,
    mode,
    filename: expectString(options.filename ?? '<eval>', 'filename'),
    outputNames: expectStrings(options.outputs ?? [], 'outputs'),
    returnsValue: options.value !== false,
    timeoutMs: expectPositive(options.timeoutMs ?? timeoutMs, 'timeoutMs'),
    maxValueBytes: sizeLimits.maxValueBytes,
    maxReprLength: Math.min(sizeLimits.maxOutputBytes, MAX_REPR_LENGTH),
    isStoppable: signal !== undefined,
  };
  return { request, profile, limits, packages: parsePackages(options.packages), maxLeakedThreads, signal };
}

/** Returns an outcome if the data is too large to send. Throws for the caller's mistakes. */
export function createRunJob(
  context: JobContext,
  source: string,
  options: RunOptions,
  scope?: RunScope,
): RunJob | Outcome {
  expectKnownOptions(options, RUN_OPTIONS, 'run');
  const { names, stdin, maxCalls = 1000, maxWaitMs = 300_000 } = options;
  const { maxValueBytes } = context.sizeLimits;
  if (stdin !== undefined && typeof stdin !== 'function') expectString(stdin, 'stdin');
  const job = createSourceJob(context, source, options);
  const objectNames = expectStrings(options.objects ?? [], 'objects').map(normalizeIdentifier);
  const tools = parseTools(options.functions);
  const request: RunRequest = Object.assign(job.request, {
    scope: scope ?? (objectNames.length > 0 ? 'shared' : 'isolated'),
    names: NO_NAMES,
    objectNames,
    tools: [...tools].map(([name, tool]): [string, boolean] => [name, tool.async === true]),
    maxCalls: expectPositive(maxCalls, 'maxCalls'),
    input: stdin === undefined ? 'none' : typeof stdin === 'string' ? 'text' : 'live',
    outputFiles: expectStrings(options.outputFiles ?? [], 'outputFiles').map((name) =>
      parseFileName(name, 'outputFiles'),
    ),
    displaysResult: true,
  } as const satisfies Partial<RunRequest>);
  const runJob = Object.assign(job, {
    request,
    suppliedNames: parseSuppliedNames([
      ...Object.keys(expectObject(names ?? {}, 'names')),
      ...objectNames,
      ...tools.keys(),
    ]),
    tools,
    maxWaitMs: expectPositive(maxWaitMs, 'maxWaitMs'),
    stdin,
    files: parseFiles(options.files),
    onOutput: expectCallback(options.onOutput, 'onOutput'),
  });
  try {
    if (typeof stdin === 'string' && stdin.length > maxValueBytes)
      throw new ValueLimitError('stdin is larger than maxValueBytes');
    if (names !== undefined) request.names = encode(names, maxValueBytes, true);
    return runJob;
  } catch (error) {
    return describeOversizedInput(error);
  }
}

/** Returns the outcome of a source that the policy rejects. `continues` says that earlier cells have run. */
export function checkJob(
  { checker }: JobContext,
  job: SourceJob,
  names: readonly string[],
  continues = false,
): Outcome | undefined {
  const { request, profile, limits } = job;
  const rejection = checker.check(request.source, { profile, mode: request.mode, limits, names, continues });
  return rejection && describeRejection(rejection);
}
