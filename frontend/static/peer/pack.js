const chunkSize = 1 << 18;

/**
 * Returns the caller's keys as a Blob for the peer. For a list that is its packed
 * texts, or its files' paths.
 * @param {any} keys
 * @param {AbortSignal} [signal]
 * @returns {Promise<{blob: Blob, list?: unknown[], files?: Blob[]}>}
 */
export async function inputOf(keys, signal) {
  if (keys instanceof Blob) return { blob: keys };
  // A stream's chunks are no keys. It is read twice, so it has to be kept.
  const stream = keys instanceof ReadableStream || keys?.readableObjectMode === false;
  const over = new AbortController();
  /** @type {Promise<never>} */
  const aborted = new Promise((_, reject) =>
    signal?.addEventListener("abort", () => reject(signal.reason), { signal: over.signal }),
  );
  signal?.throwIfAborted();
  try {
    return await Promise.race([aborted, stream ? new Response(keys).blob().then((blob) => ({ blob })) : pack(keys, signal)]);
  } finally {
    over.abort();
  }
}

/**
 * A File that was chosen with its folder has a path, less that folder's own name.
 * @param {any} item
 * @returns {{path: string, file: Blob} | undefined}
 */
function asFile(item) {
  if (item instanceof File) return { path: item.webkitRelativePath?.replace(/^[^/]*\//, "") || item.name, file: item };
  return item?.file instanceof Blob ? item : undefined;
}

/**
 * Packs keys for the peer, each after its length in four bytes. It pauses between
 * chunks, so that a long list does not freeze a page.
 * @param {Iterable<unknown> | AsyncIterable<unknown>} keys
 * @param {AbortSignal} [signal]
 */
async function pack(keys, signal) {
  if (
    typeof keys !== "object" ||
    keys === null ||
    ArrayBuffer.isView(keys) ||
    !(Symbol.iterator in keys || Symbol.asyncIterator in keys)
  ) {
    throw new TypeError("keys must be a list of strings, Uint8Arrays or Files, or one File, Blob or stream");
  }
  const encoder = new TextEncoder();
  /** @type {unknown[]} */
  const list = [];
  /** @type {Blob[]} */
  const parts = [];
  /** @type {Blob[]} */
  const files = [];
  let chunk = new Uint8Array(chunkSize);
  let used = 0;

  /**
   * @param {unknown} item
   * @returns {boolean} Whether a chunk was completed.
   */
  function add(item) {
    const named = asFile(item);
    if (named) files.push(named.file);
    if (files.length > 0 && files.length !== list.length + 1) throw new TypeError("a list cannot hold both files and keys");
    const key = named ? named.path : item;
    const text = typeof key === "string";
    if (!(text ? key.isWellFormed() : key instanceof Uint8Array)) {
      throw new TypeError(`key ${list.length} is neither a well-formed string nor a Uint8Array`);
    }
    const most = 4 + (text ? 3 * key.length : /** @type {Uint8Array} */ (key).length);
    const full = used + most > chunk.length;
    if (full) {
      parts.push(new Blob([chunk.subarray(0, used)]));
      if (most > chunk.length) chunk = new Uint8Array(most);
      used = 0;
    }
    let size = most - 4;
    if (text) size = encoder.encodeInto(key, chunk.subarray(used + 4)).written;
    else chunk.set(/** @type {Uint8Array} */ (key), used + 4);
    for (let i = 0; i < 4; i++) chunk[used++] = size >>> (8 * i);
    used += size;
    list.push(item);
    return full;
  }

  let pausedAt = performance.now();
  async function letPageRun() {
    if (performance.now() - pausedAt > 20) {
      await new Promise((resume) => setTimeout(resume));
      pausedAt = performance.now();
    }
    signal?.throwIfAborted();
  }

  if (Symbol.iterator in keys) {
    for (const key of keys) if (add(key)) await letPageRun();
  } else {
    for await (const key of keys) {
      signal?.throwIfAborted();
      if (add(key)) await letPageRun();
    }
  }
  return { blob: new Blob([...parts, chunk.subarray(0, used)]), list, files: files.length > 0 ? files : undefined };
}
