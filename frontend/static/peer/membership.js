import { SetmeetError } from "./error.js";
import { greet, isTemporary, noticeOf, sleep, unlessAborted } from "./greet.js";
import { retryPause } from "./machine.js";

/** @import { Target } from "./greet.js" */
/** @import { Call, Machine, Policy, Step } from "./machine.js" */

/** @typedef {{mono: number, wall: number}} Instant A reading of both clocks, in milliseconds. */
/** @typedef {(step: Step, membership: Membership) => void} Observer It is told of each step of a member. */

/** @returns {Instant} */
const readClocks = () => ({ mono: performance.now(), wall: Date.now() });

/**
 * @param {Instant} instant
 * @param {number} ms
 * @returns {Instant}
 */
const after = ({ mono, wall }, ms) => ({ mono: mono + ms, wall: wall + ms });

/**
 * Returns the milliseconds until a deadline, by whichever clock gives less.
 * @param {Instant} deadline
 */
function timeUntil(deadline) {
  const now = readClocks();
  return Math.min(deadline.mono - now.mono, deadline.wall - now.wall);
}

let lastHandle = 0;

/** The end of a membership after which another may do. */
export class EndedError extends SetmeetError {
  /**
   * @param {boolean} acknowledged Whether the server was working, so that this is no sign of an outage.
   * @param {number} [retryAfter] The milliseconds to wait before joining again.
   */
  constructor(acknowledged, retryAfter = 0) {
    super("unreachable", "the server did not confirm the lease in time");
    this.acknowledged = acknowledged;
    this.retryAfter = retryAfter;
  }
}

/**
 * One member of a lock, from its welcome to its end. Its machine in internal/lock makes the decisions, and this
 * class carries bytes, time and events. The machine answers from a Worker, which may be late or may have failed,
 * so the page keeps the deadlines that the machine last gave, and compares them with the clocks itself.
 */
export class Membership {
  #ended = new AbortController();
  /** Aborts with the reason that the membership ended. */
  ended = this.#ended.signal;
  #evicted = new AbortController();
  /** Aborts when a holder must get out. */
  evicted = this.#evicted.signal;

  #handle = ++lastHandle;
  #target;
  #machine;
  #policy;
  /** Resumes the membership on a new link. */
  #key;
  #observe;
  /** @type {WebSocket | undefined} It is undefined while the link is being mended. */
  #socket;
  #acknowledged = false;
  #leaseEnds = { mono: 0, wall: 0 };
  #warningDue = { mono: 0, wall: 0 };
  #inside = false;
  #timer = 0;
  /** @type {(fence: string) => void} */
  #onGrant = () => {};

  /**
   * @param {Target} target
   * @param {Machine} machine
   * @param {Policy} policy
   * @param {{socket: WebSocket, answer: {id: number, key: string}}} welcome
   * @param {Observer} [observe]
   */
  constructor(target, machine, policy, { socket, answer }, observe) {
    this.#target = target;
    this.#machine = machine;
    this.#policy = policy;
    this.#key = answer.key;
    this.#observe = observe;
    this.id = answer.id;
    this.#useLink(socket);
    this.#step("join", { id: this.id });
  }

