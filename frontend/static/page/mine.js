// The card “Your side”.

import { Problem } from "./alert.js";
import { byId, check, checked, onDrop } from "./dom.js";
import { FileInput } from "./fileinput.js";
import { count } from "./format.js";
import { inBackground, showProgress } from "./task.js";

/** @import { Side } from "./fileinput.js" */

const sizes = [100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5, 1e6];
// Finer at the ends, where the methods differ most.
const percents = [0, 0.1, 1, 5, 10, 25, 50, 75, 90, 95, 98, 99, 99.9, 99.99, 100];

const input = new FileInput("", { onTake: () => check("source", "file") });

export const isGenerated = () => checked("source") === "generate";
export const isFolder = () => checked("source") === "file" && input.isFolder;
export const keyHeadings = () => (checked("source") === "file" ? input.keyHeadings : []);

/** @param {string[]} columns The names of the other side's key. */
export const expectKey = (columns) => input.expectKey(columns);

/** @param {number} sampleSize How many keys the other side has if it is a sample, or else 0. */
function wanted(sampleSize) {
  const keys = sizes[byId("size", HTMLInputElement).valueAsNumber] ?? 0;
  const percent = percents[byId("overlap", HTMLInputElement).valueAsNumber] ?? 0;
  return { keys, percent, common: Math.round((Math.min(keys, sampleSize) * percent) / 100) };
}

/** @param {number} sampleSize */
export function showMine(sampleSize) {
  for (const panel of byId("mine").querySelectorAll("[data-source]")) {
    panel.toggleAttribute("hidden", panel.getAttribute("data-source") !== checked("source"));
  }
  const { keys, percent, common } = wanted(sampleSize);
  for (const [id, text] of Object.entries({ size: count(keys), overlap: sampleSize ? `${percent}%` : "none" })) {
    byId(`${id}-value`).textContent = text;
    byId(id).setAttribute("aria-valuetext", text);
  }
  byId("overlap", HTMLInputElement).disabled = !sampleSize;
  byId("generate-note").textContent = sampleSize
    ? `That is ${count(common)} keys: ${percent}% of the smaller side.`
    : "Generated keys overlap only with a sample.";
}

/** @param {DataTransfer} dropped */
export const takeDropped = (dropped) => input.takeDropped(dropped);
onDrop(document.body, takeDropped);

// A text box takes seconds to lay out a long list.
byId("text").addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (text.length < 100_000) return;
  event.preventDefault();
  const { value, selectionStart, selectionEnd } = byId("text", HTMLTextAreaElement);
  input.takeFile(new File([value.slice(0, selectionStart), text, value.slice(selectionEnd)], "pasted.txt"));
});

/**
 * Makes keys, of which some are a sample's first.
 * @param {{keys: number, common: number}} counts
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<Side>}
 */
export async function generate(counts, name, signal) {
  showProgress("Generating keys");
  const keys = await inBackground("generate", counts, signal);
  return { keys, name, key: `${count(counts.keys)} ids`, options: {}, isGenerated: true };
}

/**
 * @param {number} sampleSize
 * @param {AbortSignal} signal
 * @returns {Promise<Side>}
 */
export async function mySide(sampleSize, signal) {
  if (isGenerated()) return generate(wanted(sampleSize), "Generated keys", signal);
  if (checked("source") === "file") return input.side();
  const text = byId("text", HTMLTextAreaElement);
  if (!text.value.trim()) throw new Problem("There are no keys yet.", "Paste some, one a line.", text);
  return { keys: new Blob([text.value]), name: "Pasted text", key: "whole lines", options: {} };
}
