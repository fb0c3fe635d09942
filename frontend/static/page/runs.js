import { request, respond } from "../peer/server.js";
import { clearError, showError } from "./alert.js";
import { byId, make, save } from "./dom.js";

/** @typedef {{id: string, status: string, progress: number, doing?: string, error?: string, label?: string, created: string}} Run */

const token = () => byId("token", HTMLInputElement).value.trim();
const frame = byId("report", HTMLIFrameElement);
/** @type {Map<string, {item: HTMLElement, tick: HTMLInputElement, update: (run: Run) => void}>} */
const rows = new Map();
/** The run whose report is shown, and the one to show once it is done. */
let [shown, awaited] = ["", "published"];
let timer = 0;

/** @param {() => Promise<unknown>} action */
const attempt = (action) => action().then(clearError, showError);

/**
 * A frame cannot send the token itself.
 * @param {string} path
 */
async function show(path) {
  const page = await (await respond(`v1/runs/${path}`, token())).blob();
  URL.revokeObjectURL(frame.src);
  frame.src = URL.createObjectURL(page);
  frame.hidden = false;
  shown = path.endsWith("/report") ? path.slice(0, -"/report".length) : "";
  byId("downloads").hidden = !shown;
}

const ticked = () => [...byId("runs").querySelectorAll("input:checked")].map((tick) => tick.getAttribute("value"));

/** @param {Run} first */
function rowOf({ id, label, created }) {
  const name = label || `Run of ${new Date(created).toLocaleString()}`;
  const tick = Object.assign(document.createElement("input"), { type: "checkbox", value: id, ariaLabel: `Compare ${name}` });
  const bar = Object.assign(document.createElement("progress"), { max: 1, ariaLabel: `Progress of ${name}` });
  const [note, open, end] = [make("p", "note"), make("button", "", "Report"), make("button", "")];
  open.addEventListener("click", () =>
    attempt(() => show(`${id}/report`).then(() => frame.scrollIntoView({ block: "nearest" }))),
  );
  end.addEventListener("click", () => attempt(() => respond(`v1/runs/${id}`, token(), { method: "DELETE" }).then(refresh)));
  end.hidden = id === "published";
  /** @param {Run} run */
  function update({ status, progress, doing, error }) {
    const active = status === "queued" || status === "running";
    note.textContent = [status, error ?? doing].filter(Boolean).join(": ");
    [bar.value, bar.hidden] = [progress, status !== "running"];
    open.hidden = tick.disabled = status !== "done";
    end.textContent = active ? "Cancel" : "Delete";
    [open.ariaLabel, end.ariaLabel] = [`Report of ${name}`, `${end.textContent} ${name}`];
  }
  return { item: make("li", "", tick, make("div", "about", name, note, bar), open, end), tick, update };
}

/** Rows are changed in place, so that the keyboard keeps its own. */
async function refresh() {
  /** @type {Run[]} */
  const runs = (await request("v1/runs", token())).runs;
  for (const [id, { item }] of rows) {
    if (runs.some((run) => run.id === id)) continue;
    item.remove();
    rows.delete(id);
  }
  for (const run of runs.toReversed()) {
    const row = rows.get(run.id) ?? rowOf(run);
    if (!rows.has(run.id)) byId("runs").prepend(row.item);
    rows.set(run.id, row);
    row.update(run);
  }
  byId("compare", HTMLButtonElement).disabled = ticked().length !== 2;
  clearTimeout(timer);
  if (runs.some(({ status }) => status === "queued" || status === "running"))
    timer = setTimeout(() => refresh().catch(showError), 500);
  if (runs.some(({ id, status }) => id === awaited && status === "done")) {
    const id = awaited;
    awaited = "";
    await show(`${id}/report`);
    byId("status").textContent = "The report is below.";
  }
}

const what = byId("what", HTMLSelectElement);
what.addEventListener("input", () => (byId("sizes").hidden = what.value !== "sizes"));
byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  const sizes = Object.fromEntries(
    [...byId("sizes").querySelectorAll("input")].map((input) => [input.name, input.valueAsNumber || 0]),
  );
  const body = JSON.stringify({
    label: byId("label", HTMLInputElement).value,
    ...({ sizes: { workloads: [sizes] }, lock: { kind: "lock" } }[what.value] ?? { suite: what.value }),
  });
  attempt(async () => {
    awaited = (await request("v1/runs", token(), { method: "POST", body })).id;
    await refresh();
  });
});
byId("token").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  attempt(refresh);
});
byId("use-token").addEventListener("click", () => attempt(refresh));
byId("runs").addEventListener("change", () => (byId("compare", HTMLButtonElement).disabled = ticked().length !== 2));
byId("compare").addEventListener("click", () => attempt(() => show(ticked().join("/compare/"))));
byId("downloads").addEventListener("click", ({ target }) => {
  if (!(target instanceof HTMLButtonElement)) return;
  attempt(async () =>
    save(await (await respond(`v1/runs/${shown}/report?format=${target.value}`, token())).blob(), `run-${shown}.${target.value}`),
  );
});

attempt(refresh);
