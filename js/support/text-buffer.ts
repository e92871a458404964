// A string built with `+=` keeps each piece alive, and collecting millions of them blocks the main thread.
const PIECES_PER_JOIN = 1000;

/** Text that arrives in many small pieces. */
export class TextBuffer {
  #joinedText = '';
  readonly #pieces: string[] = [];

  append(piece: string): void {
    if (this.#pieces.push(piece) === PIECES_PER_JOIN) this.#joinPieces();
  }

  get text(): string {
    this.#joinPieces();
    return this.#joinedText;
  }

  #joinPieces(): void {
    if (this.#pieces.length > 0) this.#joinedText += this.#pieces.splice(0).join('');
  }
}
