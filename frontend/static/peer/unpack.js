import { SetmeetError } from "./error.js";

/**
 * Returns a file's name, or "" for a Blob that has none.
 * @param {Blob} blob
 */
export const nameOf = (blob) => ("name" in blob ? String(blob.name) : "");

/**
 * Returns the compression that a file's name says it has, if any.
 * @param {string} name
 * @returns {string | undefined}
 */
export function packingOf(name) {
  const extension = /\.[^.]+$/.exec(name.toLowerCase())?.[0] ?? "";
  return { ".gz": "gzip", ".zst": "zstd", ".bz2": "bzip2", ".xz": "xz" }[extension];
}

/**
 * Returns a file's contents, which for a compressed one are those inside it.
 * @param {Blob} blob
 */
export async function unpacked(blob) {
  const packing = packingOf(nameOf(blob));
  if (!packing) return blob;
  try {
    return await (packing === "gzip" ? gunzip(blob) : decompress(blob, packing));
  } catch {
    const cause =
      packing === "gzip" ? "it is cut short or has trailing bytes" : `it is damaged, or ${packing} cannot be read here`;
    throw new SetmeetError("unreadable", `cannot unpack ${nameOf(blob)}: ${cause}; unpack it first`);
  }
}

/**
 * @param {Blob} blob
 * @param {string} packing
 */
function decompress(blob, packing) {
  return new Response(blob.stream().pipeThrough(new DecompressionStream(/** @type {CompressionFormat} */ (packing)))).blob();
}

/**
 * Unpacks exactly one member of a gzip file, or returns nothing. A member ends with its
 * size, which shows that the decoder has not passed over what follows it, as Node's may.
 * @param {Blob} blob
 */
async function gunzipMember(blob) {
  const content = await decompress(blob, "gzip").catch(() => undefined);
  if (!content) return undefined;
  const size = new DataView(await blob.slice(-4).arrayBuffer()).getUint32(0, true);
  return size === content.size % 2 ** 32 ? content : undefined;
}

/**
 * Unpacks gzip of any number of members, as cat and bgzip make it. A browser's decoder
 * reads only one, and does not tell where it ends. So each possible end is tried.
 * @param {Blob} blob
 */
async function gunzip(blob) {
  const whole = await gunzipMember(blob);
  if (whole) return whole;
  // Compressed data seldom looks like a header. Without a limit, damage would cost a try for each later member.
  const falseEndsMax = 16;
  const contents = [];
  let start = 0;
  let falseEnds = 0;
  for await (const end of possibleEnds(blob)) {
    const content = await gunzipMember(blob.slice(start, end));
    if (content) {
      contents.push(content);
      start = end;
      falseEnds = 0;
    } else if (++falseEnds > falseEndsMax) {
      break;
    }
  }
  if (start === 0 || start < blob.size) throw new Error("a member cannot be unpacked");
  return new Blob(contents);
}

/**
 * Yields each place after the start at which a gzip header may begin, and then the file's end.
 * @param {Blob} blob
 */
async function* possibleEnds(blob) {
  const chunkSize = 1 << 20;
  for (let offset = 1; offset < blob.size; offset += chunkSize) {
    const chunk = new Uint8Array(await blob.slice(offset, offset + chunkSize + 3).arrayBuffer());
    for (let at = chunk.indexOf(0x1f); at >= 0 && at < chunkSize; at = chunk.indexOf(0x1f, at + 1)) {
      const flags = chunk[at + 3] ?? 0xff;
      if (chunk[at + 1] === 0x8b && chunk[at + 2] === 8 && flags < 0x20) yield offset + at;
    }
  }
  yield blob.size;
}
