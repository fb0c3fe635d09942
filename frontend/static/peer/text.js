import { SetmeetError } from "./error.js";

/**
 * Returns a function that gives a file's next chunk, and null at its end. Text with
 * a UTF-16 byte-order mark comes as UTF-8.
 * @param {Blob} blob
 * @param {boolean} raw
 * @param {(fraction: number) => void} onProgress
 * @returns {() => Promise<Uint8Array | null>}
 */
export function chunksOf(blob, raw, onProgress) {
  const size = 1 << 20;
  let at = 0;
  /** @type {TextDecoder | undefined} */
  let decoder;
  const fetchChunk = () =>
    blob
      .slice(at, at + size)
      .arrayBuffer()
      .catch((/** @type {Error} */ error) => error);
  // Even an empty file is read once, since a dropped folder looks like one.
  let coming = fetchChunk();
  return async () => {
    onProgress(Math.min(at / blob.size || 0, 1));
    if (at >= blob.size && at > 0) return null;
    const buffer = await coming;
    if (!("byteLength" in buffer)) {
      throw new SetmeetError("unreadable", `cannot read ${"name" in blob ? blob.name : "the file"}: ${buffer.message}`);
    }
    const chunk = new Uint8Array(buffer);
    const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[chunk.subarray(0, 2).join()];
    if (at === 0 && encoding && !raw) decoder = new TextDecoder(encoding);
    at += size;
    coming = fetchChunk(); // while this one is hashed
    return decoder ? new TextEncoder().encode(decoder.decode(chunk, { stream: at < blob.size })) : chunk;
  };
}
