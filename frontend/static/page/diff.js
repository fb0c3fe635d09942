// The page that compares two local files.

import { launch } from "../peer/launch.js";
import { hideChanges, showChanges } from "./diffchanges.js";
import { DiffInput, Ticks } from "./diffinput.js";
import { byId, save } from "./dom.js";
import { adviceFor } from "./reading.js";

/** @import { Diff } from "../peer/diff.js" */
/** @import { SetmeetError } from "../peer/error.js" */

const inputs = { mine: new DiffInput(byId("mine"), loadColumns), theirs: new DiffInput(byId("theirs"), loadColumns) };
const key = new Ticks(byId("key"));
const theirKey = new Ticks(byId("their-key"));
const ignored = new Ticks(byId("ignored"));
const isTicked = (/** @type {string} */ id) => byId(id, HTMLInputElement).checked;

let running = new AbortController();
/** @type {Diff | undefined} The comparison that is on show. */
let shown;

/**
 * @param {string} title
 * @param {string} advice
 * @param {HTMLElement} [remedy] Where to go to put it right.
 */
function showAlert(title, advice, remedy) {
  byId("alert").hidden = false;
  byId("alert-title").textContent = title;
  byId("alert-advice").textContent = advice;
  remedy?.closest("details")?.setAttribute("open", "");
  remedy?.focus({ preventScroll: true });
  byId("alert").scrollIntoView({ block: "nearest" });
}

/**
 * @param {SetmeetError} error
 * @param {DiffInput} [input] The file at fault, unless the error tells.
 */
function showFailure({ message, problem }, input = inputs[problem?.side ?? "mine"]) {
  const differ = problem?.cause.match(/^the columns differ: (.*)/s)?.[1];
  if (!problem) {
    showAlert("That did not work.", message);
  } else if (differ) {
    const cause = differ.replace(/(^o|(?<=, and )o)nly (MINE|THEIRS)/g, (_, first, side) => {
      return `${first}nly the ${side === "MINE" ? "first" : "second"} file`;
    });
    showAlert("The columns differ.", `O${cause.slice(1)}. Tick such columns under “Columns to ignore”.`);
  } else if (problem.code === "key-rules") {
    showAlert("The keys differ.", "Tick as many key columns for the second file as for the first.");
  } else {
    const { text, control } = adviceFor(problem, input.card);
    showAlert(`${input.name} cannot be read as it is.`, text, control);
  }
}

/** Drops a result that no longer belongs to the files and the options. */
function reset() {
  running.abort();
  running = new AbortController();
  byId("alert").hidden = true;
  byId("working").hidden = true;
  hideChanges();
}

/** @param {DiffInput} input */
async function loadColumns(input) {
  reset();
  await input.preview().catch((error) => showFailure(error, input));
  const { mine, theirs } = inputs;
  key.offer(mine.columns);
  theirKey.offer(theirs.columns);
  // Two tables without a header have their columns in the same places, and so the same labels.
  const plain = (/** @type {string} */ label) => label.toLowerCase().replace(/\s/g, "");
  const known = new Set(mine.columns.map(({ label }) => plain(label)));
  ignored.offer([...mine.columns, ...theirs.columns.filter(({ label }) => !known.has(plain(label)))]);
  if (key.list === "") key.tick((label) => plain(label) === "id");
  showColumns();
}

const comparesTables = () => (inputs.mine.isTable || inputs.theirs.isTable) && !isTicked("lines");

function showColumns() {
  byId("columns").hidden = !comparesTables() || inputs.mine.columns.length === 0;
}

/**
 * Runs a comparison, and returns its outcome unless it fails or is cancelled.
 * @param {Diff} job
 */
async function perform(job) {
  running.abort();
  running = new AbortController();
  const { signal } = running;
  const progress = byId("progress", HTMLProgressElement);
  progress.removeAttribute("value");
  byId("working").hidden = false;
  try {
    return await launch(job, signal, (notice) => {
      if (notice.type === "progress") progress.value = notice.progress.fraction;
    });
  } catch (error) {
    if (!signal.aborted) showFailure(/** @type {SetmeetError} */ (error));
  } finally {
    if (running.signal === signal) byId("working").hidden = true;
  }
}

async function compare() {
  await Promise.all([inputs.mine.previewed, inputs.theirs.previewed]);
  reset();
  const asTables = comparesTables();
  const shared = { ignoreCase: isTicked("ignore-case"), trim: isTicked("trim") };
  const mine = inputs.mine.describe(shared, asTables ? key.list : "");
  const theirs = inputs.theirs.describe(shared, asTables ? theirKey.list || key.list : "");
  if (!mine || !theirs) return showAlert("Two files are needed.", "Choose one on each side.");
  if (asTables && key.list === "") {
    return showAlert("The rows need a key.", "Tick the columns that tell one row from another, or “Compare whole lines”.");
  }
  /** @type {Diff} */
  const job = { kind: "diff", mine, theirs, ignored: asTables ? ignored.list : "", format: "page" };
  const differences = await perform(job);
  if (!differences) return;
  shown = job;
  showChanges(differences, asTables ? "row" : "line");
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  compare();
});
byId("form").addEventListener("change", () => {
  reset();
  showColumns();
});
byId("cancel").addEventListener("click", () => {
  running.abort();
  byId("run").focus();
});
for (const format of /** @type {const} */ (["csv", "jsonl"])) {
  byId(`save-${format}`).addEventListener("click", async () => {
    const file = shown && (await perform({ ...shown, format }));
    if (file) save(file, `differences.${format}`);
  });
}
