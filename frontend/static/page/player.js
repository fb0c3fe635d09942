import { isTemporary, sleep } from "../peer/greet.js";
import { Peer } from "../peer/lock.js";

/** @import { Step } from "../peer/machine.js" */
/** @import { Membership } from "../peer/membership.js" */
/** @import { Grant } from "../setmeet.js" */

/**
 * @typedef {object} Pace How often a player takes the lock, in milliseconds.
 * @property {number} rest The mean time between its turns. With Infinity it asks only when told to.
 * @property {number} stay The time that it spends inside.
 */

/** @typedef {(grant: Grant) => Promise<unknown>} Task What a player does inside the lock, in place of its usual stay. */

/** One of the page's peers, which asks for the lock at random times. */
export class Player {
  /** The id of its present membership, or 0. */
  id = 0;
  #stopped = new AbortController();
  #woken = new AbortController();
  #withdrawn = new AbortController();
  /** @type {Task | undefined} */
  #task;

  #entries = 0;
  #messages = 0;
  /** What the lock's watchers were last shown, as JSON. */
  #shown = "";

  /**
   * @param {string} url
   * @param {string} token
   * @param {() => Pace} pace
   */
  constructor(url, token, pace) {
    const peer = new Peer(url, { token, ttl: 5000 }, (step, membership) => this.#observe(step, membership));
    /** Settles when the player has stopped, and rejects if the server will not have it. */
    this.done = this.#play(peer, pace).finally(() => peer.close());
  }

  /**
   * Ends the player's rest, so that it takes up a new pace or runs a task.
   * @param {Task} [task]
   */
  wake(task) {
    this.#task ??= task;
    this.#woken.abort();
  }

  /** Drops the task, and the player's place in the queue. */
  withdraw() {
    this.#task = undefined;
    this.#withdrawn.abort();
  }

  /** Makes the player leave the lock for good. */
  stop() {
    this.#stopped.abort();
  }

  /**
   * Counts a step, and shows the watchers the member's state if it has changed.
   * @param {Step} step
   * @param {Membership} membership
   */
  #observe(step, membership) {
    if (step.fence) this.#entries++;
    this.#messages += step.toMembers;
    this.id = membership.id;
    const view = { ...step.view, entries: this.#entries, messages: this.#messages };
    const text = JSON.stringify([this.id, view]);
    if (text !== this.#shown) membership.show(view);
    this.#shown = text;
  }

  /**
   * @param {Peer} peer
   * @param {() => Pace} pace
   */
  async #play(peer, pace) {
    const stopped = this.#stopped.signal;
    while (!stopped.aborted) {
      try {
        await this.#takeTurn(peer, pace);
      } catch (error) {
        const { code, retryAfter = 1000 } = /** @type {{code?: string, retryAfter?: number}} */ (error);
        const mayGoOn = isTemporary(error) || code === "lost";
        if (!stopped.aborted && !mayGoOn) throw error;
        await sleep(retryAfter, stopped).catch(() => {});
      }
    }
  }

  /**
   * Rests unless it has a task, and then takes the lock. A rest that is cut short ends the turn.
   * @param {Peer} peer
   * @param {() => Pace} pace
   */
  async #takeTurn(peer, pace) {
    const stopped = this.#stopped.signal;
    const { ended } = await peer.join(stopped);
    if (!this.#task) {
      const rested = await this.#rest(pace().rest, AbortSignal.any([stopped, ended]));
      if (!rested) {
        ended.throwIfAborted();
        return;
      }
    }
    this.#withdrawn = new AbortController();
    const withdrawn = this.#withdrawn.signal;
    try {
      await peer.run((grant) => this.#stayInside(grant, pace().stay), AbortSignal.any([stopped, withdrawn]));
    } catch (error) {
      if (!withdrawn.aborted) throw error;
    }
  }

  /**
   * Rests are exponential, so that any peer is as likely as another to ask next,
   * which is what H(n−1) assumes.
   * @param {number} mean
   * @param {AbortSignal} signal
   * @returns {Promise<boolean>} Whether the rest ran its course.
   */
  async #rest(mean, signal) {
    this.#woken = new AbortController();
    const length = mean === Infinity ? Infinity : -Math.log(1 - Math.random()) * mean;
    try {
      await sleep(length, AbortSignal.any([signal, this.#woken.signal]));
      return true;
    } catch {
      return false;
    }
  }

  /**
   * @param {Grant} grant
   * @param {number} stay
   */
  async #stayInside(grant, stay) {
    const task = this.#task;
    this.#task = undefined;
    if (task) await task(grant);
    else if (stay > 0) await sleep(stay, grant.signal).catch(() => {});
  }
}
