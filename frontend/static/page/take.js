// The button with which the user takes the lock, gives up the wait, or releases it.

import { unlessAborted } from "../peer/greet.js";
import { byId } from "./dom.js";

/** @import { Grant } from "../setmeet.js" */
/** @import { Player } from "./player.js" */

const button = byId("take", HTMLButtonElement);

/** @type {Player | undefined} The peer that acts for the user. */
let taker;
/** @type {(() => void) | undefined} Ends the wait or the stay that is under way. */
let end;

/**
 * @param {"Take the lock" | "Stop waiting" | "Release it"} label
 * @param {string} note
 * @param {() => void} [onPress] Without one, a press takes the lock.
 */
function show(label, note, onPress) {
  button.textContent = label;
  byId("fence").textContent = note;
  byId("lost").hidden = true;
  end = onPress;
}

/** @param {Player} [player] The peer that acts for the user from now on, if the tab has one. */
export function setTaker(player) {
  button.disabled = !player;
  if (player === taker) return;
  if (end) show("Take the lock", "");
  taker = player;
}

/**
 * Stays inside until the user releases the lock, or it is lost.
 * @param {Grant} grant
 */
async function hold({ fence, signal }) {
  const released = new Promise((resolve) => {
    show("Release it", `Your fence is ${fence}.`, () => resolve(undefined));
  });
  try {
    await unlessAborted(released, signal);
    show("Take the lock", "");
  } catch {
    show("Take the lock", "");
    if (signal.reason?.code === "lost") showLoss(fence, signal.reason);
  }
}

/**
 * @param {string} fence
 * @param {Error} reason
 */
function showLoss(fence, reason) {
  const cause = reason.message.replace(/^[^:]*: /, "");
  byId("lost-cause").textContent = `That is because ${cause}. Another peer may be inside now, with a fence above your ${fence}.`;
  byId("lost").hidden = false;
}

function stopWaiting() {
  taker?.withdraw();
  show("Take the lock", "You have left the queue.");
}

button.addEventListener("click", () => {
  if (end) {
    end();
    return;
  }
  show("Stop waiting", "You are waiting for your turn.", stopWaiting);
  taker?.wake(hold);
});
