/**
 * setmeet for browsers and Node: finds exactly what your keys share with a set on a
 * server or with another peer, without sending them, and takes locks. docs/browser.md is its manual.
 * @module
 */

import { isChannel } from "./peer/channel.js";
import { SetmeetError } from "./peer/error.js";
import { Peer } from "./peer/lock.js";
import { isRoom, roomsURLOf, urlOf } from "./peer/options.js";
import { request } from "./peer/server.js";
import { playSide } from "./peer/side.js";

export { SetmeetError };

/** @typedef {import("./peer/keyrules.js").KeyRules} KeyRules */

/**
 * @typedef {typeof globalThis extends {RTCDataChannel: {prototype: infer T}} ? T : never} DataChannel
 *   It is RTCDataChannel where that exists. Node's types lack it.
 */

/**
 * @typedef {MessagePort | DataChannel | {readable: ReadableStream<Uint8Array>, writable: WritableStream<Uint8Array>}} Channel
 *   It carries one session between two peers, with no server, and is left open.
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
 * @property {number} [bandwidth] Bits a second, for optimize: "time". By default it is guessed from the round trip.
 * @property {number} [timeout] Milliseconds without a sign of life from the other end.
 * @property {number} [seed] The same seed gives the same hash functions on this side.
 * @property {boolean} [blobs] For a file: give the records as two Blobs, and make no strings.
 * @property {number} [roundTrip] Milliseconds, for optimize: "time". By default it is measured, or 50 over a channel.
 * @property {boolean} [onlyTheirs] For intersect: also fetch the keys that only the other side has, if it gives them out.
 * @property {boolean} [shareKeys] For the side that serves: let the other fetch your keys.
 */

/**
 * @typedef {object} Message
 * @property {boolean} sent By this side.
 * @property {string[]} steps
 * @property {number} bytes
 * @property {number} mine Candidates left on this side.
 * @property {number} theirs Those that the other side last reported.
 */

/**
 * @typedef {object} Progress
 * @property {"loading" | "hashing" | "waiting" | "session" | "sending" | "selecting"} phase
 * @property {number} fraction Of the phase, from 0 to 1.
 */

/**
 * @typedef {object} Stats The fields of the command's --stats-json, and some more.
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
 * @property {number} latency_seconds Hashing, the session from the server's hello on, and sorting out the records.
 * @property {number} busy_seconds In WebAssembly.
 * @property {number} memory_bytes That it took.
 * @property {number} key_bytes About what this side's distinct keys would take to send.
 * @property {number} keyless_rows Those of a table whose key is empty. They are in rest.
 * @property {number} round_trip_seconds
 * @property {string} key_rules
 */

/**
 * @template T
 * @typedef {object} Result
 * @property {T} matches The records whose key the other side has, in order, with repeats.
 * @property {T} rest The others.
 * @property {T extends Blob ? Blob : T extends Uint8Array[] ? Uint8Array[] : string[]} [onlyTheirs] The keys that the option asks for.
 * @property {T extends Blob ? Blob : string} header A table's, as it was written.
 * @property {Stats} stats
 * @property {string[]} warnings It has one if the result is not proven. A doubtful input is an error.
 */

/**
 * Finds which of the keys, of a file's records or of a folder's files the other side has.
 * @overload
 * @param {Blob | ReadableStream<Uint8Array>} keys
 * @param {string | URL | Channel} theirs
 * @param {Options & {blobs: true}} options
 * @returns {Promise<Result<Blob>>}
 */
/**
 * @overload
 * @param {Blob | ReadableStream<Uint8Array>} keys
 * @param {string | URL | Channel} theirs
 * @param {Options} [options]
 * @returns {Promise<Result<string[]>>}
 */
/**
 * @template {string | Uint8Array | File | {path: string, file: Blob}} K
 * @overload
 * @param {Iterable<K> | AsyncIterable<K>} keys
 * @param {string | URL | Channel} theirs
 * @param {Options} [options]
 * @returns {Promise<Result<K[]>>}
 */
/**
 * @param {Blob | ReadableStream<Uint8Array> | Iterable<unknown> | AsyncIterable<unknown>} keys
 * @param {string | URL | Channel} theirs
 * @param {Options} [options]
 * @returns {Promise<Result<any>>}
 */
export async function intersect(keys, theirs, options = {}) {
  return playSide("intersect", keys, isChannel(theirs) ? theirs : urlOf(theirs), options);
}

/**
 * Answers an intersect at the channel's other end, and gives this side's own result. This side
 * decides the key rules, and the other decides the method.
 * @overload
 * @param {Blob | ReadableStream<Uint8Array>} keys
 * @param {Channel} channel
 * @param {Options & {blobs: true}} options
 * @returns {Promise<Result<Blob>>}
 */
