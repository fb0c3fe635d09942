import { SetmeetError } from "./error.js";
import { greet, mayPass, retryPause, sleep, unless } from "./greet.js";
import { machine } from "./machine.js";
import { Ending, Membership } from "./membership.js";

/** @import { Grant, LockOptions } from "../setmeet.js" */
/** @import { Target } from "./greet.js" */
/** @import { Step } from "./machine.js" */

/**
 * @param {string | URL} lockURL
 * @param {Omit<LockOptions, "signal">} options
 * @returns {Target}
 */
export function targetOf(lockURL, { token = "", ttl = 10_000, timeout = 30_000, ...unknown }) {
  const url = URL.canParse(lockURL, globalThis.location?.href) && new URL(lockURL, globalThis.location?.href);
  if (!url || !/^https?:\/\/[^?#@]*\/v1\/locks\/[^/?#]+$/.test(url.href))
    throw new TypeError("a lock's URL looks like http://HOST:PORT/v1/locks/NAME");
  for (const name of Object.keys(unknown)) throw new TypeError(`lock has no option ${JSON.stringify(name)}`);
  if (typeof token !== "string") throw new TypeError("token must be a string");
  if (typeof ttl !== "number" || !(ttl >= 100 && ttl <= 86_400_000))
    throw new TypeError("ttl must be from 100 to 86,400,000 milliseconds");
  if (typeof timeout !== "number" || !(timeout >= 0 && timeout < 2 ** 31))
    throw new TypeError("timeout must be milliseconds, or 0");
  return { url: url.href, token, ttl, timeout };
}

/** @param {AbortSignal} signal */
async function visible(signal) {
  while (globalThis.document?.hidden) {
    await unless(new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true })), signal);
  }
}

/**
 * Takes a lock for one caller at a time, and joins again when a membership ends.
 * A hidden tab's timers may run only once a minute, so it is no member meanwhile.
 */
export class Peer {
  #target;
  #observe;
  #closed = new AbortController();
  /** @type {Membership | undefined} */
  #current;

  /**
   * @param {string | URL} lockURL
   * @param {Omit<LockOptions, "signal">} options
   * @param {(step: Step, membership: Membership) => void} [observe]
   */
  constructor(lockURL, options, observe) {
    this.#target = targetOf(lockURL, options);
    this.#observe = observe;
    if (!globalThis.document) return;
    const until = { signal: this.#closed.signal };
    const away = () => this.#current?.retire("the lock is given up: the tab is hidden or gone");
    document.addEventListener("visibilitychange", () => document.hidden && away(), until);
    addEventListener("pagehide", away, until);
  }

  /**
   * Returns the membership, once the tab is visible.
   * @param {AbortSignal} signal
   * @returns {Promise<Membership>}
   */
  async join(signal) {
    while (!this.#current || this.#current.over.aborted) {
      await visible(signal);
      const loaded = await unless(machine(), signal);
      this.#current = new Membership(this.#target, loaded, await greet(this.#target, {}, signal), this.#observe);
      if (globalThis.document?.hidden || signal.aborted) this.#current.leave();
    }
    return this.#current;
  }

  /** @param {AbortSignal} signal */
  async #enter(signal) {
    for (let failingSince = Infinity; ; ) {
      try {
        const membership = await this.join(signal);
        return { membership, fence: await membership.acquire(signal) };
      } catch (error) {
        const takingOver = error instanceof SetmeetError && error.status === 503;
        if (!(this.#current || takingOver) || !mayPass(error)) throw error;
        const ending = error instanceof Ending && error.confirmed ? error : undefined;
        failingSince = ending ? Infinity : Math.min(failingSince, performance.now());
        if (performance.now() - failingSince > (this.#target.timeout || Infinity)) throw error;
        await sleep(ending?.retryAfter ?? retryPause(this.#target), signal);
      }
    }
  }

  /**
   * @template T
   * @param {(grant: Grant) => T | Promise<T>} inside
   * @param {AbortSignal} [signal]
   * @returns {Promise<T>}
   */
  async run(inside, signal = new AbortController().signal) {
    signal.throwIfAborted();
    const { membership, fence } = await this.#enter(signal);
    try {
      const result = await inside({ fence, signal: AbortSignal.any([signal, membership.evicted]) });
      if (membership.remaining() > 0) return result;
      throw new SetmeetError("lost", "the lease ran out before the holder had finished, so there may have been another");
    } finally {
      membership.release();
    }
  }

  /** Leaves. No run may be under way. */
  close() {
    this.#closed.abort();
    this.#current?.leave();
  }
}
