import { SetmeetError } from "./error.js";

export const keepalive = Uint8Array.of(0xfb);

/** This is an error frame, which tells the other side at once that there will be no result. */
export const leaving = (() => {
  const text = new TextEncoder().encode("peer-left: the other side has left");
  return Uint8Array.of(0xfa, text.length, ...text);
})();

/**
 * A session's stream of bytes, read as chunks. It shows signs of life, and minds those of the
 * other end. Whatever carries the bytes calls opened, arrived and ended.
 */
export class Link {
  /** @type {Uint8Array[]} */
  #queue = [];
  #wake = () => {};
  #isOpen = false;
  #hasEnded = false;
  #carrier;
  #keepaliveTimer;
  #timeout;
  #otherEnd;

  /**
   * @param {{send: (frame: Uint8Array<ArrayBuffer>) => void, close: () => void}} carrier
   * @param {number} timeout In milliseconds; 0 is none.
   * @param {string} otherEnd What to call it in an error.
   */
  constructor(carrier, timeout, otherEnd) {
    this.#carrier = carrier;
    this.#timeout = timeout;
    this.#otherEnd = otherEnd;
    this.#keepaliveTimer = setInterval(() => this.send(keepalive), 200);
  }

  opened() {
    this.#isOpen = true;
    this.#wake();
  }

  /** @param {Uint8Array} chunk */
  arrived(chunk) {
    this.#queue.push(chunk);
    this.#wake();
  }

  ended() {
    this.#hasEnded = true;
    this.#wake();
  }

  /** @param {() => boolean} ready */
  async #until(ready) {
    while (!ready() && !this.#hasEnded) {
      await new Promise((resolve, reject) => {
        const silent = () =>
          reject(new SetmeetError("unreachable", `${this.#otherEnd} showed no sign of life for ${this.#timeout / 1000} s`));
        // A phone freezes a hidden tab, whose timers are then due before its messages are read.
        // So the last part of the wait is a timer of its own.
        const last = Math.min(this.#timeout / 2, 1000);
        const waitOut = () => (timer = setTimeout(silent, last));
        let timer = this.#timeout ? setTimeout(waitOut, this.#timeout - last) : undefined;
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
  }

  /** Tells whether the handshake succeeded. */
  async open() {
    await this.#until(() => this.#isOpen);
    return this.#queue.length > 0 || !this.#hasEnded;
  }

  async receive() {
    await this.#until(() => this.#queue.length > 0);
    const chunk = this.#queue.shift();
    if (!chunk) throw new SetmeetError("unreachable", `${this.#otherEnd} hung up before the session ended`);
    return chunk;
  }

  /** @param {Uint8Array<ArrayBuffer>} frame */
  send(frame) {
    if (this.#isOpen && !this.#hasEnded) this.#carrier.send(frame);
  }

  close() {
    clearInterval(this.#keepaliveTimer);
    this.ended();
    this.#carrier.close();
  }
}
