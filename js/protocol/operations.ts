// Every operation of a worker: the type of its request, and the schema of its result. A worker is untrusted, so each
// reply is validated. wasm/runtime/operations and pyfence/_protocol.py are the other side.
import * as v from 'valibot';
import { type ErrorData, WorkerErrorSchema } from './errors.ts';

/** What `run` and `map` share. */
export interface SourceRequest {
  source: string;
  /** The profile as rule text, or null for unguarded code. */
  rules: string | null;
  isLearning: boolean;
  mode: 'auto' | 'eval' | 'exec';
  filename: string;
  outputNames: string[];
  returnsValue: boolean;
  timeoutMs: number;
  maxValueBytes: number;
  maxReprLength: number;
  /** Whether the page may send a Stop. */
  isStoppable: boolean;
}

/**
 * What outlives a run. `isolated`: nothing. `shared`: modules, files and the objects of `setup`. `kernel`: its variables
 * too. `submission`: nothing, and it runs as a script under the grader's audit hook.
 */
export type RunScope = 'isolated' | 'shared' | 'kernel' | 'submission';

export interface RunRequest extends SourceRequest {
  scope: RunScope;
  /** An encoded dictionary. */
  names: Uint8Array;
  objectNames: string[];
  tools: [name: string, isAsync: boolean][];
  maxCalls: number;
  /** `live` input is requested from the page line by line. `silent` is `text` for which `input()` prints no prompt. */
  input: 'none' | 'text' | 'silent' | 'live';
  outputFiles: string[];
  /** Whether a rich final value and open figures become displays. */
  displaysResult: boolean;
}

export interface MapRequest extends SourceRequest {
  /** Every name that any item has. */
  names: string[];
  /** An encoded list of dictionaries. */
  items: Uint8Array;
  startIndex: number;
  flushIntervalMs: number;
  remainingMs: number;
  remainingOutputBytes: number;
}

export interface Wheel {
  name: string;
  /** Identifies the wheel: files at different URLs can have the same `name`. */
  url: string;
  content: Uint8Array;
  installDirectory: 'site' | 'dynlib';
  isDirectDependency: boolean;
}

export interface SetupRequest {
  source: string;
  /** Rule text by profile name. */
  profiles: Record<string, string>;
  isLearning: boolean;
}

interface TimedRequest {
  seconds: number;
}

interface LoadSubmissionRequest extends TimedRequest {
  kind: 'assert' | 'io' | 'cell' | 'unittest';
  fname: string[];
  source: string;
  rules: string | null;
  /** Of kind `cell`. */
  cells: string[];
  setupCells: string[];
  /** Of kind `unittest`. */
  testFile: string;
  showsExpected: boolean;
}

interface StartAssertTestRequest extends TimedRequest {
  test: string;
  fname: string[];
  functionNames: string[];
  showsExpected: boolean;
  maxValueBytes: number;
}

interface CallSubmissionRequest extends TimedRequest {
  call: Uint8Array;
  /** Set at the first call of a test. */
  functionNames: string[] | null;
  maxValueBytes: number;
}

interface Requests {
  run: RunRequest;
  map: MapRequest;
  install: { wheels: Wheel[] };
  importModules: { names: readonly string[] };
  setUp: SetupRequest;
  setTimeZone: { name: string };
  loadSubmission: LoadSubmissionRequest;
  runTest: TimedRequest & { index: number };
  callSubmission: CallSubmissionRequest;
  startAssertTest: StartAssertTestRequest;
  resumeAssertTest: TimedRequest & { response: Uint8Array };
}

const isPlainObject = (value: unknown): value is Record<string, unknown> =>
  Object.getPrototypeOf(value ?? 0) === Object.prototype;

