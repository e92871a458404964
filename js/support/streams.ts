export class SizeLimitError extends RangeError {
  constructor(maxBytes: number) {
    super(`it is larger than ${maxBytes / 1e6} MB`);
  }
}

/** Reads the whole stream. Cancels it and throws a SizeLimitError as soon as it exceeds `maxBytes`. */
export async function readStream(
  stream: ReadableStream<Uint8Array>,
  maxBytes: number,
  onChunk?: (chunk: Uint8Array, loadedBytes: number) => void,
): Promise<Uint8Array<ArrayBuffer>> {
  const reader = stream.getReader();
  const chunks: Uint8Array[] = [];
  let loadedBytes = 0;
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    chunks.push(next.value);
    loadedBytes += next.value.length;
    if (loadedBytes > maxBytes) {
      await reader.cancel();
      throw new SizeLimitError(maxBytes);
    }
    onChunk?.(next.value, loadedBytes);
  }
  const content = new Uint8Array(loadedBytes);
  let offset = 0;
  for (const chunk of chunks) {
    content.set(chunk, offset);
    offset += chunk.length;
  }
  return content;
}
