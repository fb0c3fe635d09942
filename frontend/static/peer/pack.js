const chunkSize = 1 << 18;

/**
 * Packs keys for the peer, each after its length in four bytes. It pauses between
 * chunks, so that a long list does not freeze a page.
 * @param {Iterable<unknown> | AsyncIterable<unknown>} keys
 * @param {AbortSignal} [signal]
 */
export async function pack(keys, signal) {
  if (
    typeof keys !== "object" ||
    keys === null ||
    ArrayBuffer.isView(keys) ||
    !(Symbol.iterator in keys || Symbol.asyncIterator in keys)
  ) {
    throw new TypeError("keys must be a list of strings or Uint8Arrays, or a File or Blob of lines");
  }
  const encoder = new TextEncoder();
  /** @type {unknown[]} */
  const list = [];
  /** @type {Blob[]} */
  const parts = [];
  let chunk = new Uint8Array(chunkSize);
  let used = 0;

  /**
   * @param {unknown} key
   * @returns {boolean} Whether a chunk was completed.
   */
  function add(key) {
    const text = typeof key === "string";
    if (!(text ? key.isWellFormed() : key instanceof Uint8Array)) {
      throw new TypeError(`key ${list.length} is neither a well-formed string nor a Uint8Array`);
    }
    const most = 4 + (text ? 3 * key.length : /** @type {Uint8Array} */ (key).length);
    const full = used + most > chunk.length;
    if (full) {
      parts.push(new Blob([chunk.subarray(0, used)]));
      [chunk, used] = [most > chunk.length ? new Uint8Array(most) : chunk, 0];
    }
    let size = most - 4;
    if (text) size = encoder.encodeInto(key, chunk.subarray(used + 4)).written;
    else chunk.set(/** @type {Uint8Array} */ (key), used + 4);
    for (let i = 0; i < 4; i++) chunk[used++] = size >>> (8 * i);
    used += size;
    list.push(key);
    return full;
  }

  let rested = performance.now();
  async function rest() {
    if (performance.now() - rested > 20) {
      await new Promise((resume) => setTimeout(resume));
      rested = performance.now();
    }
    signal?.throwIfAborted();
  }

  if (Symbol.iterator in keys) {
    for (const key of keys) if (add(key)) await rest();
  } else {
    for await (const key of keys) {
      signal?.throwIfAborted();
      if (add(key)) await rest();
    }
  }
  return { blob: new Blob([...parts, chunk.subarray(0, used)]), list };
}