const bytes = v.instance(Uint8Array);
const names = v.array(v.string());
// Not v.array and v.record, which copy each entry and drop keys such as `__proto__`.
const anyArray = v.custom<unknown[]>(Array.isArray);
const anyRecord = v.custom<Record<string, unknown>>(isPlainObject);
const files = v.custom<Record<string, Uint8Array>>(
  (value) => isPlainObject(value) && Object.values(value).every((file) => v.is(bytes, file)),
);
/** What learning mode has granted: profile, key, value, and whether it showed only at run time. */
const observations = v.optional(v.array(v.strictTuple([v.string(), v.string(), v.string(), v.boolean()])));
/** `data` is the encoded value and outputs, which the page decodes under the run's deadline. */
const evaluation = { data: v.optional(bytes), repr: v.optional(v.string()) };
/** `isClean` says that the worker needs no restore. */
const sessionEnd = { isClean: v.optional(v.boolean()), observations };
const comparison = { got: v.nullable(v.string()), expected: v.nullable(v.string()) };
/** With `call`, the test is waiting for the submission's response to it. */
const assertStep = v.object({ ...comparison, call: v.nullable(bytes) });

const RESULT_SCHEMAS = {
  run: v.object({ ...evaluation, ...sessionEnd, files: v.optional(files), globalNames: v.optional(names) }),
  /** Two entries an item: a plain value and its repr, or an item's reply and null. Partial replies have this form too. */
  map: v.object({ ...sessionEnd, entries: anyArray, remainingOutputBytes: v.number() }),
  install: v.object({ failedWheel: v.nullable(v.string()) }),
  /** The modules of installed packages that are still not imported. */
  importModules: v.object({ unloadedNames: names }),
  setUp: v.object({ names, observations }),
  setTimeZone: v.object({}),
  loadSubmission: v.object({ missingNames: names, functionNames: names, labels: names }),
  runTest: v.object({ ...comparison, status: v.picklist(['pass', 'skip', 'failure']) }),
  callSubmission: v.object({ response: v.nullable(bytes) }),
  startAssertTest: assertStep,
  resumeAssertTest: assertStep,
} satisfies Record<keyof Requests, v.GenericSchema>;

export type OperationName = keyof Requests;
export type Request<Name extends OperationName> = Requests[Name];
export type Result<Name extends OperationName> = v.InferOutput<(typeof RESULT_SCHEMAS)[Name]>;

/** The envelope of every reply. It has no result if the worker gave none, as after a crash or a termination. */
export type Reply<Content> =
  { result: Content; error: null } | { result: Content; error: ErrorData } | { result?: undefined; error: ErrorData };

const createEnvelope = <Schema extends v.GenericSchema>(result: Schema) =>
  v.object({ result, error: v.nullable(WorkerErrorSchema) });

const REPLY_SCHEMAS = new Map(Object.entries(RESULT_SCHEMAS).map(([name, result]) => [name, createEnvelope(result)]));

/** Throws if `value` is not a reply to that operation. */
export function parseReply<Name extends OperationName>(name: Name, value: unknown): Reply<Result<Name>> {
  return v.parse(REPLY_SCHEMAS.get(name) ?? v.never(), value, { abortEarly: true }) as Reply<Result<Name>>;
}

export const parseMapItemReply = v.parser(
  createEnvelope(v.object({ ...evaluation, stdout: v.string(), stderr: v.string(), isTruncated: v.boolean() })),
);

/** The contents of a result's `data`. */
export const parseValueAndOutputs = v.parser(v.strictTuple([v.unknown(), anyRecord]));

/** What running code requests from the page. wasm/runtime/host/channel.cpp is the other side. */
export const parseHostCall = v.parser(
  v.variant('type', [
    v.object({ type: v.literal('input'), id: v.number() }),
    v.object({ type: v.literal('tool'), id: v.number(), name: v.string(), args: anyArray, keywords: anyRecord }),
  ]),
);
export type HostCall = ReturnType<typeof parseHostCall>;

export type HostMessage =
  | { type: 'result'; id: number; value: unknown }
  | { type: 'error'; id: number; message: string }
  | { type: 'stop'; rule: string; message: string };
