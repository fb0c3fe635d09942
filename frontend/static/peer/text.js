import { SetmeetError } from "./error.js";

/**
 * Returns a file's contents, which for one named .gz or .zst are those inside it.
 * @param {Blob} blob
 */
export async function unpacked(blob) {
  const name = "name" in blob ? String(blob.name) : "";
  const format = { gz: "gzip", zst: "zstd" }[name.toLowerCase().split(".").slice(1).pop() ?? ""];
  if (!format) return blob;
  try {
    return await new Response(
      blob.stream().pipeThrough(new DecompressionStream(/** @type {CompressionFormat} */ (format))),
    ).blob();
  } catch {
    throw new SetmeetError(
      "unreadable",
      `cannot unpack ${name}: it is damaged, or this browser does not read ${format}; unpack it first`,
    );
  }
}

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
    if (at === 0 && encoding !== null) {
      const marked = { "255,254": "utf-16le", "254,255": "utf-16be", "239,187": "utf-8" }[chunk.subarray(0, 2).join()];
      decoder = new TextDecoder(marked ?? (encoding || "utf-8"));
      if (decoder.encoding === "utf-8") decoder = undefined; // which would make all broken bytes alike
    }
    at += size;
    coming = fetchChunk(); // while this one is hashed
    return decoder ? new TextEncoder().encode(decoder.decode(chunk, { stream: at < blob.size })) : chunk;
  };
}
