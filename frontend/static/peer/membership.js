import { SetmeetError } from "./error.js";
import { greet, mayPass, noticeOf, retryPause, sleep, unless } from "./greet.js";

/** @import { Target } from "./greet.js" */
/** @import { Call, Machine, Step } from "./machine.js" */

/** The one packet that is made here: a page that is closing cannot wait for its Worker. */
const leave = Uint8Array.of(7);
const [restarting, full, tooLong] = [4, 5, 6];

const clocks = () => ({ mono: performance.now(), wall: Date.now() });
let handles = 0;

/** The end of a membership after which another may do. */
export class Ending extends SetmeetError {
  /**
   * @param {boolean} confirmed Whether the server took part.
   * @param {number} [retryAfter]
   */
  constructor(confirmed, retryAfter = 0) {
    super("unreachable", "the server did not confirm the lease in time");
    this.confirmed = confirmed;
    this.retryAfter = retryAfter;
  }
}

/** One member of a lock, from its welcome to its end. It is internal/lock/lockclient's counterpart. */
export class Membership {
  #over = new AbortController();
  /** Aborts with the reason that it ended. */
  over = this.#over.signal;
  #evicted = new AbortController();
  /** Aborts when a holder must get out. */
  evicted = this.#evicted.signal;

  #handle = ++handles;
  #target;
  #machine;
  #key;
  #observe;
  /** @type {WebSocket | undefined} */
  #socket;
  #heard = 0;
  #confirmed = false;
  #deadline = { mono: 0, wall: 0 };
  #inside = false;
  #timer = 0;
  /** @type {(fence: string) => void} */
  #grant = () => {};

  /**
   * @param {Target} target
   * @param {Machine} machine
   * @param {{socket: WebSocket, answer: {id: number, key: string}}} welcome
   * @param {(step: Step, membership: Membership) => void} [observe]
   */
  constructor(target, machine, { socket, answer }, observe) {
    this.#target = target;
    this.#machine = machine;
    this.#key = answer.key;
    this.#observe = observe;
    this.id = answer.id;
    this.#use(socket);
    this.#step("join", { id: this.id, ttl: target.ttl });
  }

  /** How long a holder may stay, in milliseconds, by whichever clock gives less. */
  remaining() {
    const { mono, wall } = clocks();
    return Math.min(this.#deadline.mono - mono, this.#deadline.wall - wall);
  }

  #spare() {
    return this.remaining() - this.#target.ttl / 5;
  }

  /**
   * Returns the fence. If the signal ends the wait, so does the membership.
   * @param {AbortSignal} signal
   */
  async acquire(signal) {
    try {
      /** @type {Promise<string>} */
      const granted = new Promise((resolve) => (this.#grant = resolve));
      this.#step("acquire");
      const fence = await unless(granted, AbortSignal.any([signal, this.over]));
      this.over.throwIfAborted();
      if (this.#spare() <= 0) throw new Ending(true); // the page was paused after the grant
      this.#inside = true;
      this.#schedule(this.#spare());
      return fence;
    } catch (error) {
      this.leave();
      throw error;
    }
  }

  release() {
    this.#inside = false;
    if (this.over.aborted || this.evicted.aborted) this.leave();
    else this.#step("release");
  }

  /**
   * Renews no more. A holder is told why, and keeps what is left of its lease until it releases.
   * @param {string} why
   */
  retire(why) {
    if (!this.#inside) return this.leave();
    this.#evicted.abort(new SetmeetError("lost", why));
    this.#end(new Ending(true));
  }

  leave() {
    this.#send(leave);
    this.#end(new Ending(true));
    clearTimeout(this.#timer);
    this.#socket?.close();
  }

  /** @param {object} view For those who watch the lock. */
  show(view) {
    this.#send(JSON.stringify(view));
  }

  /** @param {unknown} reason */
  #end(reason) {
    if (this.over.aborted) return;
    this.#over.abort(reason);
    this.#machine({ handle: this.#handle, op: "drop", ...clocks() }).catch(() => {});
    if (!this.#inside) this.leave();
  }

  /** @param {Uint8Array<ArrayBuffer> | string} message */
  #send(message) {
    const open = this.#socket?.readyState === WebSocket.OPEN;
    if (open) this.#socket?.send(message);
    return open;
  }

  /**
   * @param {Call["op"]} op
   * @param {Partial<Call>} [more]
   */
  async #step(op, more) {
    if (this.over.aborted) return;
    const now = clocks();
    try {
      const step = await this.#machine({ handle: this.#handle, op, ...now, ...more });
      if (step.error) throw new SetmeetError("session", step.error);
      if (this.over.aborted) return;
      this.#deadline = { mono: now.mono + step.remaining, wall: now.wall + step.remaining };
      this.#confirmed ||= op === "receive" && !step.ended;
      if (!step.send.every((packet) => this.#send(packet)) && step.passed) this.#step("lost");
      this.#observe?.(step, this);
      if (step.ended) throw this.#explain(step);
      if (step.fence) this.#grant(step.fence);
      this.#schedule(step.wake);
    } catch (error) {
      this.#end(error);
    }
  }

  /** @param {Step} step */
  #explain({ ended, retryAfter }) {
    if (ended === full) return new SetmeetError("refused", "the lock has all the members that it may have");
    if (ended === tooLong)
      return new SetmeetError("refused", `the server gives this lock no lease as long as ${this.#target.ttl} ms`);
    return new Ending(this.#confirmed || ended === restarting, retryAfter);
  }

  /**
   * A holder looks often, because timers stand still while the machine sleeps.
   * @param {number} wake
   */
  #schedule(wake) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#ring(), this.#inside ? Math.min(wake, this.#spare(), 100) : wake);
  }

  #ring() {
    if (this.#inside && this.#spare() <= 0) return this.retire("the lock is lost: its lease could not be renewed");
    if (this.#inside) this.#schedule(Infinity);
    // A renewal has gone unanswered, and there is still time to try another link.
    if (performance.now() - this.#heard > (this.#target.ttl * 7) / 16) this.#mend();
    this.#step("tick");
  }

  /** @param {WebSocket} socket */
  #use(socket) {
    [this.#socket, this.#heard] = [socket, performance.now()];
    socket.onclose = socket.onerror = () => this.#mend();
    socket.onmessage = ({ data }) => {
      this.#heard = performance.now();
      try {
        if (typeof data === "string") noticeOf(data);
        else this.#step("receive", { packet: new Uint8Array(data) });
      } catch (error) {
        if (!mayPass(error)) this.#end(error);
      }
    };
  }

  async #mend() {
    const broken = this.#socket;
    if (!broken || this.over.aborted) return;
    broken.onclose = broken.onerror = broken.onmessage = null;
    broken.close();
    this.#socket = undefined;
    this.#step("lost");
    for (let pause = 0; !this.#socket && !this.over.aborted; pause = retryPause(this.#target)) {
      try {
        await sleep(pause, this.over);
        const { socket, answer } = await greet(this.#target, { key: this.#key }, this.over, Math.max(this.#target.ttl / 4, 1000));
        if (answer.id !== this.id || this.over.aborted) {
          socket.close();
          throw new Ending(this.#confirmed);
        }
        this.#use(socket);
        this.#step("reconnected");
      } catch (error) {
        if (error instanceof Ending || !mayPass(error)) this.#end(error);
      }
    }
  }
}
