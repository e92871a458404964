// Part of the frame's script, and so of its hash: see js/frame/main.ts.

/** Returns the digest in hexadecimal. */
export async function computeSha256(content: ArrayBuffer): Promise<string> {
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', content));
  return Array.from(digest, (byte) => byte.toString(16).padStart(2, '0')).join('');
}
