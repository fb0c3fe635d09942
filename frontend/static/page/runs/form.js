// The form that starts a run, or imports one.

import { request } from "../../peer/server.js";
import { Problem } from "../alert.js";
import { byId, make } from "../dom.js";
import { plural } from "../format.js";
import { attempt, fetchStatus, token } from "./calls.js";

/** @import { Run, RunRequest } from "./calls.js" */

const what = byId("what", HTMLSelectElement);
let hasChoices = false;

/** @param {string} id */
const textOf = (id) => byId(id, HTMLInputElement).value.trim();

/** @param {string} id Of a group of checkboxes. */
function tickedIn(id) {
  return [...byId(id).querySelectorAll("input")].filter((tick) => tick.checked).map((tick) => tick.value);
}

/**
 * @param {string} id Of a group of checkboxes.
 * @param {string[]} names
 * @param {string} [remark] It follows each name.
 */
function addTicks(id, names, remark = "") {
  for (const name of names) {
    const tick = Object.assign(document.createElement("input"), { type: "checkbox", value: name });
    byId(id).append(make("label", "check", tick, name + remark));
  }
}

/** Offers the workloads, methods and links that the server's description lists. It does nothing once it has succeeded. */
export async function loadChoices() {
  if (hasChoices) return;
  /** @type {{components: {schemas: Record<string, {enum?: string[]}>}}} */
  const { components } = await fetchStatus("openapi.json");
  if (hasChoices) return;
  hasChoices = true;
  const names = (/** @type {string} */ schema) => components.schemas[schema]?.enum ?? [];
  byId("workload").append(...names("WorkloadName").map((name) => new Option(name)));
  addTicks("methods", names("IntersectMethod"));
  addTicks("methods", names("ExternalMethod"), " (external)");
  addTicks("lock-methods", names("LockMethod"));
  addTicks("links", names("LinkName"));
}

/** Suggests the stored sets, if the form asks for them. A server may list only the first of very many. */
export async function loadSets() {
  if (what.value !== "sets") return;
  /** @type {{sets: {name: string, count: number, sample?: boolean, error?: string}[]}} */
  const { sets } = await fetchStatus("v1/sets?samples=true");
  const usable = sets.filter((set) => !set.error);
  const stored = usable.filter((set) => !set.sample);
  const samples = usable.filter((set) => set.sample);
  const options = [...stored, ...samples].map((set) => new Option(plural(set.count, "key"), set.name));
  byId("set-names").replaceChildren(...options);
  const [first, second] = options;
  byId("set-mine", HTMLInputElement).placeholder = first ? `such as ${first.value}` : "";
  byId("set-theirs", HTMLInputElement).placeholder = second ? `such as ${second.value}` : "";
}

/** Shows the fields that belong to the choice. The others are disabled, so their content cannot be at fault. */
function showFields() {
  const isLock = what.value === "lock";
  const shown = {
    named: what.value === "named",
    sizes: what.value === "sizes",
    sets: what.value === "sets",
    methods: !isLock,
    links: !isLock,
    "lock-methods": isLock,
  };
  for (const [id, isShown] of Object.entries(shown)) {
    const group = byId(id, HTMLFieldSetElement);
    group.hidden = !isShown;
    group.disabled = !isShown;
  }
  byId("own-link-field").hidden = isLock;
}

/** Throws a Problem that names the first field whose content is not valid. */
function checkFields() {
  const field = byId("form").querySelector("input:invalid");
  if (!(field instanceof HTMLInputElement)) return;
  const name = field.labels?.[0]?.textContent.trim();
  throw new Problem(`“${name}” needs another value.`, field.validationMessage, field);
}

/** @returns {RunRequest} */
function whatToMeasure() {
  switch (what.value) {
    case "named":
      return { workloads: [byId("workload", HTMLSelectElement).value] };
    case "sizes": {
      const inputs = [...byId("sizes").querySelectorAll("input")];
      return { workloads: [Object.fromEntries(inputs.map((input) => [input.name, input.valueAsNumber]))] };
    }
    case "sets":
      return { workloads: [{ sets: [textOf("set-mine"), textOf("set-theirs")] }] };
    case "lock":
      return { kind: "lock" };
    default:
      return { suite: what.value };
  }
}

/** @returns {RunRequest} */
function howToMeasure() {
  const trials = byId("trials", HTMLInputElement).valueAsNumber || undefined;
  if (what.value === "lock") return { methods: tickedIn("lock-methods"), trials };
  const links = [...tickedIn("links"), textOf("own-link")].filter(Boolean);
  return { methods: tickedIn("methods"), links, trials };
}

function tags() {
  return { label: textOf("label"), commit: textOf("commit"), branch: textOf("branch"), testbed: textOf("testbed") };
}

/** @returns {Promise<Run>} */
export function startRun() {
  checkFields();
  const body = JSON.stringify({ ...tags(), ...whatToMeasure(), ...howToMeasure() });
  return request("v1/runs", token(), { method: "POST", body });
}

/**
 * Sends a run file, with those of the form's tags that are filled in.
 * @param {File} file
 * @returns {Promise<Run>}
 */
export function importRun(file) {
  const encoding = { gz: "gzip", zst: "zstd" }[file.name.split(".").at(-1) ?? ""] ?? "identity";
  const query = new URLSearchParams(tags());
  return request(`v1/runs/import?${query}`, token(), { method: "POST", body: file, headers: { "Content-Encoding": encoding } });
}

what.addEventListener("input", () => {
  showFields();
  attempt(loadSets);
});
// A browser may bring back the choice of an earlier visit, and sends no event for that.
addEventListener("pageshow", () => {
  showFields();
  loadSets().catch(() => {}); // The list of runs shows the same failure.
});
