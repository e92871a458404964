/** In the order of `guard::Mode`: C++ receives a mode as its index. */
export const MODES = ['auto', 'eval', 'exec'] as const;

/** Returns the index of `mode` in MODES. */
export function expectMode(mode: string): number {
  const index = (MODES as readonly string[]).indexOf(mode);
  if (index < 0) throw new TypeError(`mode must be 'auto', 'eval' or 'exec', not '${mode}'`);
  return index;
}
