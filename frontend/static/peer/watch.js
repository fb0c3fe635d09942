// A guest takes its place only once it has hashed its keys. Until then, this tells it that the room has gone.

import { sleep } from "./greet.js";
import { respond } from "./server.js";

/** @import { SetmeetError } from "./error.js" */

/** In milliseconds. The server holds an answer back for less than this. */
const answerMax = 30_000;

/**
 * Waits until a room waits no longer. It bears with any other failure, which says nothing about the host.
 * @param {string} url
 * @param {AbortSignal} signal
 * @returns {Promise<SetmeetError | undefined>} The server's refusal, or nothing if the signal has aborted.
 */
export async function watchRoom(url, signal) {
  while (!signal.aborted) {
    const askedAt = performance.now();
    try {
      const response = await respond(`${url}?wait=true`, "", {
        signal: AbortSignal.any([signal, AbortSignal.timeout(answerMax)]),
      });
      await response.blob();
    } catch (error) {
      const refusal = /** @type {SetmeetError} */ (error);
      if (!signal.aborted && (refusal.status === 404 || refusal.status === 409)) return refusal;
    }
    // A server that answers early is asked only once a second.
    await sleep(Math.max(0, askedAt + 1000 - performance.now()), signal).catch(() => {});
  }
  return undefined;
}
