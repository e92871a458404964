/** A Python object that has no JavaScript counterpart. */
export class PythonObject {
  /** The name of its class. */
  readonly type: string;
  readonly repr: string;

  constructor(type: string, repr: string) {
    this.type = type;
    this.repr = repr;
  }

  get [Symbol.toStringTag](): string {
    return 'PythonObject';
  }

  toString(): string {
    return this.repr;
  }

  toJSON(): string {
    return this.repr;
  }
}
