import { SetmeetError } from "./error.js";

/**
 * Sends a request, and explains any failure.
 * @param {string} url
 * @param {string} token
 * @param {RequestInit & {headers?: Record<string, string>}} [init]
 * @returns {Promise<Response>} One that succeeded.
 */
export async function respond(url, token, init = {}) {
  const { origin } = new URL(url, globalThis.location?.href);
  if (/\p{Cc}/u.test(token)) throw new SetmeetError("refused", "a token cannot hold a control character", 401);
  const headers = { ...init.headers, ...(token && { Authorization: `Bearer ${bytesOf(token)}` }) };
  const response = await fetch(url, { cache: "no-store", ...init, headers }).catch(() => {
    if (init.signal?.aborted && init.signal.reason.name !== "TimeoutError") throw init.signal.reason;
    const own = globalThis.location?.origin;
    const foreign = own && own !== origin ? `, with --allow-origin ${own}` : "";
    throw new SetmeetError("unreachable", `cannot reach ${origin}: is the server running${foreign}?`);
  });
  if (response.ok) return response;
  const answer = await response.json().catch(() => undefined);
  const problem = answer?.cause && { code: answer.code, line: answer.line, cause: answer.cause };
  const message = answer?.detail ?? `the answer from ${origin} is not a setmeet server's`;
  throw new SetmeetError("refused", message, response.status, problem);
}

/**
 * @param {Parameters<typeof respond>} args
 * @returns {Promise<any>} The JSON of the answer.
 */
export async function request(...args) {
  const response = await respond(...args);
  return response.json().catch(() => {
    throw new SetmeetError("refused", "the answer is not a setmeet server's", response.status);
  });
}

/**
 * Returns a text's UTF-8, a byte to a character, as headers and btoa want it.
 * @param {string} text
 */
function bytesOf(text) {
  return String.fromCharCode(...new TextEncoder().encode(text));
}

export function needWebSocket() {
  if (typeof WebSocket === "undefined") {
    throw new SetmeetError("unsupported", "there is no WebSocket here: use Node 22 or later, or pass --experimental-websocket");
  }
}

/**
 * @param {string} url Of http or https.
 * @param {string} token
 */
export function openSocket(url, token) {
  // The only header that a browser lets a WebSocket set.
  const offer = btoa(bytesOf(token)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
  const socket = new WebSocket(url.replace(/^http/, "ws"), token ? ["setmeet.v1", `setmeet.token.${offer}`] : ["setmeet.v1"]);
  socket.binaryType = "arraybuffer";
  return socket;
}

const keepalive = Uint8Array.of(0xfb);

/** A session's WebSocket, read as a stream of chunks. */
export class Link {
  /** @type {Uint8Array[]} */
  #queue = [];
  #wake = () => {};
  #socket;
  #keepaliveTimer;
  #timeout;

  /**
   * @param {string} setURL
   * @param {string} token
   * @param {number} timeout In milliseconds; 0 is none.
   */
  constructor(setURL, token, timeout) {
    const socket = openSocket(`${setURL}/intersect`, token);
    socket.onmessage = ({ data }) => {
      this.#queue.push(new Uint8Array(data));
      this.#wake();
    };
    socket.onopen = () => this.#wake();
    socket.onclose = socket.onerror = () => {
      this.ended = true;
      this.#wake();
    };
    this.ended = false;
    this.#socket = socket;
    this.#timeout = timeout;
    this.#keepaliveTimer = setInterval(() => this.send(keepalive), 200);
  }

  /** @param {() => boolean} ready */
  async #until(ready) {
    while (!ready() && !this.ended) {
      await new Promise((resolve, reject) => {
        const silent = () =>
          reject(new SetmeetError("unreachable", `the server showed no sign of life for ${this.#timeout / 1000} s`));
        const timer = this.#timeout ? setTimeout(silent, this.#timeout) : undefined;
        this.#wake = () => resolve(clearTimeout(timer));
      });
    }
  }

  /** Tells whether the handshake succeeded. */
  async open() {
    await this.#until(() => this.#socket.readyState === WebSocket.OPEN);
    return this.#queue.length > 0 || !this.ended;
  }

  async receive() {
    await this.#until(() => this.#queue.length > 0);
    const chunk = this.#queue.shift();
    if (!chunk) throw new SetmeetError("unreachable", "the server hung up before the session ended");
    return chunk;
  }

  /** @param {Uint8Array<ArrayBuffer>} frame */
  send(frame) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(frame);
  }

  close() {
    clearInterval(this.#keepaliveTimer);
    this.ended = true;
    this.#wake();
    this.#socket.close();
  }
}
