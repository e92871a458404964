// What the encoder and the decoder share. The runtime's codec is the other side, and describes the format.

export const MAX_NESTING = 1000;

/** The value is well formed, but larger or deeper than allowed. */
export class ValueLimitError extends RangeError {}

/** Python compares identifiers in NFKC form, so the `µ` (micro sign) of a source is the variable `μ` (Greek mu). */
export const normalizeIdentifier = (name: string): string => name.normalize('NFKC');
