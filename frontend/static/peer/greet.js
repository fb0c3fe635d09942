import { SetmeetError } from "./error.js";
import { needWebSocket, openSocket, respond } from "./server.js";

/** @typedef {{url: string, token: string, ttl: number, timeout: number}} Target A lock, and how to take it. */

/** These statuses say that the server is busy, or that a proxy cannot reach it for now. */
const temporaryStatuses = new Set([429, 502, 503, 504]);

/** A plain request for a WebSocket's route gets this status if nothing else is wrong with it. */
const upgradeRequired = 426;

/**
 * Settles as the promise does, unless the signal aborts first.
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    signal.throwIfAborted();
  });
}

/**
 * Waits for a time, and rejects if the signal aborts first.
 * @param {number} ms With Infinity it waits for the signal alone.
 * @param {AbortSignal} signal
 */
export function sleep(ms, signal) {
  let timer = 0;
  const elapsed = new Promise((resolve) => {
    if (ms !== Infinity) timer = setTimeout(resolve, ms);
  });
  return unlessAborted(elapsed, signal).finally(() => clearTimeout(timer));
}

/**
 * Reports whether waiting may cure a failure.
 * @param {unknown} error
 */
export function isTemporary(error) {
  if (!(error instanceof SetmeetError)) return false;
  return error.code === "unreachable" || temporaryStatuses.has(error.status ?? 0);
}

/**
 * Reads a text message from the server, and throws the refusal in it.
 * @param {unknown} text
 */
export function noticeOf(text) {
  let notice;
  try {
    notice = JSON.parse(String(text));
  } catch {
    // Text that is not JSON is reported below.
  }
  if (!notice) throw new SetmeetError("session", "the answer is not a setmeet server's");
  if (notice.error) throw new SetmeetError("refused", notice.error, notice.status);
  return notice;
}

/**
 * Opens a lock's WebSocket and says hello. The caller gets the socket before its next event.
 * @param {Target} target
 * @param {object} hello
 * @param {AbortSignal} signal
 * @param {number} [timeout] In milliseconds; 0 is no limit.
 * @returns {Promise<{socket: WebSocket, answer: any}>}
 */
export async function greet(target, hello, signal, timeout = target.timeout) {
  needWebSocket();
  signal.throwIfAborted();
  const url = `${target.url}/join`;
  const socket = openSocket(url, target.token);

  const timedOut = new AbortController();
  const giveUp = () => timedOut.abort(new SetmeetError("unreachable", "the server has not answered"));
  const timer = timeout > 0 ? setTimeout(giveUp, timeout) : undefined;
  const until = AbortSignal.any([signal, timedOut.signal]);
  try {
    const answered = new Promise((resolve) => {
      socket.onopen = () => socket.send(JSON.stringify(hello));
      socket.onmessage = ({ data }) => resolve(data);
      socket.onclose = () => resolve(undefined);
      socket.onerror = () => resolve(undefined);
    });
    const text = await unlessAborted(answered, until);
    if (text !== undefined) return { socket, answer: noticeOf(text) };

    // A browser does not say why a handshake failed, but a plain request does.
    await respond(url, target.token, { signal: until }).catch((error) => {
      if (error.status !== upgradeRequired) throw error;
    });
    throw new SetmeetError("unreachable", "the server is up, but a WebSocket to it fails; check any proxy on the way");
  } catch (error) {
    socket.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
