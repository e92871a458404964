// Argument validation. Each function throws a TypeError that names the parameter.

function describeType(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  return typeof value === 'object' ? Object.prototype.toString.call(value).slice(8, -1) : typeof value;
}

export function expectString(value: unknown, parameter: string): string {
  if (typeof value !== 'string') throw new TypeError(`${parameter} must be a string, not ${describeType(value)}`);
  return value;
}

export function expectObject(value: unknown, parameter: string): object {
  const isPlain = typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
  if (!isPlain && describeType(value) !== 'Object')
    throw new TypeError(`${parameter} must be a plain object, not ${describeType(value)}`);
  return value as object;
}

export function expectArray(value: unknown, parameter: string): readonly unknown[] {
  if (!Array.isArray(value)) throw new TypeError(`${parameter} must be an array, not ${describeType(value)}`);
  return value;
}

export function expectStrings(value: unknown, parameter: string): string[] {
  return expectArray(value, parameter).map((item) => expectString(item, `Each of ${parameter}`));
}

export function expectSeconds(value: number, parameter: string): number {
  if (!(Number.isFinite(value) && value > 0)) throw new TypeError(`${parameter} must be a positive number of seconds`);
  return value;
}

/** The error names the nearest spelling if `findClosest` is given, and otherwise lists `knownKeys`. */
export function expectKnownOptions(
  options: unknown,
  knownKeys: readonly string[],
  caller: string,
  findClosest?: (key: string, candidates: readonly string[]) => string,
): void {
  const key = Object.keys(expectObject(options, `The options of ${caller}`)).find((key) => !knownKeys.includes(key));
  if (key === undefined) return;
  const hint = findClosest
    ? `, closest known option is '${findClosest(key, knownKeys)}'`
    : `; the options are ${knownKeys.join(', ')}`;
  throw new TypeError(`${caller}: unknown option '${key}'${hint}`);
}

/** The entries of an object of strings and numbers, without the undefined ones. */
export function toTextEntries(value: unknown, parameter: string): [string, string][] {
  return Object.entries(expectObject(value, parameter))
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => [
      key,
      typeof item === 'number' ? String(item) : expectString(item, `${parameter}['${key}']`),
    ]);
}

export function expectPositive(value: unknown, parameter: string): number {
  if (typeof value !== 'number' || !(value > 0)) throw new TypeError(`${parameter} must be a positive number`);
  return value;
}

export function expectCallback<T>(value: T, parameter: string): T {
  if (value !== undefined && typeof value !== 'function') throw new TypeError(`${parameter} must be a function`);
  return value;
}

export function expectSignal(signal: unknown): AbortSignal | undefined {
  if (signal === undefined || signal instanceof AbortSignal) return signal;
  throw new TypeError('signal must be an AbortSignal');
}
