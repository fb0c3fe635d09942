// The demo page: its form, and what starts and ends a comparison.

import { showError } from "./alert.js";
import { compare, hideResult } from "./compare.js";
import { requireConsent, showConsent } from "./consent.js";
import { byId, check } from "./dom.js";
import { chosenMethod } from "./methods.js";
import { isGenerated, mySide, showMine } from "./mine.js";
import { enterRoom, isInvited } from "./room.js";
import { chosenSet, loadSets } from "./sets.js";
import { interrupt, perform, writesDone } from "./task.js";
import { chosenPartner, doWithoutServer, isWithPerson, place, sampleSize, showTheirs } from "./theirs.js";

function showForm() {
  // Another person has no sample for generated keys to overlap with.
  if (isWithPerson() && isGenerated()) check("source", "file");
  showMine(sampleSize());
  showTheirs();
  byId("run").textContent = place() === "person" ? "Get a link" : "Find what they share";
  byId("method-note").textContent = chosenMethod().note;
  showConsent();
}

byId("form").addEventListener("input", (event) => {
  const control = /** @type {HTMLElement} */ (event.target);
  // The list of sets may arrive while another kind of side is chosen.
  const isOfASide =
    control.closest("#mine, #theirs") && !control.closest("[data-keeps-result], [data-place][hidden], form[hidden]");
  if (isOfASide) {
    const what = byId("invitation").hidden ? "The comparison was stopped" : "Your link no longer works";
    interrupt(`${what}, because a side has changed.`);
    hideResult();
  }
  showForm();
});

/** @param {AbortSignal} signal */
async function run(signal) {
  hideResult();
  const method = chosenMethod();
  const partner = await chosenPartner(signal);
  const mine = await mySide(sampleSize(), signal);
  // Only now is the preview sure to show the file as it will be read.
  requireConsent();
  await compare(mine, partner, method, signal);
}

byId("form").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (!(await writesDone())) return;
  // The arrival of the list would count as a change of the set, and stop the run.
  if (place() === "server" && !chosenSet()) await findServer();
  if (place() !== "server" || chosenSet()) perform(run);
});

/** Lists the server's sets. Where the page is only a set of static files, it does without. */
async function findServer() {
  try {
    await loadSets();
  } catch (error) {
    // A static host answers with 404, or with a page of its own.
    const { status } = /** @type {{status?: number}} */ (error);
    if (status === 404 || status === 200) doWithoutServer();
    else showError(error);
  }
}

showForm();
if (document.body.hasAttribute("data-static")) doWithoutServer();
else if (isInvited) enterRoom();
else findServer();
