const WORDS_PER_NONCE = 4;
const WORDS_PER_DRAW = 256;

/** An endless sequence. It draws many at once, as one call of `getRandomValues` is a large part of a short run. */
export function* generateNonces(): Generator<string, never> {
  for (;;) {
    const words = crypto.getRandomValues(new Uint32Array(WORDS_PER_DRAW));
    for (let index = 0; index < words.length; index += WORDS_PER_NONCE) {
      yield words.subarray(index, index + WORDS_PER_NONCE).join('-');
    }
  }
}
