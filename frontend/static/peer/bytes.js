const chunkSize = 1 << 20;
/** Some streams hold all their bytes at once, so a long file takes several. */
const sectionSize = 32 * chunkSize;

/**
 * Yields a file's bytes in chunks of one size, but for the last. A chunk lasts until the next is asked for.
 * @param {Blob} blob
 * @returns {AsyncGenerator<Uint8Array, void>}
 */
export async function* bytesOf(blob) {
  let at = 0;
  try {
    for await (const chunk of blob.size > chunkSize ? streamed(blob) : []) {
      at += chunk.length;
      yield chunk;
    }
    if (at > 0) return;
  } catch {
    // The browser lacks such streams, or the file cannot be read. If so, a slice tells why.
  }
  // Even an empty file is read once, since a dropped folder looks like one.
  do {
    yield new Uint8Array(await blob.slice(at, at + chunkSize).arrayBuffer());
    at += chunkSize;
  } while (at < blob.size);
}

/**
 * Reads streams into one buffer. In Chromium that takes a third of the work of reading slices.
 * @param {Blob} blob
 */
async function* streamed(blob) {
  let buffer = new ArrayBuffer(chunkSize);
  for (let start = 0; start < blob.size; start += sectionSize) {
    const section = blob.slice(start, start + sectionSize);
    const reader = section.stream().getReader({ mode: "byob" });
    for (let left = section.size; left > 0; left -= chunkSize) {
      const size = Math.min(left, chunkSize);
      for (let filled = 0; filled < size; ) {
        const { done, value } = await reader.read(new Uint8Array(buffer, filled, size - filled));
        if (done) throw new Error("the stream has ended early");
        buffer = value.buffer;
        filled += value.length;
      }
      yield new Uint8Array(buffer, 0, size);
    }
  }
}
