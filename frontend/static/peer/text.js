import { decoderFor, markedEncoding } from "./decode.js";
import { SetmeetError } from "./error.js";
import { nameOf } from "./unpack.js";

/**
 * Returns a function that gives a file's next chunk, and null at its end. Text
 * comes as UTF-8.
 * @param {Blob} blob
 * @param {string | null} encoding Of text without a byte-order mark. With null, the bytes come as they are.
 * @param {(fraction: number) => void} onProgress
 * @returns {() => Promise<Uint8Array | null>}
 */
export function chunksOf(blob, encoding, onProgress) {
  const size = 1 << 20;
  let at = 0;
  let decode = decoderFor("utf-8");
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
      throw new SetmeetError("unreadable", `cannot read ${nameOf(blob) || "the file"}: ${buffer.message}`);
    }
    const chunk = new Uint8Array(buffer);
    if (at === 0 && encoding !== null) decode = decoderFor(markedEncoding(chunk) ?? (encoding || "utf-8"));
    at += size;
    coming = fetchChunk(); // while this one is hashed
    return decode(chunk, at >= blob.size);
  };
}