  /** Returns how long a holder may stay, in milliseconds. */
  remaining() {
    return timeUntil(this.#leaseEnds);
  }

  /**
   * Waits for the lock, and returns the fence. If the signal ends the wait, the membership ends too.
   * @param {AbortSignal} signal
   */
  async acquire(signal) {
    try {
      /** @type {Promise<string>} */
      const granted = new Promise((resolve) => {
        this.#onGrant = resolve;
      });
      this.#step("acquire");
      const fence = await unlessAborted(granted, AbortSignal.any([signal, this.ended]));
      this.ended.throwIfAborted();
      // The page may have been paused since the grant.
      if (timeUntil(this.#warningDue) <= 0) throw new EndedError(true);
      this.#inside = true;
      this.#schedule(Infinity);
      return fence;
    } catch (error) {
      this.leave();
      throw error;
    }
  }

  /** Lets the next member in. */
  release() {
    this.#inside = false;
    if (this.ended.aborted || this.evicted.aborted) this.leave();
    else this.#step("release");
  }

  /**
   * Renews no more. A holder is told why, and keeps what is left of its lease until it releases.
   * @param {string} why
   */
  retire(why) {
    if (!this.#inside) {
      this.leave();
      return;
    }
    this.#evicted.abort(new SetmeetError("lost", why));
    this.#end(new EndedError(true));
  }

  /** Gives up the whole lease, since others may be inside already. */
  #revoke() {
    this.#leaseEnds = readClocks();
    this.retire("the lock is lost: the server has ended every membership");
  }

  /** Ends the membership without waiting for the machine, which a page that is closing cannot do. */
  leave() {
    this.#send(this.#policy.leavePacket);
    this.#end(new EndedError(true));
    clearTimeout(this.#timer);
    this.#socket?.close();
  }

  /**
   * Shows the member's state to those who watch the lock.
   * @param {object} view
   */
  show(view) {
    this.#send(JSON.stringify(view));
  }

  /**
   * Stops the machine for good. A holder leaves only when it releases.
   * @param {unknown} reason
   */
  #end(reason) {
    if (this.ended.aborted) return;
    this.#ended.abort(reason);
    // A machine that has failed has nothing to drop.
    this.#ask("drop", readClocks()).catch(() => {});
    if (!this.#inside) this.leave();
  }

  /**
   * @param {Uint8Array<ArrayBuffer> | string} message
   * @returns {boolean} Whether there was a link to send it on.
   */
  #send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return false;
    this.#socket.send(message);
    return true;
  }

  /**
   * @param {Call["op"]} op
   * @param {Instant} now
   * @param {Partial<Call>} [more]
   */
  #ask(op, now, more) {
    return this.#machine.step({ handle: this.#handle, op, ttl: this.#target.ttl, ...now, ...more });
  }

  /**
   * Runs one step of the machine. Any failure ends the membership.
   * @param {Call["op"]} op
   * @param {Partial<Call>} [more]
   */
  async #step(op, more) {
    if (this.ended.aborted) return;
    const now = readClocks();
    const socket = this.#socket;
    try {
      const step = await this.#ask(op, now, more);
      if (step.error) throw new SetmeetError("session", step.error);
      if (this.ended.aborted) return;
      // A link that was made while the machine was answering is not the silent one.
      if (step.dropLink && socket === this.#socket) this.#mendLink();
      this.#carryOut(step, now);
    } catch (error) {
      this.#end(error);
    }
  }

  /**
   * Does what a step asks, and throws if it ends the membership.
   * @param {Step} step
   * @param {Instant} asked When the machine was called, from which the step's times count.
   */
  #carryOut(step, asked) {
    this.#leaseEnds = after(asked, step.remaining);
    this.#warningDue = after(asked, step.untilWarning);
    this.#acknowledged = step.acknowledged;

    let lost = false;
    for (const packet of step.send) {
      const sent = this.#send(packet);
      if (!sent && step.toMembers > 0) lost = true;
    }
    if (lost) this.#step("lost");

    this.#observe?.(step, this);
    if (step.ended?.refusal) throw new SetmeetError("refused", step.ended.refusal);
    if (step.ended) throw new EndedError(step.acknowledged, step.ended.retryAfter);
    if (step.fence) this.#onGrant(step.fence);
    this.#schedule(step.untilTick);
  }

  /**
   * Sets the timer for the machine's next tick, or sooner for a holder.
   * @param {number} untilTick
   */
  #schedule(untilTick) {
    let delay = untilTick;
    if (this.#inside) delay = Math.min(delay, timeUntil(this.#warningDue), this.#policy.clockCheckEvery);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#onTimer(), delay);
  }

  #onTimer() {
    if (this.#inside && timeUntil(this.#warningDue) <= 0) {
      this.retire("the lock is lost: its lease could not be renewed");
      return;
    }
    // A holder must be warned even if the machine never answers again.
    if (this.#inside) this.#schedule(Infinity);
    this.#step("tick");
  }

  /** @param {WebSocket} socket */
  #useLink(socket) {
    this.#socket = socket;
    socket.onclose = () => this.#mendLink();
    socket.onerror = () => this.#mendLink();
    socket.onmessage = ({ data }) => {
      try {
        // A notice matters to a page's member if it revokes the lease, or is a refusal, which noticeOf throws.
        if (typeof data !== "string") this.#step("receive", { packet: new Uint8Array(data) });
        else if (noticeOf(data).revoked) this.#revoke();
      } catch (error) {
        if (!isTemporary(error)) this.#end(error);
      }
    };
  }

  /** Drops the link, and tries for another until the membership ends. */
  async #mendLink() {
    const broken = this.#socket;
    if (!broken || this.ended.aborted) return;
    broken.onclose = null;
    broken.onerror = null;
    broken.onmessage = null;
    broken.close();
    this.#socket = undefined;
    this.#step("lost");

    let pause = 0;
    while (!this.#socket && !this.ended.aborted) {
      try {
        await sleep(pause, this.ended);
        await this.#reconnect();
      } catch (error) {
        if (error instanceof EndedError || !isTemporary(error)) this.#end(error);
      }
      pause = retryPause(this.#policy);
    }
  }

  async #reconnect() {
    const { socket, answer } = await greet(this.#target, { key: this.#key }, this.ended, this.#policy.reconnectMax);
    if (answer.id !== this.id || this.ended.aborted) {
      socket.close();
      throw new EndedError(this.#acknowledged);
    }
    this.#useLink(socket);
    this.#step("reconnected");
  }
}
