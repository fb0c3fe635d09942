/**
 * setmeet for browsers and Node: finds exactly what your keys share with a set
 * on a server, without sending them. docs/browser.md is its manual.
 * @module
 */

import { SetmeetError } from "./peer/error.js";
import { launch } from "./peer/launch.js";
import { pack } from "./peer/pack.js";

export { SetmeetError };

/**
 * @typedef {object} KeyRules The command's key flags. The set's own rules are
 *   adopted, and one that it lacks is an error.
 * @property {boolean} [raw]
 * @property {boolean} [ignoreCase]
 * @property {boolean} [trim]
 * @property {boolean} [zero] A file's records end in NUL.
 */

/**
 * @typedef {object} PaperOptions
 * @property {"cost" | "stable" | "disjoint"} [stop] Only cost is exact, and it sends the last candidates.
 * @property {number} [alpha]
 * @property {number} [beta]
 * @property {number} [gamma]
 * @property {number} [q]
 * @property {number} [c]
 * @property {number} [tableSize]
 * @property {boolean} [shrink]
 */

/**
 * @typedef {object} Options
 * @property {string} [token]
 * @property {AbortSignal} [signal]
 * @property {(message: Message) => void} [onMessage]
 * @property {(progress: Progress) => void} [onProgress]
 * @property {"auto" | "paper" | "naive"} [method] naive sends all your keys.
 * @property {KeyRules | string} [keyRules] Or a descriptor, such as "text/1+fold".
 * @property {PaperOptions} [paper]
 * @property {"time" | "bytes"} [optimize]
 * @property {number} [bandwidth] Bits a second, for optimize: "time".
 * @property {number} [timeout] Milliseconds without a sign of life from the server.
 * @property {number} [seed] The same seed gives the same hash functions on this side.
 * @property {boolean} [blobs] For a file: give the records as two Blobs, and make no strings.
 */

/**
 * @typedef {object} Message
 * @property {boolean} sent By this side.
 * @property {string[]} steps
 * @property {number} bytes
 * @property {number} mine Candidates left on this side.
 * @property {number} theirs Those that the server last reported.
 */

/**
 * @typedef {object} Progress
 * @property {"loading" | "hashing" | "session" | "sending" | "selecting"} phase
 * @property {number} fraction Of the phase, from 0 to 1.
 */

/**
 * @typedef {object} Stats The fields of the command's --stats-json, and three more.
 * @property {string} method
 * @property {boolean} exact
 * @property {number} error_chance
 * @property {number} mine
 * @property {number} theirs
 * @property {number} common
 * @property {number} bytes_sent
 * @property {number} bytes_received
 * @property {number} bits
 * @property {number} messages
 * @property {number} rounds
 * @property {number} seconds From the start of hashing until the result is known.
 * @property {number} key_bytes About what this side's distinct keys would take to send.
 * @property {number} round_trip_seconds
 * @property {string} key_rules
 */

/**
 * @template T
 * @typedef {object} Result
 * @property {T} matches The records whose key the set has, in order, with repeats.
 * @property {T} rest The others.
 * @property {Stats} stats
 * @property {string[]} warnings Signs that a file is not the text that it was read as.
 */

/**
 * @overload
 * @param {Blob} keys
 * @param {string | URL} setURL
 * @param {Options & {blobs: true}} options
 * @returns {Promise<Result<Blob>>}
 */
/**
 * @overload
 * @param {Blob} keys
 * @param {string | URL} setURL
 * @param {Options} [options]
 * @returns {Promise<Result<string[]>>}
 */
/**
 * @template {string | Uint8Array} K
 * @overload
 * @param {Iterable<K> | AsyncIterable<K>} keys
 * @param {string | URL} setURL
 * @param {Options} [options]
 * @returns {Promise<Result<K[]>>}
 */
/**
 * Finds which of the keys, or of a file's lines, the set has.
 * @param {Blob | Iterable<string | Uint8Array> | AsyncIterable<string | Uint8Array>} keys
 * @param {string | URL} setURL
 * @param {Options} [options]
 * @returns {Promise<Result<unknown>>}
 */
