import { SetmeetError } from "./error.js";
import { drive, instantiate } from "./runtime.js";
import { Link, needWebSocket, request } from "./server.js";
import { chunksOf } from "./text.js";
import { nameOf, unpacked } from "./unpack.js";

/** @import { KeyRules, Message, Progress, Stats } from "../setmeet.js" */

/**
 * @typedef {object} Intersection
 * @property {"intersect"} kind
 * @property {string} url
 * @property {string} token
 * @property {string} method
 * @property {KeyRules} keyRules
 * @property {Record<string, number> & {timeout: number}} numbers
 * @property {Blob} blob
 * @property {boolean} list The blob is packed keys, not a file.
 * @property {Blob[]} [files] Then the keys are their paths.
 * @property {boolean} blobs
 */

/**
 * @typedef {{type: "message", message: Message} | {type: "progress", progress: Progress}
 *   | {type: "output", matches: Uint8Array<ArrayBuffer>, rest: Uint8Array<ArrayBuffer>}} Notice
 * @typedef {{stats: Stats, header: Uint8Array<ArrayBuffer>}} Outcome
 */

/**
 * Runs an intersection in this thread, as the host that wasm/ calls.
 * @param {Intersection} job
 * @param {(notice: Notice) => void} notify
 * @param {AbortSignal} [signal]
 * @returns {Promise<Outcome>}
 */
export async function runIntersection(job, notify, signal) {
  needWebSocket();
  const { url, token, numbers, files = [] } = job;
  /** @param {string} path */
  const get = (path) => {
    const signals = [signal, numbers.timeout > 0 && AbortSignal.timeout(numbers.timeout)];
    return request(url + path, token, { signal: AbortSignal.any(signals.filter((s) => s instanceof AbortSignal)) });
  };

  // Asking for the key rules first keeps the server from waiting while this side hashes.
  notify({ type: "progress", progress: { phase: "loading", fraction: 0 } });
  const asked = performance.now();
  let roundTrip = 0;
  const [set, program, blob] = await Promise.all([
    get("").finally(() => (roundTrip = performance.now() - asked)),
    instantiate(),
    unpacked(job.blob),
  ]);
  const encoding = job.list || /^(raw|files)/.test(set.key_rules) ? null : (job.keyRules.encoding ?? "");
  const filesSize = files.reduce((sum, file) => sum + file.size + 1, 0);
  let began = 0; // when the module first reads, so that its own start is not timed
  let dialed = 0; // when the WebSocket was opened
  let greeted = 0; // when the server's hello came
  let opened = 0; // bytes of the files so far
  /** @type {Link | undefined} */
  let link;
  /** @type {Outcome | undefined} */
  let outcome;

  /** @param {(call: () => void) => void} guard */
  function makeHost(guard) {
    /** @param {Notice} notice */
    const tell = (notice) => guard(() => notify(notice));
    /** @type {(phase: Progress["phase"], fraction: number) => void} */
    const progress = (phase, fraction) => tell({ type: "progress", progress: { phase, fraction } });
    /** @type {() => Promise<Uint8Array | null>} */
    const unopened = async () => null;
    const host = {
      job: {
        ...job,
        name: nameOf(job.blob),
        size: blob.size,
        setRules: String(set.key_rules),
        setColumns: set.key_columns ?? [],
      },
      read: unopened,
      readFile: unopened,
      /** @param {Progress["phase"]} phase */
      async rewind(phase) {
        began ||= performance.now();
        host.read = chunksOf(blob, encoding, (fraction) => job.files || progress(phase, fraction));
      },
      /** @param {number} place */
      async openFile(place) {
        const file = files[place] ?? new Blob();
        const before = opened;
        opened += file.size + 1;
        host.readFile = chunksOf(file, null, (fraction) => progress("hashing", (before + fraction * file.size) / filesSize));
      },
      async connect() {
        progress("session", 0);
        dialed = performance.now();
        link = new Link(url, token, numbers.timeout);
        if (!(await link.open())) {
          // A browser hides why a handshake failed, but a plain request meets the same checks.
          const blocked = new SetmeetError("unreachable", "the WebSocket failed; a proxy on the way may not pass it");
          throw await get("/intersect").catch((error) => (error.status === 426 ? blocked : error));
        }
        roundTrip = Math.min(roundTrip, (performance.now() - dialed) / 2); // one for TCP, one for the upgrade
        return roundTrip;
      },
      async receive() {
        const chunk = await link?.receive();
        greeted ||= performance.now();
        return chunk;
      },
      /** @param {Uint8Array<ArrayBuffer>} frame */
      send: (frame) => link?.send(frame),
      /** @type {(sent: boolean, steps: string[], bytes: number, mine: number, theirs: number) => void} */
      message: (sent, steps, bytes, mine, theirs) => tell({ type: "message", message: { sent, steps, bytes, mine, theirs } }),
      /** @type {(counts: Stats, header: Uint8Array<ArrayBuffer>) => void} */
      finish(counts, header) {
        const stats = {
          ...counts,
          method: job.method,
          bits: 8 * (counts.bytes_sent + counts.bytes_received),
          rounds: Math.ceil(counts.messages / 2),
          seconds: (performance.now() - began) / 1000,
          round_trip_seconds: roundTrip / 1000,
          key_rules: set.key_rules,
        };
        outcome = { stats, header };
        link?.close();
      },
      /** @type {(matches: Uint8Array<ArrayBuffer>, rest: Uint8Array<ArrayBuffer>) => void} */
      output: (matches, rest) => tell({ type: "output", matches, rest }),
    };
    return host;
  }
  await drive(program, makeHost, signal).finally(() => link?.close());
  const done = /** @type {Outcome} */ (outcome);
  done.stats.latency_seconds = (performance.now() - began - (greeted - dialed)) / 1000;
  done.stats.busy_seconds = program.busy / 1000;
  done.stats.memory_bytes = /** @type {WebAssembly.Memory} */ (program.instance.exports.mem).buffer.byteLength;
  return done;
}
