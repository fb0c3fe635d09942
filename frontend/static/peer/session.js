import { meetingOf } from "./meeting.js";
import { isRoom } from "./options.js";
import { drive, instantiate } from "./runtime.js";
import { chunksOf } from "./text.js";
import { nameOf, unpacked } from "./unpack.js";

/** @import { KeyRules, Message, Progress, Stats } from "../setmeet.js" */
/** @import { Link } from "./link.js" */
/** @import { Meeting } from "./meeting.js" */

/**
 * @typedef {object} Intersection
 * @property {"intersect" | "serve" | "invite"} kind
 * @property {string} url
 * @property {MessagePort} [inbox] In place of a URL: what comes over the caller's channel, and null at its end.
 * @property {string} token
 * @property {string} method
 * @property {KeyRules} keyRules
 * @property {Record<string, number> & {timeout: number}} numbers
 * @property {Blob} blob
 * @property {boolean} list The blob is packed keys, not a file.
 * @property {Blob[]} [files] Then the keys are their paths.
 * @property {boolean} blobs
 * @property {boolean} onlyTheirs
 * @property {boolean} shareKeys
 * @property {number | undefined} roundTrip
 */

/**
 * @typedef {{type: "message", message: Message} | {type: "progress", progress: Progress}
 *   | {type: "frame", frame: Uint8Array<ArrayBuffer>} | {type: "theirs", keys: Uint8Array<ArrayBuffer>}
 *   | {type: "invited", url: string, expires: string}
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
  const meeting = meetingOf(job, notify, signal);
  try {
    return await runAt(meeting, job, notify, signal ? AbortSignal.any([signal, meeting.gone]) : meeting.gone);
  } finally {
    meeting.close();
  }
}

/**
 * @param {Meeting} meeting
 * @param {Intersection} job
 * @param {(notice: Notice) => void} notify
 * @param {AbortSignal} [signal]
 * @returns {Promise<Outcome>}
 */
async function runAt(meeting, job, notify, signal) {
  const { files = [] } = job;
  notify({ type: "progress", progress: { phase: "loading", fraction: 0 } });
  const [set, program, blob] = await Promise.all([meeting.describe(), instantiate(), unpacked(job.blob)]);
  let keyRules = set.key_rules; // those of the latest read
  let roundTrip = 0;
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
        isGuest: isRoom(job.url),
        setRules: String(set.key_rules),
        setColumns: set.key_columns ?? [],
      },
      read: unopened,
      readFile: unopened,
      /** @type {(phase: Progress["phase"], descriptor?: string) => Promise<void>} */
      async rewind(phase, descriptor = keyRules) {
        began ||= performance.now();
        keyRules = descriptor;
        const encoding = job.list || /^(raw|files)/.test(keyRules) ? null : (job.keyRules.encoding ?? "");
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
        if (job.kind !== "invite") progress("session", 0);
        dialed = performance.now();
        ({ link, roundTrip } = await meeting.connect());
        return roundTrip;
      },
      /** @type {(descriptor: string, columns: string[]) => string} */
      terms: (descriptor, columns) => JSON.stringify({ key_rules: descriptor, key_columns: columns, shares_keys: job.shareKeys }),
      /** @param {string} note */
      invited: (note) =>
        guard(() => {
          const { id, expires } = JSON.parse(note);
          notify({ type: "invited", url: `${job.url}/${encodeURIComponent(id)}`, expires });
          progress("waiting", 0);
        }),
      joined() {
        // The wait for a person is no part of the session's time.
        began += performance.now() - dialed;
        dialed = greeted;
        progress("session", 0);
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
          method: counts.method ?? job.method,
          bits: 8 * (counts.bytes_sent + counts.bytes_received),
          rounds: Math.ceil(counts.messages / 2),
          seconds: (performance.now() - began) / 1000,
          round_trip_seconds: roundTrip / 1000,
          key_rules: keyRules,
        };
        outcome = { stats, header };
        meeting.close();
      },
      /** @param {Uint8Array<ArrayBuffer>} keys */
      theirs: (keys) => tell({ type: "theirs", keys }),
      /** @type {(matches: Uint8Array<ArrayBuffer>, rest: Uint8Array<ArrayBuffer>) => void} */
      output: (matches, rest) => tell({ type: "output", matches, rest }),
    };
    return host;
  }
  await drive(program, makeHost, signal);
  const done = /** @type {Outcome} */ (outcome);
  done.stats.latency_seconds = (performance.now() - began - (greeted - dialed)) / 1000;
  done.stats.busy_seconds = program.busy / 1000;
  done.stats.memory_bytes = /** @type {WebAssembly.Memory} */ (program.instance.exports.mem).buffer.byteLength;
  return done;
}