/**
 * @overload
 * @param {Blob | ReadableStream<Uint8Array>} keys
 * @param {Channel} channel
 * @param {Options} [options]
 * @returns {Promise<Result<string[]>>}
 */
/**
 * @template {string | Uint8Array | File | {path: string, file: Blob}} K
 * @overload
 * @param {Iterable<K> | AsyncIterable<K>} keys
 * @param {Channel} channel
 * @param {Options} [options]
 * @returns {Promise<Result<K[]>>}
 */
/**
 * @param {Blob | ReadableStream<Uint8Array> | Iterable<unknown> | AsyncIterable<unknown>} keys
 * @param {Channel} channel
 * @param {Options} [options]
 * @returns {Promise<Result<any>>}
 */
export async function serve(keys, channel, options = {}) {
  if (!isChannel(channel)) throw new TypeError("serve needs a MessagePort, an RTCDataChannel or { readable, writable }");
  return playSide("serve", keys, channel, options);
}

/**
 * @template T
 * @typedef {object} Invitation
 * @property {string} url All that the guest needs. Whoever opens it first is the guest.
 * @property {Date} expires When the room closes, if no guest has come.
 * @property {Promise<Result<T>>} result This side's, once the guest has come and the session has ended.
 */

/**
 * Hashes the keys, opens a room on a server, and serves its one guest. The signal closes the room.
 * @overload
 * @param {Blob | ReadableStream<Uint8Array>} keys
 * @param {string | URL} serverURL
 * @param {Options & {blobs: true}} options
 * @returns {Promise<Invitation<Blob>>}
 */
/**
 * @overload
 * @param {Blob | ReadableStream<Uint8Array>} keys
 * @param {string | URL} serverURL
 * @param {Options} [options]
 * @returns {Promise<Invitation<string[]>>}
 */
/**
 * @template {string | Uint8Array | File | {path: string, file: Blob}} K
 * @overload
 * @param {Iterable<K> | AsyncIterable<K>} keys
 * @param {string | URL} serverURL
 * @param {Options} [options]
 * @returns {Promise<Invitation<K[]>>}
 */
/**
 * @param {Blob | ReadableStream<Uint8Array> | Iterable<unknown> | AsyncIterable<unknown>} keys
 * @param {string | URL} serverURL
 * @param {Options} [options]
 * @returns {Promise<Invitation<any>>}
 */
export function invite(keys, serverURL, options = {}) {
  return new Promise((resolve, reject) => {
    const result = playSide("invite", keys, roomsURLOf(serverURL), options, (notice) => {
      if (notice.type === "invited") resolve({ url: notice.url, expires: new Date(notice.expires), result });
    });
    // This also counts as handling a later failure, which the caller may not be awaiting yet.
    result.catch(reject);
  });
}

/**
 * @typedef {object} Room
 * @property {string} key_rules The host's, which the guest adopts.
 * @property {string[]} [key_columns] The names of the host's key, if it has a table with a header.
 * @property {boolean} shares_keys The guest may ask for onlyTheirs.
 * @property {boolean} whole_records The command's diff may also fetch whole rows, or files' paths.
 * @property {string} expires As in RFC 3339.
 */

/**
 * Describes a room that is waiting, and leaves the guest's place free.
 * @param {string | URL} roomURL
 * @param {{signal?: AbortSignal}} [options]
 * @returns {Promise<Room>}
 */
export async function describeRoom(roomURL, { signal } = {}) {
  const url = urlOf(roomURL);
  if (!isRoom(url)) throw new TypeError("a room's URL looks like http://HOST/v1/rooms/ID");
  return request(url, "", { signal });
}

/**
 * @typedef {object} LockOptions
 * @property {string} [token]
 * @property {AbortSignal} [signal] Ends the wait, or is passed on to the holder.
 * @property {number} [ttl] The lease, in milliseconds.
 * @property {number} [timeout] How many milliseconds a waiter goes on trying to reach a server that has gone; 0 is no limit.
 */

/**
 * @typedef {object} Grant
 * @property {string} fence A decimal number, higher than every earlier holder's.
 * @property {AbortSignal} signal Aborts when the lease cannot be renewed, or the tab is hidden. Stop then.
 */

/**
 * Waits for a lock, and holds it until what inside returns has settled.
 * @template T
 * @param {string | URL} lockURL
 * @param {LockOptions} options
 * @param {(grant: Grant) => T | Promise<T>} inside
 * @returns {Promise<T>} It rejects with the code "lost" if the lease ran out first.
 */
export async function lock(lockURL, options, inside) {
  if (typeof inside !== "function") throw new TypeError("want lock(url, options, async ({ fence, signal }) => { … })");
  const { signal, ...settings } = options ?? {};
  const peer = new Peer(lockURL, settings);
  try {
    return await peer.run(inside, signal);
  } finally {
    peer.close();
  }
}
