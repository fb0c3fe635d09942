import { greet, isTemporary, noticeOf, sleep, unlessAborted } from "../peer/greet.js";
import { targetOf } from "../peer/lock.js";
import { clearError, showError } from "./alert.js";
import { byId, checked } from "./dom.js";
import { plural } from "./format.js";
import { Player } from "./player.js";
import { setTaker } from "./take.js";
import { restartTally, showTally } from "./tally.js";
import { showQueue, showTree } from "./tree.js";

/** @import { View } from "../peer/machine.js" */
/** @import { Pace } from "./player.js" */

/** @typedef {{id: number, view?: View & {entries: number, messages: number}}} Member */
/** @typedef {{epoch: number, state: string, members: Member[], away?: number}} Status */

const name = new URLSearchParams(location.search).get("name") ?? "tabs";
/** The URL is relative to the page, so that it holds when the service is mounted under a prefix. */
const lockURL = `v1/locks/demo-${encodeURIComponent(name)}`;
/** The server admits no more than this to a demo lock. */
const membersMax = 32;
/** @type {Status} */
const connecting = { epoch: 0, state: "connecting", members: [] };

/** In milliseconds, gap is the mean time between any two peers' requests, and stay is the time inside. */
const paces = {
  never: { gap: Infinity, stay: 0 },
  calm: { gap: 1500, stay: 600 },
  crowded: { gap: 250, stay: 600 },
  fast: { gap: 60, stay: 0 },
};

/** @type {Player[]} This tab's peers. */
let players = [];
let status = connecting;
/** Ends the watching of the lock, when the access token changes. */
let watching = new AbortController();
/** Whether the tab has no peer because the lock was full. */
let isShutOut = false;

const accessToken = () => byId("token", HTMLInputElement).value.trim();

/** This tab's newest peers may not be in the status yet. */
const peerCount = () => Math.max(status.members.length, players.length);

/** @returns {Pace} */
function currentPace() {
  const { gap, stay } = paces[/** @type {keyof typeof paces} */ (checked("pace"))];
  return { rest: gap * peerCount(), stay };
}

/** @param {Status} status */
function describe({ members, state, epoch, away }) {
  if (state === "connecting") return "Connecting…";
  if (state === "restarting") return "The server has restarted, and waits for old leases to end…";
  const facts = [];
  if (state === "resetting") facts.push("Resetting");
  facts.push(plural(members.length, "peer"));
  if (away) facts.push(`${plural(away, "tab")} away`);
  facts.push(`epoch ${epoch}`);
  return facts.join(" · ");
}

function render() {
  const own = new Set(players.map(({ id }) => id));
  showTree(status.members, own);
  showQueue(status.members, own);
  showTally(status);
  setTaker(players[0]);
  byId("state").textContent = describe(status);
  byId("mine").textContent = document.hidden ? "away" : `${players.length} in this tab`;
  const full = peerCount() >= membersMax;
  byId("full").hidden = !full && !isShutOut;
  byId("full-advice").textContent = isShutOut ? "This tab joins as soon as a peer leaves." : "";
  byId("add", HTMLButtonElement).disabled = full;
  byId("add-five", HTMLButtonElement).disabled = full;
  byId("remove", HTMLButtonElement).disabled = players.length < 2;
}

/** @param {Status} latest */
function showStatus(latest) {
  status = latest;
  joinIfThereIsRoom();
  render();
}

function joinIfThereIsRoom() {
  if (isShutOut && status !== connecting && status.members.length < membersMax) addPlayers(1);
}

/**
 * @param {Player} player
 * @param {import("../setmeet.js").SetmeetError} error Why it cannot go on.
 */
function dropPlayer(player, error) {
  players = players.filter((other) => other !== player);
  // Any other refusal has a status of HTTP.
  const wasFull = error.code === "refused" && error.status === undefined;
  if (wasFull) isShutOut = players.length === 0;
  else showError(error);
  joinIfThereIsRoom();
  render();
}

/** @param {number} wanted */
function addPlayers(wanted) {
  isShutOut = false;
  // One is added even to a lock that looks full, because only the server knows.
  const room = Math.max(1, membersMax - peerCount());
  for (let i = 0; i < Math.min(wanted, room); i++) {
    const player = new Player(lockURL, accessToken(), currentPace);
    players.push(player);
    player.done.catch((error) => dropPlayer(player, error));
  }
  render();
}

/**
 * Follows the lock's status on a link of its own, which stays while the tab is hidden.
 * @param {AbortSignal} signal
 */
async function watch(signal) {
  while (!signal.aborted) {
    try {
      await watchOneLink(signal);
    } catch (error) {
      if (signal.aborted) return;
      showError(error);
      if (!isTemporary(error)) return;
    }
    showStatus(connecting);
    await sleep(1000, signal).catch(() => {});
  }
}

/**
 * Shows each status until the link closes, and throws the server's refusal.
 * @param {AbortSignal} signal
 */
async function watchOneLink(signal) {
  const target = targetOf(lockURL, { token: accessToken() });
  const { socket, answer } = await greet(target, { watch: true }, signal);
  const closed = new Promise((resolve, reject) => {
    socket.onclose = resolve;
    socket.onmessage = ({ data }) => {
      try {
        showStatus(noticeOf(data).lock);
      } catch (error) {
        reject(error);
      }
    };
  });
  clearError();
  showStatus(answer.lock);

  const reportVisibility = () => socket.send(JSON.stringify({ away: document.hidden }));
  reportVisibility();
  document.addEventListener("visibilitychange", reportVisibility);
  try {
    await unlessAborted(closed, signal);
  } finally {
    document.removeEventListener("visibilitychange", reportVisibility);
    socket.close();
  }
}

/** Starts afresh, with one peer and the access token that is in the form. */
function start() {
  watching.abort();
  watching = new AbortController();
  for (const player of players) player.stop();
  players = [];
  watch(watching.signal);
  addPlayers(1);
}

byId("own-lock", HTMLAnchorElement).search = `name=${Math.random().toString(36).slice(2, 10)}`;
byId("add").addEventListener("click", () => addPlayers(1));
byId("add-five").addEventListener("click", () => addPlayers(5));
byId("remove").addEventListener("click", () => {
  players.pop()?.stop();
  render();
});
byId("pace").addEventListener("change", () => {
  restartTally();
  for (const player of players) player.wake();
});
byId("access").addEventListener("submit", (event) => {
  event.preventDefault();
  start();
});
addEventListener("resize", render);
document.addEventListener("visibilitychange", render);
start();
