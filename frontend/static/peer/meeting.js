import { SetmeetError } from "./error.js";
import { keepalive, Link, leaving } from "./link.js";
import { isRoom } from "./options.js";
import { needWebSocket, openSocket, request } from "./server.js";
import { watchRoom } from "./watch.js";

/** @import { Intersection, Notice } from "./session.js" */

/**
 * @typedef {object} Meeting How a job reaches the other side.
 * @property {() => Promise<{key_rules: string, key_columns?: string[]}>} describe Its rules, or none if they are not known yet.
 * @property {() => Promise<{link: Link, roundTrip: number}>} connect The round trip is in milliseconds.
 * @property {AbortSignal} gone Aborts if the other side leaves before connect, so that hashing need not go on.
 * @property {() => void} close
 */

/** Nothing measures a caller's channel, so it is taken for a link across a continent. */
const likelyRoundTrip = 50;

/**
 * @param {Intersection} job
 * @param {(notice: Notice) => void} notify
 * @param {AbortSignal} [signal]
 * @returns {Meeting}
 */
export function meetingOf(job, notify, signal) {
  return job.inbox ? meetOverChannel(job, job.inbox, notify) : meetAtServer(job, signal);
}

/**
 * The channel stays in the caller's thread. Its bytes come through the inbox, and frames go
 * back as notices, so that none is overtaken by the job's end.
 * @param {Intersection} job
 * @param {MessagePort} inbox
 * @param {(notice: Notice) => void} notify
 * @returns {Meeting}
 */
function meetOverChannel(job, inbox, notify) {
  /** @param {Uint8Array<ArrayBuffer>} frame */
  const send = (frame) => notify({ type: "frame", frame });
  // The link opens now, so that the other side hears from this one while it hashes.
  const link = new Link({ send, close: () => inbox.close() }, job.numbers.timeout, "the other side");
  const gone = new AbortController();
  let hasConnected = false;
  inbox.onmessage = ({ data }) => {
    if (data) link.arrived(data);
    else link.ended();
    const hasLeft = !data || (data.length === leaving.length && leaving.every((byte, i) => byte === data[i]));
    if (hasLeft && !hasConnected) {
      const cause = "the other side has left";
      gone.abort(new SetmeetError("unreachable", cause, undefined, { code: "peer-left", cause }));
    }
  };
  link.opened();
  link.send(keepalive);

  async function connect() {
    hasConnected = true;
    return { link, roundTrip: job.roundTrip ?? likelyRoundTrip };
  }

  return { describe: async () => ({ key_rules: "" }), connect, gone: gone.signal, close: () => link.close() };
}

/**
 * @param {Intersection} job
 * @param {AbortSignal} [signal]
 * @returns {Meeting}
 */
function meetAtServer(job, signal) {
  needWebSocket();
  const { url, numbers } = job;
  const isHost = job.kind === "invite";
  const isGuest = isRoom(url);
  // A room's link is enough, and its server may be a stranger's.
  const token = isGuest ? "" : job.token;
  let roundTrip = Number.POSITIVE_INFINITY;
  /** @type {Link | undefined} */
  let link;
  const gone = new AbortController();
  const watching = new AbortController();

  /** @param {string} from */
  function get(from) {
    const signals = [signal, numbers.timeout > 0 && AbortSignal.timeout(numbers.timeout)];
    return request(from, token, { signal: AbortSignal.any(signals.filter((s) => s instanceof AbortSignal)) });
  }

  async function watchHost() {
    const refusal = await watchRoom(url, watching.signal);
    if (refusal && !link) gone.abort(refusal);
  }

  // Asking for the key rules first keeps the server from waiting while this side hashes.
  async function describe() {
    if (isHost) return { key_rules: "" };
    const asked = performance.now();
    const description = await get(url);
    roundTrip = performance.now() - asked;
    if (isGuest && !description.shares_keys && needsTheirKeys(job)) {
      const cause = "this needs the host's keys, which it does not share";
      throw new SetmeetError("session", cause, undefined, { code: "no-elements", cause });
    }
    if (isGuest) watchHost();
    return description;
  }

  async function connect() {
    watching.abort();
    const socketURL = isHost ? url : `${url}/intersect`;
    const dialed = performance.now();
    link = socketLink(socketURL, token, numbers.timeout);
    if (!(await link.open())) {
      // A browser hides why a handshake failed, but a plain request meets the same checks.
      const blocked = new SetmeetError("unreachable", "the WebSocket failed; a proxy on the way may not pass it");
      throw await get(socketURL).catch((error) => (error.status === 426 ? blocked : error));
    }
    roundTrip = Math.min(roundTrip, (performance.now() - dialed) / 2); // one for TCP, one for the upgrade
    // A room's host is taken to be as far beyond the relay.
    return { link, roundTrip: job.roundTrip ?? (isGuest ? 2 * roundTrip : roundTrip) };
  }

  function close() {
    watching.abort();
    link?.close();
  }

  return { describe, connect, gone: gone.signal, close };
}

/**
 * Tells that before the guest takes its place, so that a refusal does not use up the link.
 * @param {Intersection} job
 */
function needsTheirKeys({ onlyTheirs, method, numbers }) {
  const stopsByCost = numbers.stop === 0;
  return onlyTheirs || method === "naive" || (method === "paper" && stopsByCost);
}

/**
 * @param {string} url
 * @param {string} token
 * @param {number} timeout
 */
function socketLink(url, token, timeout) {
  const socket = openSocket(url, token);
  /** @param {Uint8Array<ArrayBuffer>} frame */
  function send(frame) {
    if (socket.readyState === WebSocket.OPEN) socket.send(frame);
  }
  const link = new Link({ send, close: () => socket.close() }, timeout, "the server");
  socket.onopen = () => link.opened();
  socket.onmessage = ({ data }) => link.arrived(new Uint8Array(data));
  socket.onclose = () => link.ended();
  socket.onerror = () => link.ended();
  return link;
}
