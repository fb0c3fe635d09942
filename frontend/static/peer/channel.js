import { leaving } from "./link.js";

/** @import { Channel } from "../setmeet.js" */

/**
 * @typedef {object} Carrier One kind of channel, for as long as a session uses it.
 * @property {(frame: Uint8Array<ArrayBuffer>) => void} send
 * @property {() => Promise<void>} [flush] Waits until the channel has taken all that was sent.
 * @property {() => void} [release]
 */

/** @typedef {(data: unknown) => void} Deliver It gets each message, and null at the channel's end. */
/** @typedef {(channel: any, deliver: Deliver, until: AbortSignal) => Carrier} Opener */

/**
 * @param {unknown} target
 * @returns {target is Channel}
 */
export function isChannel(target) {
  return typeof target === "object" && target !== null && openerOf(target) !== undefined;
}

/**
 * Goes by shape, since Node has no class RTCDataChannel.
 * @param {any} channel
 * @returns {Opener | undefined}
 */
function openerOf(channel) {
  if (typeof channel.postMessage === "function") return overPort;
  if (typeof channel.send === "function" && "bufferedAmountLowThreshold" in channel) return overDataChannel;
  if (channel.readable?.getReader && channel.writable?.getWriter) return overStreams;
  return undefined;
}

/**
 * Lends a channel to one session, which may run in a Worker, and leaves it open afterwards.
 * It listens from the moment of the call, because a data channel keeps no message for later.
 * @template T
 * @param {Channel} channel
 * @param {(inbox: MessagePort, send: Carrier["send"]) => Promise<T>} session
 * @returns {Promise<T>}
 */
export async function withChannel(channel, session) {
  const { port1, port2: inbox } = new MessageChannel();
  /** @type {Deliver} */
  function deliver(data) {
    const bytes = bytesIn(data);
    // Anything else on a port is the caller's own traffic.
    if (bytes || data === null) port1.postMessage(bytes ?? null);
  }
  const over = new AbortController();
  /** @type {Carrier | undefined} */
  let carrier;
  try {
    carrier = /** @type {Opener} */ (openerOf(channel))(channel, deliver, over.signal);
    const outcome = await session(inbox, carrier.send);
    await carrier.flush?.();
    return outcome;
  } catch (error) {
    carrier?.send(leaving);
    throw error;
  } finally {
    over.abort();
    carrier?.release?.();
    port1.close();
  }
}

/**
 * Returns a copy of binary data, since posting a view would copy all of its buffer.
 * @param {unknown} data
 */
function bytesIn(data) {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength).slice();
  return data instanceof ArrayBuffer ? new Uint8Array(data) : undefined;
}

/**
 * @param {MessagePort} port
 * @param {Deliver} deliver
 * @param {AbortSignal} signal
 * @returns {Carrier}
 */
function overPort(port, deliver, signal) {
  port.addEventListener("message", ({ data }) => deliver(data ?? undefined), { signal });
  port.addEventListener("close", () => deliver(null), { signal });
  port.start?.();
  return { send: (frame) => port.postMessage(frame) };
}

/**
 * @param {{readable: ReadableStream<Uint8Array>, writable: WritableStream<Uint8Array>}} streams
 * @param {Deliver} deliver
 * @returns {Carrier}
 */
function overStreams({ readable, writable }, deliver) {
  if (readable.locked || writable.locked) throw new TypeError("the channel's streams are in use");
  const reader = readable.getReader();
  const writer = writable.getWriter();
  async function readAll() {
    for (;;) {
      const { done, value } = await reader.read();
      if (done) return;
      deliver(value);
    }
  }
  const end = () => deliver(null);
  readAll().then(end, end);
  return {
    // A write fails when the other side has gone, and what it said last may still be unread.
    send: (frame) => void writer.write(frame.slice()).catch(() => {}),
    release() {
      reader.releaseLock();
      writer.releaseLock(); // Writes that are queued still go out.
    },
  };
}

/** Every implementation of data channels takes a message of this size. */
const messageMax = 16 << 10;
/** A browser closes a data channel whose buffer overflows, so no more than this waits in it. */
const bufferedMax = 1 << 20;

/**
 * @param {RTCDataChannel} channel
 * @param {Deliver} deliver
 * @param {AbortSignal} signal
 * @returns {Carrier}
 */
function overDataChannel(channel, deliver, signal) {
  const mayLose = typeof channel.maxRetransmits === "number" || typeof channel.maxPacketLifeTime === "number";
  if (!channel.ordered || mayLose) throw new TypeError("a data channel must be ordered and reliable, as it is by default");
  /** @type {Uint8Array<ArrayBuffer>[]} */
  const waiting = [];
  // Until the other side is heard it may have no listener, and would lose a message.
  let heard = false;
  let onFlushed = () => {};
  const isClosed = () => channel.readyState === "closing" || channel.readyState === "closed";

  function sendWaiting() {
    while (heard && channel.readyState === "open" && channel.bufferedAmount <= bufferedMax) {
      const piece = waiting.shift();
      if (!piece) break;
      channel.send(piece);
    }
    if (waiting.length === 0 || isClosed()) onFlushed();
  }

  /** @param {MessageEvent} event */
  function receive({ data }) {
    heard = true;
    deliver(data);
    sendWaiting();
  }

  function end() {
    deliver(null);
    onFlushed();
  }

  /** @type {Carrier["send"]} */
  function send(frame) {
    const isKeepalive = frame.length === 1;
    if (!heard && (isKeepalive || frame === leaving)) {
      if (channel.readyState === "open") channel.send(frame);
      return;
    }
    for (let at = 0; at < frame.length; at += messageMax) waiting.push(frame.subarray(at, at + messageMax));
    sendWaiting();
  }

  channel.binaryType = "arraybuffer";
  channel.bufferedAmountLowThreshold = bufferedMax / 2;
  channel.addEventListener("message", receive, { signal });
  channel.addEventListener("bufferedamountlow", sendWaiting, { signal });
  channel.addEventListener("close", end, { signal });
  if (isClosed()) end();
  return {
    send,
    flush: () =>
      new Promise((resolve) => {
        onFlushed = resolve;
        sendWaiting();
      }),
  };
}
