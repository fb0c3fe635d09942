import { greet, isTemporary, noticeOf, sleep, unlessAborted } from "../peer/greet.js";
import { targetOf } from "../peer/lock.js";
import { clearError, showError } from "./alert.js";
import { byId, checked } from "./dom.js";
import { plural } from "./format.js";
import { Player } from "./player.js";
import { recount, showTally } from "./tally.js";
import { showQueue, showTree } from "./tree.js";

/** @typedef {{id: number, view?: import("../peer/machine.js").View & {entries: number, messages: number}}} Member */
/** @typedef {{epoch: number, state: string, members: Member[], away?: number}} Status */

const url = `v1/locks/demo-${encodeURIComponent(new URLSearchParams(location.search).get("name") ?? "tabs")}`;
const membersMax = 32;
const token = () => byId("token", HTMLInputElement).value.trim();
const take = byId("take", HTMLButtonElement);

/** @type {Player[]} */
let players = [];
/** @type {Status} */
let status = { epoch: 0, state: "connecting", members: [] };
let session = new AbortController();
/** @type {(() => void) | undefined} */
let release;

/** The mean time between any two requests, and the time inside. */
const paces = { never: [Infinity, 0], calm: [1500, 600], crowded: [250, 600], fast: [60, 0] };

function pace() {
  const [gap = 0, stay = 0] = paces[/** @type {keyof typeof paces} */ (checked("pace"))];
  return { rest: gap * Math.max(status.members.length, players.length), stay };
}

function show() {
  const { members, state, epoch, away } = status;
  const own = new Set(players.map(({ id }) => id));
  showTree(members, own);
  showQueue(members, own);
  showTally(members);
  const facts = [plural(members.length, "peer"), away && `${plural(away, "tab")} away`, `epoch ${epoch}`];
  byId("state").textContent =
    { connecting: "Connecting…", restarting: "The server has restarted, and waits for old leases to end…" }[state] ??
    [state === "resetting" && "Resetting", ...facts].filter(Boolean).join(" · ");
  byId("mine").textContent = document.hidden ? "away" : `${players.length} in this tab`;
  for (const id of ["add", "add-five"])
    byId(id, HTMLButtonElement).disabled = Math.max(members.length, players.length) >= membersMax;
  byId("remove", HTMLButtonElement).disabled = players.length < 2;
}

/** @param {number} n */
function add(n) {
  for (let room = Math.max(1, membersMax - Math.max(status.members.length, players.length)); n > 0 && room > 0; n--, room--) {
    const player = new Player(url, token(), pace);
    players.push(player);
    player.done.catch((error) => {
      players = players.filter((other) => other !== player);
      if (!players.length) offer("Take the lock");
      showError(error);
      show();
    });
  }
  show();
}

/**
 * Follows the lock's status on a link of its own, which stays while the tab is hidden.
 * @param {AbortSignal} signal
 */
async function watch(signal) {
  while (!signal.aborted) {
    try {
      const { socket, answer } = await greet(targetOf(url, { token: token() }), { watch: true }, signal);
      const tell = () => socket.send(JSON.stringify({ away: document.hidden }));
      const ended = new Promise((resolve, reject) => {
        socket.onclose = resolve;
        socket.onmessage = ({ data }) => Promise.resolve(data).then(noticeOf).then(hear, reject);
      });
      clearError();
      hear(answer);
      tell();
      document.addEventListener("visibilitychange", tell);
      await unlessAborted(ended, signal).finally(() => {
        document.removeEventListener("visibilitychange", tell);
        socket.close();
      });
    } catch (error) {
      if (signal.aborted) return;
      showError(error);
      if (!isTemporary(error)) return;
    }
    hear({ lock: { epoch: 0, state: "connecting", members: [] } });
    await sleep(1000, signal).catch(() => {});
  }
}

/** @param {{lock: Status}} notice */
function hear({ lock }) {
  status = lock;
  show();
}

/** @param {"Take the lock" | "Waiting…" | "Release it"} label */
function offer(label, note = "") {
  [take.textContent, take.ariaDisabled, byId("fence").textContent] = [label, String(label === "Waiting…"), note];
}

function begin() {
  session.abort();
  session = new AbortController();
  for (const player of players.splice(0)) player.stop();
  offer("Take the lock");
  watch(session.signal);
  add(1);
}

take.addEventListener("click", () => {
  if (release) return release();
  if (take.ariaDisabled === "true" || !players[0]) return;
  offer("Waiting…");
  players[0].rouse(async ({ fence, signal }) => {
    offer("Release it", `Your fence is ${fence}.`);
    await unlessAborted(new Promise((resolve) => (release = () => resolve(undefined))), signal).catch(() => {});
    release = undefined;
    offer("Take the lock");
  });
});
byId("add").addEventListener("click", () => add(1));
byId("add-five").addEventListener("click", () => add(5));
byId("remove").addEventListener("click", () => {
  players.pop()?.stop();
  show();
});
byId("pace").addEventListener("change", () => {
  recount();
  for (const player of players) player.rouse();
});
byId("access").addEventListener("submit", (event) => {
  event.preventDefault();
  begin();
});
addEventListener("resize", show);
document.addEventListener("visibilitychange", show);
begin();
