// The list of runs.

import { respond } from "../../peer/server.js";
import { byId, make } from "../dom.js";
import { count } from "../format.js";
import { dateOf, hold, isActive, onPress, publishedID, runPath, statusOf, token } from "./calls.js";

/** @import { Run, RunRequest, Workload } from "./calls.js" */

/**
 * A run's place in the list.
 * @typedef {object} Row
 * @property {Run} run
 * @property {HTMLElement} item
 * @property {HTMLInputElement} tick
 * @property {HTMLElement} deleteButton
 * @property {(run: Run) => void} update
 */

/**
 * What a row's buttons ask of the page.
 * @typedef {object} Actions
 * @property {(id: string) => void} openReport
 * @property {() => Promise<void>} refresh
 */

const list = byId("runs");
const dates = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
/** @type {Map<string, Row>} */
const rows = new Map();

/** @param {Workload} workload */
function describeWorkload(workload) {
  if (typeof workload === "string") return workload;
  const { sets, mine = 0, theirs = 0, common = 0 } = workload;
  if (sets) return sets.join(" and ");
  return `${count(mine)} and ${count(theirs)} keys, ${count(common)} in common`;
}

/** @param {RunRequest} request */
function describeWorkloads({ kind, suite, workloads = [], links = [] }) {
  const names = workloads.map(describeWorkload).join(", ") || `the ${suite ?? "quick"} suite`;
  if (kind === "lock") return `the lock: ${names}`;
  return links.length > 0 ? `${names}, on ${links.join(", ")}` : names;
}

/** @param {Run} run */
export const nameOf = (run) => run.label || `Run of ${dates.format(dateOf(run))}`;

/** @param {Run} run */
export const describeState = (run) => [run.status, run.error ?? run.doing].filter(Boolean).join(": ");

/**
 * Returns the lines that tell a run from the others.
 * @param {Run} run
 */
function describe(run) {
  const { branch, commit, testbed } = run.request;
  const workloads = describeWorkloads(run.request);
  const workloadLine = make("p", run.label ? "workloads note" : "workloads", workloads);
  workloadLine.title = workloads;
  const date = Object.assign(document.createElement("time"), { dateTime: dateOf(run).toISOString() });
  date.textContent = dates.format(dateOf(run));
  const tags = [branch, commit?.replace(/^([0-9a-f]{7})[0-9a-f]+/, "$1"), testbed].filter(Boolean);
  return [run.label ?? "", workloadLine, make("p", "note", date, ...tags.map((tag) => ` · ${tag}`))];
}

/**
 * Sends a request that changes a run. It is no failure if the run has ended or gone meanwhile.
 * @param {string} method
 * @param {string} url
 */
async function change(method, url) {
  try {
    await respond(url, token(), { method });
  } catch (error) {
    if (statusOf(error) !== 404 && statusOf(error) !== 409) throw error;
  }
}

/**
 * @param {Run} run
 * @param {Actions} actions
 * @returns {Row}
 */
function makeRow(run, { openReport, refresh }) {
  const name = nameOf(run);
  const tick = Object.assign(document.createElement("input"), { type: "checkbox", value: run.id, ariaLabel: `Compare ${name}` });
  const state = make("p", "note");
  const bar = Object.assign(document.createElement("progress"), { max: 1, ariaLabel: `Progress of ${name}` });

  const reportButton = Object.assign(make("button", "", "Report"), { ariaLabel: `Report of ${name}` });
  reportButton.addEventListener("click", () => openReport(run.id));
  const cancelButton = Object.assign(make("button", "", "Cancel"), { ariaLabel: `Cancel ${name}` });
  onPress(cancelButton, () => change("POST", `${runPath(run.id)}/cancel`).then(refresh));
  const deleteButton = Object.assign(make("button", "delete", "Delete"), { ariaLabel: `Delete ${name}` });
  onPress(deleteButton, () => change("DELETE", runPath(run.id)).then(refresh));

  /** @param {Run} now */
  function update(now) {
    state.textContent = describeState(now);
    state.classList.toggle("failed", now.status === "failed");
    bar.value = now.progress;
    bar.hidden = now.status !== "running";
    tick.disabled = now.status !== "done";
    reportButton.hidden = now.status !== "done";
    cancelButton.hidden = !isActive(now);
    deleteButton.hidden = isActive(now) || now.id === publishedID;
  }

  const about = make("div", "about", ...describe(run), state, bar);
  const buttons = make("div", "buttons", reportButton, cancelButton, deleteButton);
  return { run, item: make("li", "", tick, about, buttons), tick, deleteButton, update };
}

/**
 * Changes the rows in place, so that the keyboard's focus stays where it is.
 * @param {Run[]} runs The newest comes first.
 * @param {Actions} actions
 */
export function showRuns(runs, actions) {
  const places = new Map([...rows.values()].map((row) => [row, row.item.offsetTop]));
  const listed = new Set(runs.map((run) => run.id));
  for (const [id, row] of rows) {
    if (listed.has(id)) continue;
    row.item.remove();
    rows.delete(id);
  }
  /** @type {Element | null} */
  let below = null;
  for (const run of runs.toReversed()) {
    const row = rows.get(run.id) ?? makeRow(run, actions);
    if (!rows.has(run.id)) list.insertBefore(row.item, below);
    rows.set(run.id, row);
    row.update(run);
    below = row.item;
  }
  // A row that is new or has moved may now be under a pointer that was aimed at another run.
  for (const row of rows.values()) {
    const hasMoved = Math.abs((places.get(row) ?? Infinity) - row.item.offsetTop) > row.deleteButton.offsetHeight;
    if (hasMoved && places.size > 0) hold(row.deleteButton);
  }
  updateCompareButton();
}

/** @param {string[]} ids Those of the runs whose report or comparison is on show. */
export function markRuns(ids) {
  for (const [id, { item }] of rows) item.ariaCurrent = ids.includes(id) ? "true" : null;
}

/** Returns the ids of the ticked runs, in the order in which they were measured. */
export function tickedIDs() {
  const ticked = [...rows.values()].filter(({ tick }) => tick.checked).map(({ run }) => run);
  ticked.sort((a, b) => Number(dateOf(a)) - Number(dateOf(b)) || Date.parse(a.created) - Date.parse(b.created));
  return ticked.map((run) => run.id);
}

function updateCompareButton() {
  byId("compare", HTMLButtonElement).disabled = tickedIDs().length !== 2;
}

list.addEventListener("change", updateCompareButton);
