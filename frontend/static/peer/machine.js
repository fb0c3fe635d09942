import { startWorker } from "./launch.js";

// These types describe the calls that wasm/lock.go answers. All times are in milliseconds.

/**
 * @typedef {object} Call A call asks for one step of one member.
 * @property {number} handle Names the member.
 * @property {"join" | "receive" | "acquire" | "release" | "lost" | "reconnected" | "tick" | "drop"} op
 * @property {number} ttl The length of the member's lease.
 * @property {number} mono The monotonic clock.
 * @property {number} wall The wall clock.
 * @property {number} [id] For join, the id that the server gave.
 * @property {Uint8Array} [packet] For receive, the packet.
 */

/** @typedef {{inside: boolean, waiting: boolean, token: boolean, last: number, next: number}} View */

/**
 * @typedef {object} Step A step answers a Call. Its times count from the call's.
 * @property {string} [error] If the call failed, this is the only property.
 * @property {Uint8Array<ArrayBuffer>[]} send The packets to send.
 * @property {number} toMembers How many of those are for other members, so that their loss must be reported.
 * @property {boolean} dropLink Whether the link has been silent for too long, and is to be replaced.
 * @property {string} [fence] It is present if the step grants the lock.
 * @property {{refusal: string, retryAfter: number}} [ended] The refusal is empty if another membership may do.
 * @property {boolean} acknowledged Whether the server has admitted the member, or told it when to come back.
 * @property {number} remaining What is left of the lease.
 * @property {number} untilWarning The time until a holder must be told to get out.
 * @property {number} untilTick The time until the next tick.
 * @property {View} view
 */

/**
 * @typedef {object} Policy What the page needs when it cannot ask a machine. Timing in internal/lock explains the times.
 * @property {number} clockCheckEvery
 * @property {number} reconnectMax
 * @property {number} retryPauseMin
 * @property {number} retryPauseMax
 * @property {Uint8Array<ArrayBuffer>} leavePacket
 */

/**
 * @typedef {object} Machine It answers calls in the order in which they are made.
 * @property {(call: Call) => Promise<Step>} step
 * @property {(ttl: number) => Promise<Policy>} policy
 */

/** @typedef {(message: object) => Promise<any>} Ask It passes a message to the Go program, and returns the answer. */

/** @type {Promise<Machine> | undefined} */
let loaded;

/**
 * Returns the Go state machines of all this page's members. They only compute:
 * the sockets and the clocks stay in the page, so a page that is stuck renews nothing.
 */
export function loadMachine() {
  loaded ??= load();
  return loaded;
}

/**
 * Draws the pause after a failed attempt to reach the server.
 * @param {Policy} policy
 */
export function retryPause({ retryPauseMin, retryPauseMax }) {
  return retryPauseMin + Math.random() * (retryPauseMax - retryPauseMin);
}

/** @returns {Promise<Machine>} */
async function load() {
  try {
    const start = typeof Worker === "undefined" ? startInThisThread : startInWorker;
    const ask = await start();
    return { step: ask, policy: (ttl) => ask({ op: "policy", ttl }) };
  } catch (error) {
    loaded = undefined; // The next caller tries again.
    throw error;
  }
}

/** @returns {Promise<Ask>} */
async function startInThisThread() {
  const { run } = await import("./jobs.js");
  const answer = await run({ kind: "lock" }, () => {});
  return async (message) => answer(message);
}

/** @returns {Promise<Ask>} */
async function startInWorker() {
  /** @type {{resolve: (answer: unknown) => void, reject: (error: unknown) => void}[]} */
  const pending = [];
  const broken = new AbortController();
  const worker = startWorker(
    (answer) => pending.shift()?.resolve(answer),
    (error) => {
      loaded = undefined;
      broken.abort(error);
      for (const { reject } of pending.splice(0)) reject(error);
    },
    broken.signal,
  );
  /** @type {Ask} */
  const ask = (message) =>
    new Promise((resolve, reject) => {
      broken.signal.throwIfAborted();
      pending.push({ resolve, reject });
      worker.postMessage(message);
    });
  await ask({ kind: "lock" });
  return ask;
}
