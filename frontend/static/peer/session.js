import { SetmeetError } from "./error.js";
import { instantiate } from "./runtime.js";
import { Link, request } from "./server.js";
import { chunksOf } from "./text.js";

/** @import { KeyRules, Message, Progress, Stats } from "../setmeet.js" */

/**
 * @typedef {object} Job
 * @property {string} url
 * @property {string} token
 * @property {string} method
 * @property {KeyRules} keyRules
 * @property {Record<string, number> & {timeout: number}} numbers
 * @property {Blob} blob
 * @property {boolean} list The blob is packed keys, not a file.
 */

/**
 * @typedef {{type: "message", message: Message} | {type: "progress", progress: Progress}
 *   | {type: "output", matches: Uint8Array<ArrayBuffer>, rest: Uint8Array<ArrayBuffer>, raw: boolean}} Notice
 * @typedef {{stats: Stats, warnings: string[]}} Outcome
 */

/**
 * Runs one job in this thread. It is the host that wasm/ calls.
 * @param {Job} job
 * @param {(notice: Notice) => void} notify
 * @param {AbortSignal} [signal]
 * @returns {Promise<Outcome>}
 */
export async function run(job, notify, signal) {
  if (typeof WebSocket === "undefined") {
    throw new SetmeetError("unsupported", "there is no WebSocket here: use Node 22 or later, or pass --experimental-websocket");
  }
  const { url, token, numbers } = job;
  /** @type {(phase: Progress["phase"], fraction: number) => void} */
  const progress = (phase, fraction) => notify({ type: "progress", progress: { phase, fraction } });
  /** @param {string} path */
  const get = (path) =>
    request(url + path, token, {
      signal: AbortSignal.any(
        [signal, numbers.timeout > 0 && AbortSignal.timeout(numbers.timeout)].filter((s) => s instanceof AbortSignal),
      ),
    });

  // Asking for the key rules first keeps the server from waiting while this side hashes.
  progress("loading", 0);
  let roundTrip = -performance.now();
  const [set, start] = await Promise.all([get("").finally(() => (roundTrip += performance.now())), instantiate()]);
  const raw = String(set.key_rules).startsWith("raw");
  const began = performance.now();
  const over = new AbortController();
  /** @type {Link | undefined} */
  let link;

  /** @type {Promise<Outcome>} */
  const outcome = new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
    /** @param {Notice} notice */
    const tell = (notice) => {
      try {
        if (!over.signal.aborted && !signal?.aborted) notify(notice);
      } catch (error) {
        reject(error); // it must not unwind through Go
      }
    };
    /** @type {Outcome} */
    let result;
    const host = {
      job: { ...job, size: job.blob.size, setRules: String(set.key_rules) },
      /** @type {(promise: Promise<unknown>, answer: (value: unknown) => void) => void} */
      settle: (promise, answer) => void promise.then((value) => over.signal.aborted || answer(value)).catch(reject),
      read: async () => /** @type {Uint8Array | null} */ (null),
      /** @param {Progress["phase"]} phase */
      async rewind(phase) {
        host.read = chunksOf(job.blob, raw || job.list, (fraction) => tell({ type: "progress", progress: { phase, fraction } }));
      },
      async connect() {
        progress("session", 0);
        const dialed = performance.now();
        link = new Link(url, token, numbers.timeout);
        if (!(await link.open())) {
          // A browser hides why a handshake failed, but a plain request meets the same checks.
          throw await get("/intersect").catch((error) =>
            error.status === 426
              ? new SetmeetError("unreachable", "the WebSocket failed; a proxy on the way may not pass it")
              : error,
          );
        }
        roundTrip = Math.min(roundTrip, (performance.now() - dialed) / 2); // one for TCP, one for the upgrade
        return roundTrip;
      },
      receive: async () => link?.receive(),
      /** @param {Uint8Array<ArrayBuffer>} frame */
      send: (frame) => link?.send(frame),
      /** @type {(sent: boolean, steps: string[], bytes: number, mine: number, theirs: number) => void} */
      message: (sent, steps, bytes, mine, theirs) => tell({ type: "message", message: { sent, steps, bytes, mine, theirs } }),
      /** @type {(counts: Stats, warnings: string[]) => void} */
      finish(counts, warnings) {
        const stats = {
          ...counts,
          method: job.method,
          bits: 8 * (counts.bytes_sent + counts.bytes_received),
          rounds: Math.ceil(counts.messages / 2),
          seconds: (performance.now() - began) / 1000,
          round_trip_seconds: roundTrip / 1000,
          key_rules: set.key_rules,
        };
        result = { stats, warnings };
        link?.close();
      },
      /** @type {(matches: Uint8Array<ArrayBuffer>, rest: Uint8Array<ArrayBuffer>) => void} */
      output: (matches, rest) => tell({ type: "output", matches, rest, raw }),
      end: () => resolve(result),
      /** @param {string} reason */
      fail: (reason) => reject(new SetmeetError("session", reason)),
    };
    start(host).then(
      () =>
        reject(
          new SetmeetError("unsupported", "setmeet stopped early, most likely out of memory; the command handles larger sets"),
        ),
      reject,
    );
  });
  return outcome.finally(() => {
    over.abort();
    link?.close();
  });
}
