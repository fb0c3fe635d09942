// The page of benchmarks. It keeps the list of runs fresh, and joins the form, the list and the view.

import { showError } from "./alert.js";
import { byId } from "./dom.js";
import { attempt, fetchStatus, isActive, onPress, statusOf } from "./runs/calls.js";
import { importRun, loadChoices, loadSets, startRun } from "./runs/form.js";
import { showRuns, tickedIDs } from "./runs/list.js";
import { open, openInPlace, updateView } from "./runs/view.js";

/** @import { Run } from "./runs/calls.js" */

/** How often the list is fetched while a run is active, and at other times, in milliseconds. */
const activeInterval = 500;
const idleInterval = 2000;
/** How many runs the list has at first, and how many it grows by. */
const pageSize = 50;

const picker = byId("import-file", HTMLInputElement);
let limit = pageSize;
let pollTimer = 0;
/** This counts the requests for the list, so that a late answer cannot replace a newer one. */
let turn = 0;

/** @param {string} id */
const openReport = (id) => open(`#report=${id}`);

/** Fetches the list of runs. Whatever comes of that, it is fetched again soon. */
async function refresh() {
  const myTurn = ++turn;
  clearTimeout(pollTimer);
  let interval = idleInterval;
  try {
    /** @type {[{runs: Run[]}, void]} */
    const [{ runs }] = await Promise.all([fetchStatus(`v1/runs?limit=${limit}`), loadChoices()]);
    if (myTurn !== turn) return;
    byId("list-trouble").textContent = "";
    byId("more").hidden = runs.length <= limit;
    showRuns(runs, { openReport, refresh });
    updateView(runs);
    if (runs.some(isActive)) interval = activeInterval;
  } catch (error) {
    if (myTurn === turn) showTrouble(error);
    throw error;
  } finally {
    if (myTurn === turn) pollTimer = setTimeout(poll, interval);
  }
}

/** @param {unknown} error */
function showTrouble(error) {
  const needsToken = statusOf(error) === 401;
  byId("list-trouble").textContent = needsToken
    ? "The list needs a token that the server accepts."
    : "The list cannot be fetched, and may be out of date. Trying again…";
}

/** Refreshes a page that is in sight. A failure shows in the list alone, since the user has asked for nothing. */
async function poll() {
  if (!document.hidden) await refresh().catch(() => {});
}

const useToken = () => attempt(() => refresh().then(loadSets));

onPress(byId("start"), async () => {
  const run = await startRun();
  openInPlace(`#report=${run.id}`);
  await poll();
});
byId("import").addEventListener("click", () => picker.click());
picker.addEventListener("change", () => {
  const file = picker.files?.[0];
  picker.value = ""; // Otherwise the same file could not be chosen again.
  if (!file) return;
  attempt(async () => {
    const run = await importRun(file);
    await poll();
    openReport(run.id);
  });
});
byId("token").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // Otherwise the key would submit the form, and start a run.
  useToken();
});
byId("use-token").addEventListener("click", useToken);
byId("history").addEventListener("click", () => open("#history"));
byId("compare").addEventListener("click", () => {
  const [before, after] = tickedIDs();
  open(`#compare=${after}&before=${before}`);
});
byId("more").addEventListener("click", () => {
  limit += pageSize;
  attempt(refresh);
});
document.addEventListener("visibilitychange", poll);

refresh().catch((error) => {
  if (statusOf(error) === 401) showError(error); // This opens the field for the token.
});
