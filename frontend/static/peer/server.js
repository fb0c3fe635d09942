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
