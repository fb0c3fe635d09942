import { bytesOf } from "./bytes.js";
import { decoderFor, markedEncoding } from "./decode.js";
import { SetmeetError } from "./error.js";
import { nameOf } from "./unpack.js";

/**
 * A stream that has its bytes ready never makes its reader wait. Without this pause, the thread would
 * neither send signs of life nor hear that the other side has left. A timer would take 4 ms.
 */
function letEventsRun() {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = resolve;
    port2.postMessage(null);
  }).finally(() => port1.close());
}

/**
 * Returns a function that gives a file's next chunk, and null at its end. Text
 * comes as UTF-8. A chunk lasts until the next call.
 * @param {Blob} blob
 * @param {string | null} encoding Of text without a byte-order mark. With null, the bytes come as they are.
 * @param {(fraction: number) => void} onProgress
 * @returns {() => Promise<Uint8Array | null>}
 */
export function chunksOf(blob, encoding, onProgress) {
  const chunks = bytesOf(blob);
  let at = 0;
  let reportedAt = 0;
  let decode = decoderFor("utf-8");
  return async () => {
    // Each report wakes the page, which cannot show more of them than this.
    if (at === 0 || at >= blob.size || performance.now() - reportedAt > 30) {
      reportedAt = performance.now();
      onProgress(Math.min(at / blob.size || 0, 1));
      if (at > 0 && at < blob.size) await letEventsRun();
    }
    const { done, value: chunk } = await chunks.next().catch((/** @type {Error} */ error) => {
      throw new SetmeetError("unreadable", `cannot read ${nameOf(blob) || "the file"}: ${error.message}`);
    });
    if (done) return null;
    if (at === 0 && encoding !== null) decode = decoderFor(markedEncoding(chunk) ?? (encoding || "utf-8"));
    at += chunk.length;
    return decode(chunk, at >= blob.size);
  };
}
