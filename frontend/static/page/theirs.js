// The card “The other side”, and how a session reaches each kind of side.

import { intersect, serve } from "../setmeet.js";
import { Problem } from "./alert.js";
import { announceInput, byId, check, checked, onDrop } from "./dom.js";
import { blame, FileInput, optionsFor } from "./fileinput.js";
import { guestToCome, sharesMyKeys } from "./invitation.js";
import { Matching } from "./matching.js";
import { generate, isFolder, isGenerated, takeDropped } from "./mine.js";
import { hostSharesKeys, waitingHost } from "./room.js";
import { chosenSet, setURL, token } from "./sets.js";
import { uploadInput } from "./upload.js";

/** @import { Options, Result } from "../setmeet.js" */
/** @import { Side } from "./fileinput.js" */

/** @typedef {{mine: Result<any>, theirs?: Result<any>}} Results The other side's is known only if it is in this tab. */

/**
 * @typedef {object} Partner The other side of a session.
 * @property {string} name
 * @property {string} detail
 * @property {Side} [side] Its keys, if they are in this tab.
 * @property {number} [keyBytes] What its keys would take to send, if it says so.
 * @property {(mine: Side) => boolean} maySendKeys Whether sending all keys gives nothing away.
 * @property {(mine: Side, options: Options) => Promise<Results>} meet Holds one session.
 */

const second = byId("second", HTMLSelectElement);
const matching = new Matching("");
const secondInput = new FileInput("second-", {
  onTake() {
    second.value = "file";
  },
});

/** With "person" the user is a room's host, and with "room" its guest. */
export const place = () => /** @type {"server" | "person" | "room" | "tab"} */ (checked("place"));

export const isWithPerson = () => place() === "person" || place() === "room";

/** Returns how many keys the other side has if it is a sample, or else 0. */
export function sampleSize() {
  if (place() === "tab") return Number(second.value) || 0;
  const set = chosenSet();
  return place() === "server" && set?.sample ? set.count : 0;
}

export function showTheirs() {
  for (const panel of document.querySelectorAll("[data-place]")) {
    panel.toggleAttribute("hidden", !panel.getAttribute("data-place")?.includes(place()));
  }
  secondInput.panel.hidden = second.value !== "file";
  byId("choose-second").hidden = second.value === "file";
  matching.showFor(place() === "person" ? isFolder() : second.value === "file" && secondInput.isFolder);
  byId("learns-keys").textContent = whichKeysLeave();
}

function whichKeysLeave() {
  if (place() === "person" && sharesMyKeys()) return "Your guest can fetch all your keys, and the server sees what they fetch.";
  if (hostSharesKeys()) return "None of your keys leaves this tab. Your host lets you fetch theirs.";
  return "No key leaves either side.";
}

/** Leaves only what works on a host of static files. */
export function doWithoutServer() {
  for (const element of document.querySelectorAll("[data-needs-server]")) element.toggleAttribute("hidden", true);
  check("place", "tab");
}

byId("choose-second").addEventListener("click", () => {
  second.value = "file";
  announceInput(second);
  if (isGenerated()) check("source", "file");
  byId("second-file").focus();
});

// A drop only picks the file: uploading takes a press of the button.
onDrop(byId("theirs"), (dropped) => {
  if (isWithPerson()) takeDropped(dropped);
  else (place() === "tab" ? secondInput : uploadInput).takeDropped(dropped);
});

/** @returns {Partner} */
function storedSet() {
  const set = chosenSet();
  if (!set) throw new Problem("The server has no set for you.", "Upload one, or enter a token.");
  return {
    name: set.name,
    detail: "a set on the server",
    keyBytes: set.key_bytes,
    maySendKeys: (mine) => Boolean(mine.isGenerated && set.sample),
    async meet(mine, options) {
      const keys = /** @type {Blob} */ (mine.keys);
      try {
        return { mine: await intersect(keys, setURL(set.name), { ...optionsFor(mine, options), token: token() }) };
      } catch (error) {
        throw blame(error, mine);
      }
    },
  };
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Partner>}
 */
async function sideInThisTab(signal) {
  const size = sampleSize();
  const side = size ? await generate({ keys: size, common: size }, "A sample", signal) : await secondInput.side();
  const rules = matching.options();
  return {
    name: side.name,
    detail: side.key,
    side,
    maySendKeys: () => true,
    async meet(mine, options) {
      const { port1, port2 } = new MessageChannel();
      // A Worker that is busy shows no sign of life, and cannot go missing as a server can.
      const serving = { signal: options.signal, timeout: 0, shareKeys: true };
      const [asked, served] = await Promise.allSettled([
        intersect(/** @type {Blob} */ (mine.keys), port1, optionsFor(mine, { ...options, timeout: 0 })),
        serve(/** @type {Blob} */ (side.keys), port2, optionsFor(side, serving, rules)),
      ]);
      // A side that has only seen the other leave does not know the cause.
      if (asked.status === "rejected" && asked.reason.problem?.code !== "peer-left") throw blame(asked.reason, mine);
      if (served.status === "rejected") throw blame(served.reason, side);
      if (asked.status === "rejected") throw asked.reason;
      return { mine: asked.value, theirs: served.value };
    },
  };
}

/** @param {AbortSignal} signal */
export function chosenPartner(signal) {
  switch (place()) {
    case "tab":
      return sideInThisTab(signal);
    case "person":
      return guestToCome(matching.options(), token());
    case "room":
      return waitingHost();
    default:
      return storedSet();
  }
}
