import { SetmeetError } from "./error.js";
import { needWebSocket, openSocket, respond } from "./server.js";

/** @typedef {{url: string, token: string, ttl: number, timeout: number}} Target A lock, and how to take it. */

/**
 * Settles as the promise does, unless the signal aborts first.
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function unless(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
    signal.throwIfAborted();
  });
}

/**
 * @param {number} ms
 * @param {AbortSignal} signal
 */
export function sleep(ms, signal) {
  let timer = 0;
  return unless(new Promise((resolve) => (timer = setTimeout(resolve, ms))), signal).finally(() => clearTimeout(timer));
}

/**
 * Random, so that members do not all come back at once.
 * @param {Target} target
 */
export const retryPause = ({ ttl }) => Math.min(ttl / 32, 250) * (1 + Math.random());

/**
 * Tells a failure that waiting may cure.
 * @param {unknown} error
 */
export const mayPass = (error) =>
  error instanceof SetmeetError && (error.code === "unreachable" || [429, 502, 503, 504].includes(error.status ?? 0));

/**
 * Reads a text message from the server, and throws the refusal in it.
 * @param {unknown} text
 */
export function noticeOf(text) {
  let notice;
  try {
    notice = JSON.parse(String(text));
  } catch {}
  if (!notice) throw new SetmeetError("session", "the answer is not a setmeet server's");
  if (notice.error) throw new SetmeetError("refused", notice.error, notice.status);
  return notice;
}

/**
 * Opens a lock's WebSocket and says hello. The caller gets the socket before its next event.
 * @param {Target} target
 * @param {object} hello
 * @param {AbortSignal} signal
 * @param {number} [patience] In milliseconds; 0 is no limit.
 * @returns {Promise<{socket: WebSocket, answer: any}>}
 */
export async function greet({ url, token, timeout }, hello, signal, patience = timeout) {
  needWebSocket();
  signal.throwIfAborted();
  const socket = openSocket(`${url}/join`, token);
  const silent = new AbortController();
  const timer =
    patience && setTimeout(() => silent.abort(new SetmeetError("unreachable", "the server has not answered")), patience);
  const until = AbortSignal.any([signal, silent.signal]);
  try {
    const answered = new Promise((resolve) => {
      socket.onopen = () => socket.send(JSON.stringify(hello));
      socket.onmessage = ({ data }) => resolve(data);
      socket.onclose = socket.onerror = () => resolve(undefined);
    });
    const text = await unless(answered, until);
    if (text !== undefined) return { socket, answer: noticeOf(text) };
    // A browser does not say why a handshake failed, but a plain request does.
    await respond(`${url}/join`, token, { signal: until }).catch((error) => {
      if (error.status !== 426) throw error;
    });
    throw new SetmeetError("unreachable", "the server is up, but a WebSocket to it fails; check any proxy on the way");
  } catch (error) {
    socket.close();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}
