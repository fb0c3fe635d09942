// The page of benchmarks. It starts runs, lists them, and shows their reports.

import { request, respond } from "../peer/server.js";
import { clearError, showError } from "./alert.js";
import { byId, make, save } from "./dom.js";

/**
 * A run, as the server lists it.
 * @typedef {object} Run
 * @property {string} id
 * @property {string} status It is queued, running, done, failed or cancelled.
 * @property {number} progress From 0 to 1.
 * @property {string} [doing]
 * @property {string} [error]
 * @property {string} [label]
 * @property {string} created
 */

/**
 * A run's place in the list.
 * @typedef {object} Row
 * @property {HTMLElement} item
 * @property {(run: Run) => void} update
 */

/** This run comes with the server, and cannot be deleted. */
const publishedID = "published";
/** How often the list is fetched while a run is active, in milliseconds. */
const refreshInterval = 500;

const frame = byId("report", HTMLIFrameElement);
const what = byId("what", HTMLSelectElement);

/** @type {Map<string, Row>} */
const rows = new Map();
/** The id of the run whose report is shown. */
let shownID = "";
/** The id of the run whose report is to be shown once it is done. */
let awaitedID = publishedID;
let refreshTimer = 0;

const token = () => byId("token", HTMLInputElement).value.trim();

/** @param {Run} run */
const isActive = (run) => run.status === "queued" || run.status === "running";

/**
 * Carries out what the user has asked for, and shows any failure.
 * @param {() => Promise<unknown>} action
 */
const attempt = (action) => action().then(clearError, showError);

/**
 * Fetches a document for the frame, which could not send the token itself.
 * @param {string} url
 */
async function showInFrame(url) {
  const response = await respond(url, token());
  const page = await response.blob();
  URL.revokeObjectURL(frame.src);
  frame.src = URL.createObjectURL(page);
  frame.hidden = false;
}

/** @param {string} id */
async function showReport(id) {
  await showInFrame(`v1/runs/${id}/report`);
  shownID = id;
  byId("downloads").hidden = false;
}

async function showComparison() {
  const [later, earlier] = tickedIDs();
  await showInFrame(`v1/runs/${later}/compare/${earlier}`);
  byId("downloads").hidden = true;
}

/** @param {string} format */
async function downloadReport(format) {
  const response = await respond(`v1/runs/${shownID}/report?format=${format}`, token());
  save(await response.blob(), `run-${shownID}.${format}`);
}

/** Returns the ids of the ticked runs, the newest first. */
function tickedIDs() {
  return [...byId("runs").querySelectorAll("input:checked")].map((tick) => tick.getAttribute("value"));
}

function updateCompareButton() {
  byId("compare", HTMLButtonElement).disabled = tickedIDs().length !== 2;
}

/**
 * @param {Run} run
 * @returns {Row}
 */
function makeRow({ id, label, created }) {
  const name = label || `Run of ${new Date(created).toLocaleString()}`;

  const tick = document.createElement("input");
  tick.type = "checkbox";
  tick.value = id;
  tick.ariaLabel = `Compare ${name}`;

  const note = make("p", "note");
  const bar = document.createElement("progress");
  bar.max = 1;
  bar.ariaLabel = `Progress of ${name}`;

  const reportButton = make("button", "", "Report");
  reportButton.ariaLabel = `Report of ${name}`;
  reportButton.addEventListener("click", () =>
    attempt(async () => {
      await showReport(id);
      frame.scrollIntoView({ block: "nearest" });
    }),
  );

  // One request both cancels an active run and deletes one that has ended.
  const endButton = make("button", "");
  endButton.hidden = id === publishedID;
  endButton.addEventListener("click", () =>
    attempt(async () => {
      await respond(`v1/runs/${id}`, token(), { method: "DELETE" });
      await refresh();
    }),
  );

  /** @param {Run} run */
  function update(run) {
    note.textContent = [run.status, run.error ?? run.doing].filter(Boolean).join(": ");
    bar.value = run.progress;
    bar.hidden = run.status !== "running";
    tick.disabled = run.status !== "done";
    reportButton.hidden = run.status !== "done";
    endButton.textContent = isActive(run) ? "Cancel" : "Delete";
    endButton.ariaLabel = `${endButton.textContent} ${name}`;
  }

  const item = make("li", "", tick, make("div", "about", name, note, bar), reportButton, endButton);
  return { item, update };
}

/**
 * Changes the rows in place, so that the keyboard's focus stays where it is.
 * @param {Run[]} runs The newest comes first.
 */
function showRuns(runs) {
  for (const [id, row] of rows) {
    if (runs.some((run) => run.id === id)) continue;
    row.item.remove();
    rows.delete(id);
  }
  for (const run of runs.toReversed()) {
    let row = rows.get(run.id);
    if (!row) {
      row = makeRow(run);
      rows.set(run.id, row);
      byId("runs").prepend(row.item);
    }
    row.update(run);
  }
  updateCompareButton();
}

/** Fetches the list of runs, and goes on doing so for as long as one is active. */
async function refresh() {
  /** @type {{runs: Run[]}} */
  const { runs } = await request("v1/runs", token());
  showRuns(runs);

  clearTimeout(refreshTimer);
  if (runs.some(isActive)) {
    refreshTimer = setTimeout(() => refresh().catch(showError), refreshInterval);
  }

  const awaited = runs.find((run) => run.id === awaitedID);
  if (awaited?.status === "done") {
    awaitedID = "";
    await showReport(awaited.id);
    byId("status").textContent = "The report is below.";
  }
}

/** Returns the part of a run's request that says what to measure. */
function whatToMeasure() {
  switch (what.value) {
    case "sizes": {
      const inputs = [...byId("sizes").querySelectorAll("input")];
      const workload = Object.fromEntries(inputs.map((input) => [input.name, input.valueAsNumber || 0]));
      return { workloads: [workload] };
    }
    case "lock":
      return { kind: "lock" };
    default:
      return { suite: what.value };
  }
}

async function startRun() {
  const body = JSON.stringify({ label: byId("label", HTMLInputElement).value, ...whatToMeasure() });
  const run = await request("v1/runs", token(), { method: "POST", body });
  awaitedID = run.id;
  await refresh();
}

what.addEventListener("input", () => {
  byId("sizes").hidden = what.value !== "sizes";
});
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  attempt(startRun);
});
byId("token").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // Otherwise the key would submit the form, and start a run.
  attempt(refresh);
});
byId("use-token").addEventListener("click", () => attempt(refresh));
byId("runs").addEventListener("change", updateCompareButton);
byId("compare").addEventListener("click", () => attempt(showComparison));
byId("downloads").addEventListener("click", ({ target }) => {
  if (target instanceof HTMLButtonElement) attempt(() => downloadReport(target.value));
});

attempt(refresh);
