/**
 * Gathers the records that the peer hands over, in the form that the caller wants.
 * @param {unknown[] | undefined} list The caller's items, if the keys came as such.
 * @param {boolean} blobs
 * @returns {{add: (chunk: Uint8Array<ArrayBuffer>) => void, result: () => unknown}}
 */
export function collector(list, blobs) {
  if (blobs && !list) return blobCollector();
  /** @type {unknown[]} */
  const found = [];
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return {
    add(chunk) {
      const numbers = new DataView(chunk.buffer);
      for (let at = 4; at <= chunk.length; at += 4) {
        const n = numbers.getUint32(at - 4, true); // a place in the list, or a record's length
        found.push(list ? list[n] : decoder.decode(chunk.subarray(at, at + n)));
        if (!list) at += n;
      }
    },
    result: () => found,
  };
}

/**
 * Makes a Blob of each few megabytes, so that the browser may keep them on the disk. Smaller
 * ones would cost more, since Chromium waits for another process to register each.
 * @returns {ReturnType<typeof collector>}
 */
function blobCollector() {
  const partSize = 8 << 20;
  /** @type {Blob[]} */
  const parts = [];
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const waiting = [];
  let waitingSize = 0;
  return {
    add(chunk) {
      waiting.push(chunk);
      waitingSize += chunk.length;
      if (waitingSize < partSize) return;
      parts.push(new Blob(waiting.splice(0)));
      waitingSize = 0;
    },
    result: () => new Blob([...parts, ...waiting], { type: "text/plain" }),
  };
}

/**
 * Gathers the keys that only the other side has. They are bytes if the caller's own keys are.
 * @type {typeof collector}
 */
export function keyCollector(list, blobs) {
  if (!(list?.[0] instanceof Uint8Array)) return collector(undefined, blobs && !list);
  /** @type {Uint8Array[]} */
  const found = [];
  return {
    add(chunk) {
      const numbers = new DataView(chunk.buffer);
      for (let at = 0; at < chunk.length; ) {
        const end = at + 4 + numbers.getUint32(at, true);
        found.push(chunk.slice(at + 4, end));
        at = end;
      }
    },
    result: () => found,
  };
}
