import { isTemporary, sleep, unlessAborted } from "../peer/greet.js";
import { Peer } from "../peer/lock.js";

/** @import { Grant } from "../setmeet.js" */

/**
 * @typedef {object} Pace In milliseconds.
 * @property {number} rest The mean between its turns. With Infinity it asks only when told to.
 * @property {number} stay Inside.
 */

/** One of the page's peers, which asks for the lock at random times. */
export class Player {
  /** Its present membership's, or 0. */
  id = 0;
  #stopped = new AbortController();
  #roused = new AbortController();
  /** @type {((grant: Grant) => Promise<unknown>) | undefined} */
  #errand;

  /**
   * @param {string} url
   * @param {string} token
   * @param {() => Pace} pace
   */
  constructor(url, token, pace) {
    let [entries, messages, shown] = [0, 0, ""];
    const peer = new Peer(url, { token, ttl: 5000 }, (step, membership) => {
      entries += step.fence ? 1 : 0;
      messages += step.toMembers;
      this.id = membership.id;
      const view = { ...step.view, entries, messages };
      const text = JSON.stringify([this.id, view]);
      if (text !== shown) membership.show(view);
      shown = text;
    });
    /** Rejects if the server will not have it. */
    this.done = this.#play(peer, pace).finally(() => peer.close());
  }

  /**
   * Ends its rest, to think again or to run an errand inside the lock.
   * @param {(grant: Grant) => Promise<unknown>} [errand]
   */
  rouse(errand) {
    this.#errand ??= errand;
    this.#roused.abort();
  }

  stop() {
    this.#stopped.abort();
  }

  /**
   * @param {Peer} peer
   * @param {() => Pace} pace
   */
  async #play(peer, pace) {
    const stopped = this.#stopped.signal;
    while (!stopped.aborted) {
      try {
        const { ended: over } = await peer.join(stopped);
        if (!this.#errand && !(await this.#rest(pace().rest, AbortSignal.any([stopped, over])))) over.throwIfAborted();
        else await peer.run((grant) => this.#visit(grant, pace().stay), stopped);
      } catch (error) {
        const { code, retryAfter = 1000 } = /** @type {{code?: string, retryAfter?: number}} */ (error);
        if (!stopped.aborted && !isTemporary(error) && code !== "lost") throw error;
        await sleep(retryAfter, stopped).catch(() => {});
      }
    }
  }

  /**
   * Rests are exponential, so that any peer is as likely as another to ask next,
   * which is what H(n−1) assumes.
   * @param {number} mean
   * @param {AbortSignal} signal
   * @returns {Promise<boolean>} Whether it ran its course.
   */
  #rest(mean, signal) {
    this.#roused = new AbortController();
    const until = AbortSignal.any([signal, this.#roused.signal]);
    const rest =
      mean === Infinity ? unlessAborted(new Promise(() => {}), until) : sleep(-Math.log(1 - Math.random()) * mean, until);
    return rest.then(
      () => true,
      () => false,
    );
  }

  /**
   * @param {Grant} grant
   * @param {number} stay
   */
  async #visit(grant, stay) {
    const errand = this.#errand;
    this.#errand = undefined;
    if (errand) await errand(grant);
    else if (stay) await sleep(stay, grant.signal).catch(() => {});
  }
}
