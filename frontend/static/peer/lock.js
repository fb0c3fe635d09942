import { SetmeetError } from "./error.js";
import { greet, isTemporary, sleep, unlessAborted } from "./greet.js";
import { loadMachine, retryPause } from "./machine.js";
import { EndedError, Membership } from "./membership.js";

/** @import { Grant, LockOptions } from "../setmeet.js" */
/** @import { Target } from "./greet.js" */
/** @import { Policy } from "./machine.js" */
/** @import { Observer } from "./membership.js" */

/** The service may be mounted under a prefix, so any path may come before /v1. */
const lockURLPattern = /^https?:\/\/[^?#@]*\/v1\/locks\/[^/?#]+$/;

/**
 * Checks a lock's URL and options, and fills in the defaults.
 * @param {string | URL} lockURL In a page it may be relative.
 * @param {Omit<LockOptions, "signal">} options
 * @returns {Target}
 */
export function targetOf(lockURL, { token = "", ttl = 10_000, timeout = 30_000, ...unknown }) {
  const base = globalThis.location?.href;
  const url = URL.canParse(lockURL, base) ? new URL(lockURL, base).href : "";
  if (!lockURLPattern.test(url)) throw new TypeError("a lock's URL looks like http://HOST:PORT/v1/locks/NAME");

  const [unknownName] = Object.keys(unknown);
  if (unknownName !== undefined) throw new TypeError(`lock has no option ${JSON.stringify(unknownName)}`);
  if (typeof token !== "string") throw new TypeError("token must be a string");
  const validTTL = typeof ttl === "number" && ttl >= 100 && ttl <= 86_400_000;
  if (!validTTL) throw new TypeError("ttl must be from 100 to 86,400,000 milliseconds");
  const validTimeout = typeof timeout === "number" && timeout >= 0 && timeout < 2 ** 31;
  if (!validTimeout) throw new TypeError("timeout must be milliseconds, or 0");
  return { url, token, ttl, timeout };
}

/** @param {AbortSignal} signal */
async function waitUntilVisible(signal) {
  while (globalThis.document?.hidden) {
    const changed = new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    await unlessAborted(changed, signal);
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
  /** @type {Policy | undefined} It is known once the machine has been loaded. */
  #policy;
  /** @type {Membership | undefined} The latest membership, which may have ended. */
  #current;

  /**
   * @param {string | URL} lockURL
   * @param {Omit<LockOptions, "signal">} options
   * @param {Observer} [observe]
   */
  constructor(lockURL, options, observe) {
    this.#target = targetOf(lockURL, options);
    this.#observe = observe;
    if (globalThis.document) this.#retireWhenHidden();
  }

  #retireWhenHidden() {
    const untilClosed = { signal: this.#closed.signal };
    const retire = () => this.#current?.retire("the lock is given up: the tab is hidden or gone");
    const retireIfHidden = () => {
      if (document.hidden) retire();
    };
    document.addEventListener("visibilitychange", retireIfHidden, untilClosed);
    addEventListener("pagehide", retire, untilClosed);
  }

  /**
   * Returns the membership, once the tab is visible.
   * @param {AbortSignal} signal
   * @returns {Promise<Membership>}
   */
  async join(signal) {
    while (!this.#current || this.#current.ended.aborted) {
      await waitUntilVisible(signal);
      const machine = await unlessAborted(loadMachine(), signal);
      this.#policy ??= await unlessAborted(machine.policy(this.#target.ttl), signal);
      const welcome = await greet(this.#target, {}, signal);
      this.#current = new Membership(this.#target, machine, this.#policy, welcome, this.#observe);
      if (globalThis.document?.hidden || signal.aborted) this.#current.leave();
    }
    return this.#current;
  }

  /**
   * Waits for the lock, through as many memberships as that takes.
   * @param {AbortSignal} signal
   */
  async #acquire(signal) {
    /** @type {number | undefined} The time since which the server has confirmed no lease. */
    let failingSince;
    while (true) {
      try {
        const membership = await this.join(signal);
        const fence = await membership.acquire(signal);
        return { membership, fence };
      } catch (error) {
        // Until the server has been found, a failure is more likely a wrong URL than an outage.
        // The status 503 shows that it is there, and that another replica may be taking over.
        const reached = this.#current !== undefined || (error instanceof SetmeetError && error.status === 503);
        if (!this.#policy || !reached || !isTemporary(error)) throw error;

        if (error instanceof EndedError && error.acknowledged) {
          failingSince = undefined;
          await sleep(error.retryAfter, signal);
          continue;
        }
        failingSince ??= performance.now();
        const { timeout } = this.#target;
        if (timeout > 0 && performance.now() - failingSince > timeout) throw error;
        await sleep(retryPause(this.#policy), signal);
      }
    }
  }

  /**
   * Calls a function while holding the lock, and returns its result.
   * @template T
   * @param {(grant: Grant) => T | Promise<T>} inside
   * @param {AbortSignal} [signal]
   * @returns {Promise<T>}
   */
  async run(inside, signal = new AbortController().signal) {
    signal.throwIfAborted();
    const { membership, fence } = await this.#acquire(signal);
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
