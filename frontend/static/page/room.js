// The guest's side of a room, which the page's address names as #room=ID.

import { watchRoom } from "../peer/watch.js";
import { describeRoom, intersect } from "../setmeet.js";
import { Problem, showError } from "./alert.js";
import { announceInput, byId, check } from "./dom.js";
import { blame, optionsFor } from "./fileinput.js";
import { timeOfDay } from "./format.js";
import { describeRules } from "./matching.js";
import { expectKey } from "./mine.js";
import { taskEnded } from "./task.js";

/** @import { Message, Room } from "../setmeet.js" */
/** @import { Partner } from "./theirs.js" */

const idInAddress = () => new URLSearchParams(location.hash.slice(1)).get("room");

const id = idInAddress();
const url = new URL(`v1/rooms/${encodeURIComponent(id ?? "")}`, location.href);
/** @type {Room | undefined} */
let room;
const closed = new AbortController();

export const isInvited = id !== null;
export const hostSharesKeys = () => Boolean(room?.shares_keys);

// A link that is pasted over this page's address does not load it again.
addEventListener("hashchange", () => {
  if (idInAddress() !== id) location.reload();
});

/** Turns the page into the guest's, and shows the host's terms. */
export async function enterRoom() {
  byId("places").hidden = true;
  byId("theirs-title").textContent = "Your host";
  // These methods send the guest's keys, or leave the host with no proof.
  for (const option of document.querySelectorAll("[data-not-in-rooms]")) option.remove();
  check("place", "room");
  try {
    if (!/^[A-Z2-7]{34}$/.test(id ?? "")) throw damagedLink();
    room = await describeRoom(url, { signal: AbortSignal.timeout(30_000) });
  } catch (error) {
    byId("room-state").textContent = "Your host cannot be reached just now.";
    showError(explainRefusal(error));
    return;
  }
  const kind = room.key_rules.startsWith("files") ? "a folder" : room.key_columns?.length ? "a table" : "a list of keys";
  byId("room-state").textContent = `Your host has ${kind}, and waits until ${timeOfDay(new Date(room.expires))}.`;
  byId("room-rules").textContent = describeRules(room.key_rules, room.key_columns ?? []);
  byId("fetch-theirs-field").hidden = !room.shares_keys;
  expectKey(room.key_columns ?? []);
  // Only the form's wording follows from this, so a comparison that has begun goes on.
  announceInput(byId("form"));
  watchHost();
}

/** Tells a guest who is still choosing a file that the host has left. A comparison finds that out by itself. */
async function watchHost() {
  const { signal } = closed;
  const refusal = await watchRoom(url.href, signal);
  // The guest that the room has taken may be this one.
  await taskEnded();
  if (refusal && !signal.aborted) showError(explainRefusal(refusal));
}

/** Takes away the form, which has no use once the room has closed. */
function leaveRoom() {
  closed.abort();
  byId("form").hidden = true;
  byId("room-over").hidden = false;
}

function damagedLink() {
  leaveRoom();
  return new Problem("This link is damaged.", "Copy all of it, and nothing after it.");
}

/**
 * Puts an error that ends the room in a guest's terms. Any other stays as it is.
 * @param {unknown} error
 */
function explainRefusal(error) {
  const { status, problem } = /** @type {import("../setmeet.js").SetmeetError} */ (error);
  if (status === 404 || status === 409 || /^(peer-left|room-)/.test(problem?.code ?? "")) leaveRoom();
  if (status === 404) return new Problem("This link no longer works.", "It has been used or has expired, or your host has left.");
  if (status === 409) return new Problem("This link already has its guest.", "If that was not you, tell your host.");
  return error;
}

/**
 * Returns the person who sent the link.
 * @returns {Partner}
 */
export function waitingHost() {
  return {
    name: "Your host",
    // The form goes with the room, so only the result can show that the two keys differed.
    detail: room?.key_columns?.length ? `by ${room.key_columns.join(", then ")}` : "who sent you the link",
    maySendKeys: () => false,
    async meet(mine, options) {
      const onlyTheirs = byId("fetch-theirs", HTMLInputElement).checked;
      /** @param {Message} message */
      function onMessage(message) {
        // From here on the link is used up, however the session ends.
        closed.abort();
        options.onMessage?.(message);
      }
      try {
        const keys = /** @type {Blob} */ (mine.keys);
        return { mine: await intersect(keys, url, { ...optionsFor(mine, options), onlyTheirs, onMessage }) };
      } catch (error) {
        throw blame(explainRefusal(error), mine);
      } finally {
        if (closed.signal.aborted) leaveRoom();
      }
    },
  };
}
