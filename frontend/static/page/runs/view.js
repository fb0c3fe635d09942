// The lower part of the page. What it shows follows from the address alone, so that Back
// works and an address can be shared:
//
//   #report=ID
//   #compare=ID&before=ID
//   #history&branch=NAME&testbed=NAME

import { clearError, showError } from "../alert.js";
import { byId, save } from "../dom.js";
import { attempt, fetchDocument, fetchStatus, isActive, publishedID, runPath, statusOf, token } from "./calls.js";
import { showInFrame } from "./frame.js";
import { markRuns, nameOf } from "./list.js";

/** @import { Run } from "./calls.js" */

/**
 * @typedef {object} View
 * @property {"Report" | "Comparison" | "History"} title
 * @property {string[]} ids Those of the runs that must be done for it.
 * @property {string} path Its route.
 * @property {Record<string, string>} query
 * @property {string[]} formats
 */

const status = byId("status");
const filters = { branch: byId("history-branch", HTMLSelectElement), testbed: byId("history-testbed", HTMLSelectElement) };

/** @type {Run[]} */
let listed = [];
/** All that the content of the frame depends on. Nothing is fetched again until that changes. */
let shownKey = "";
/** The address for which a failure has been shown, or else empty. */
let failedAddress = "";
/** This counts the changes of what is to be shown, so that a late answer for an earlier one is dropped. */
let turn = 0;
/** Whether the user waits to see the view, which is then scrolled to. */
let isAwaited = location.hash !== "";

/** @returns {View} */
function currentView() {
  const address = new URLSearchParams(location.hash.slice(1));
  if (address.has("history")) {
    const query = { branch: address.get("branch") ?? "", testbed: address.get("testbed") ?? "" };
    return { title: "History", ids: [], path: "v1/history", query, formats: ["html", "json"] };
  }
  const after = address.get("compare");
  const before = address.get("before");
  if (after && before) {
    const path = `${runPath(after)}/compare/${encodeURIComponent(before)}`;
    return { title: "Comparison", ids: [before, after], path, query: {}, formats: ["html", "md", "json"] };
  }
  const id = address.get("report") || publishedID;
  return { title: "Report", ids: [id], path: `${runPath(id)}/report`, query: {}, formats: ["html", "md", "csv", "json"] };
}

/**
 * @param {View} view
 * @param {string} format
 */
const urlOf = (view, format) => `${view.path}?${new URLSearchParams({ ...view.query, format })}`;

/**
 * Goes to an address, and scrolls to what it shows.
 * @param {string} hash
 */
export function open(hash) {
  if (hash === location.hash) {
    scrollToView();
    restart(true);
  } else {
    location.hash = hash;
  }
}

/**
 * Goes to an address, and leaves the page where it is.
 * @param {string} hash
 */
export function openInPlace(hash) {
  history.pushState(null, "", hash);
  restart(false);
}

function scrollToView() {
  byId("view").scrollIntoView({ block: "start" });
  byId("view-title").focus({ preventScroll: true });
}

/** @param {boolean} scroll */
function restart(scroll) {
  turn++;
  shownKey = "";
  failedAddress = "";
  isAwaited = scroll;
  clearError();
  showMessage("Loading…");
  updateView(listed);
}

/**
 * Takes any document away, so that none is left standing for another.
 * @param {string} message
 */
function showMessage(message) {
  showInFrame();
  byId("downloads").hidden = true;
  status.textContent = message;
}

/**
 * Returns a run that the list may not reach back to, or undefined if it is gone.
 * @param {string} id
 * @returns {Promise<Run | undefined>}
 */
async function findRun(id) {
  try {
    return listed.find((run) => run.id === id) ?? (await fetchStatus(runPath(id)));
  } catch (error) {
    if (statusOf(error) === 404) return undefined;
    throw error;
  }
}

/**
 * Says why a run has no report. The result is empty if it has one.
 * @param {Run | undefined} run
 */
function whyNoReport(run) {
  if (!run) return "That run is not on the server. It may have been deleted.";
  if (isActive(run)) return `“${nameOf(run)}” is ${run.status}. Its report will appear here.`;
  if (run.status === "failed") return `“${nameOf(run)}” has failed: ${run.error}`;
  return run.status === "done" ? "" : `“${nameOf(run)}” was cancelled.`;
}

/**
 * Offers the branches and testbeds of the listed runs.
 * @param {View} view
 */
function showFilters(view) {
  byId("filters").hidden = view.title !== "History";
  for (const tag of /** @type {const} */ (["branch", "testbed"])) {
    const chosen = view.query[tag] ?? "";
    const names = new Set(["", chosen, ...listed.map((run) => run.request[tag] ?? "")]);
    const options = [...names].sort().map((name) => new Option(name || `Any ${tag}`, name, false, name === chosen));
    filters[tag].replaceChildren(...options);
  }
}

/**
 * @param {View} view
 * @param {Blob} page
 */
function showDocument(view, page) {
  status.textContent = "";
  showInFrame(page);
  byId("downloads").hidden = false;
  for (const button of byId("downloads").querySelectorAll("button")) button.hidden = !view.formats.includes(button.value);
}

/**
 * Brings the view in line with the address and the runs.
 * @param {Run[]} runs
 */
export async function updateView(runs) {
  listed = runs;
  const view = currentView();
  const place = `${location.hash} ${token()}`;
  let myTurn = turn;
  byId("view-title").textContent = view.title;
  markRuns(view.ids);
  try {
    const needed = await Promise.all(view.ids.map(findRun));
    const obstacle = needed.map(whyNoReport).find(Boolean);
    const inHistory = view.title === "History" ? runs.filter((run) => run.status === "done").map((run) => run.id) : [];
    const key = JSON.stringify([place, obstacle, inHistory]);
    if (myTurn !== turn || key === shownKey) return;
    myTurn = ++turn;
    shownKey = key;
    showFilters(view);
    if (obstacle) {
      showMessage(obstacle);
    } else {
      const page = await fetchDocument(urlOf(view, "html"));
      if (myTurn !== turn) return;
      showDocument(view, page);
    }
    if (failedAddress) clearError();
    failedAddress = "";
    if (isAwaited) scrollToView();
    isAwaited = false;
  } catch (error) {
    if (myTurn === turn) showFailure(error);
  }
}

/**
 * @param {unknown} error
 */
function showFailure(error) {
  // Two runs that cannot be compared stay so. Any other failure may pass, and is tried again with the next list.
  if (statusOf(error) !== 409) shownKey = "";
  showMessage("There is nothing to show.");
  if (failedAddress !== location.href) showError(error);
  failedAddress = location.href;
}

addEventListener("hashchange", () => restart(location.hash !== ""));
byId("filters").addEventListener("change", () => {
  const chosen = Object.entries(filters).filter(([, select]) => select.value);
  const query = chosen.map(([tag, select]) => `&${tag}=${encodeURIComponent(select.value)}`);
  openInPlace(`#history${query.join("")}`);
});
byId("downloads").addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  const view = currentView();
  const name = [view.title.toLowerCase(), ...view.ids].join("-");
  attempt(async () => save(await fetchDocument(urlOf(view, target.value)), `${name}.${target.value}`));
});