export async function intersect(keys, setURL, options = {}) {
  const { signal, onMessage, onProgress, blobs, ...settings } = options;
  const job = jobOf(setURL, settings);
  const { blob, list } = keys instanceof Blob ? { blob: keys, list: undefined } : await pack(keys, signal);
  const end = job.keyRules.zero ? "\0" : "\n";
  const collect = () => (list ? placesIn(list) : blobs ? intoBlob() : intoLines(end));
  const [matches, rest] = [collect(), collect()];
  const { stats, warnings } = await launch({ ...job, blob, list: Boolean(list) }, signal, (event) => {
    if (event.type === "message") onMessage?.(event.message);
    if (event.type === "progress") onProgress?.(event.progress);
    if (event.type === "output") {
      matches.add(event.matches, event.raw);
      rest.add(event.rest, event.raw);
    }
  });
  return { matches: matches.result(), rest: rest.result(), stats, warnings };
}

/**
 * @param {string | URL} setURL
 * @param {Options} settings
 */
function jobOf(setURL, settings) {
  const { token = "", method = "auto", keyRules = {}, paper = {}, optimize = "time", ...more } = settings;
  const { bandwidth = 50e6, timeout = 30_000, seed = randomSeed(), ...unknown } = more;
  const rules = typeof keyRules === "string" ? { descriptor: keyRules } : keyRules;
  const { stop = "cost", shrink = false, ...prices } = paper;
  const defaults = { alpha: 0, beta: 0, gamma: 0, q: 0, c: 0, tableSize: 0 };
  for (const name of Object.keys(unknown)) throw new TypeError(`there is no option ${name}`);
  for (const name of Object.keys(prices)) indexIn(Object.keys(defaults), name, "an option of paper");
  for (const name of Object.keys(rules)) indexIn(["raw", "ignoreCase", "trim", "zero", "descriptor"], name, "a key rule");
  const numbers = {
    ...defaults,
    ...Object.fromEntries(Object.entries(prices).filter(([, value]) => value !== undefined)),
    method: indexIn(["auto", "naive", "paper"], method, "method"),
    stop: indexIn(["cost", "stable", "disjoint"], stop, "paper.stop"),
    bandwidth: indexIn(["bytes", "time"], optimize, "optimize") && bandwidth,
    shrink: Number(shrink),
    seed,
    timeout,
  };
  for (const [name, value] of Object.entries(numbers)) {
    if (!Number.isFinite(value) || value < 0) throw new TypeError(`${name} must be a number, and not negative`);
  }
  const url = new URL(setURL, globalThis.location?.href);
  url.pathname = url.pathname.replace(/\/$/, "");
  if (!/^https?:$/.test(url.protocol) || !/\/v1\/sets\/[^/]+$/.test(url.pathname) || url.search || url.hash) {
    throw new TypeError("a set's URL looks like http://HOST/v1/sets/NAME");
  }
  return { url: url.href, token: token?.trim() ?? "", method, numbers, keyRules: /** @type {KeyRules} */ (rules) };
}

/**
 * @param {string[]} choices
 * @param {string} choice
 * @param {string} what
 */
function indexIn(choices, choice, what) {
  if (!choices.includes(choice)) throw new TypeError(`${what} must be one of ${choices.join(", ")}, not ${choice}`);
  return choices.indexOf(choice);
}

function randomSeed() {
  return Number((crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n) >> 11n);
}

/** @typedef {{add: (chunk: Uint8Array<ArrayBuffer>, raw: boolean) => void, result: () => unknown}} Collector */

/**
 * @param {unknown[]} list
 * @returns {Collector}
 */
function placesIn(list) {
  /** @type {unknown[]} */
  const found = [];
  return {
    add(chunk) {
      const places = new DataView(chunk.buffer);
      for (let at = 0; at < chunk.length; at += 4) found.push(list[places.getUint32(at, true)]);
    },
    result: () => found,
  };
}

/** @returns {Collector} */
function intoBlob() {
  /** @type {Blob[]} */
  const parts = [];
  // A Blob for each part, so that the browser may keep them on the disk.
  return { add: (chunk) => parts.push(new Blob([chunk])), result: () => new Blob(parts, { type: "text/plain" }) };
}

/**
 * @param {string} end
 * @returns {Collector}
 */
function intoLines(end) {
  /** @type {string[]} */
  const lines = [];
  const decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  return {
    add(chunk, raw) {
      for (const line of decoder
        .decode(chunk)
        .split(raw || end === "\0" ? end : /\r*\n/)
        .slice(0, -1))
        lines.push(line);
    },
    result: () => lines,
  };
}
