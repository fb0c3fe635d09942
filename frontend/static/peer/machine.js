import { startWorker } from "./launch.js";

/**
 * @typedef {object} Call Times are in milliseconds.
 * @property {number} handle Names the member.
 * @property {"join" | "receive" | "acquire" | "release" | "lost" | "reconnected" | "tick" | "drop"} op
 * @property {number} mono
 * @property {number} wall
 * @property {number} [id] For join, as is the next.
 * @property {number} [ttl]
 * @property {Uint8Array} [packet] For receive.
 */

/** @typedef {{inside: boolean, waiting: boolean, token: boolean, last: number, next: number}} View */

/**
 * @typedef {object} Step Its times count from the call's.
 * @property {string} [error] With nothing else.
 * @property {Uint8Array<ArrayBuffer>[]} send
 * @property {number} passed How many of those are for other members.
 * @property {string} [fence] If it grants the lock.
 * @property {number} ended The reason, or 0.
 * @property {number} retryAfter
 * @property {number} remaining Of the lease.
 * @property {number} wake
 * @property {View} view
 */

/** @typedef {(call: Call) => Promise<Step>} Machine It answers in order. */

/** @type {Promise<Machine> | undefined} */
let loaded;

/**
 * Returns the Go state machines of all this page's members. They only compute:
 * the sockets and the clocks stay in the page, so a page that is stuck renews nothing.
 */
export function machine() {
  loaded ??= load().catch((error) => {
    loaded = undefined;
    throw error;
  });
  return loaded;
}

/** @returns {Promise<Machine>} */
async function load() {
  if (typeof Worker === "undefined") {
    const step = await (await import("./jobs.js")).run({ kind: "lock" }, () => {});
    return async (call) => step(call);
  }
  /** @type {{resolve: (step: Step) => void, reject: (error: unknown) => void}[]} */
  const pending = [];
  const broken = new AbortController();
  const worker = startWorker(
    (step) => pending.shift()?.resolve(step),
    (error) => {
      loaded = undefined;
      broken.abort(error);
      for (const { reject } of pending.splice(0)) reject(error);
    },
    broken.signal,
  );
  /** @type {(message: object) => Promise<Step>} */
  const ask = (message) =>
    new Promise((resolve, reject) => {
      broken.signal.throwIfAborted();
      pending.push({ resolve, reject });
      worker.postMessage(message);
    });
  await ask({ kind: "lock" });
  return ask;
}
