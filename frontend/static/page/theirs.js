import { mediaTypeOf } from "../peer/options.js";
import { request } from "../peer/server.js";
import { packingOf } from "../peer/unpack.js";
import { clearError, Problem, refusalOf, showError } from "./alert.js";
import { byId, onDrop } from "./dom.js";
import { plural, size } from "./format.js";
import { optionsIn } from "./reading.js";
import { perform, showProgress } from "./task.js";

/**
 * @typedef {object} SetInfo The server's description of a set.
 * @property {string} name
 * @property {number} count
 * @property {number} key_bytes
 * @property {string} key_rules
 * @property {boolean} [sample]
 * @property {string} [error]
 * @property {string[]} [key_columns]
 * @property {number} [keyless_rows]
 */

// The two panels offer the same choices.
for (const [from, to] of Object.entries({ encoding: "upload-encoding", separator: "upload-separator", quote: "upload-quote" })) {
  byId(to).append(...[...byId(from).children].map((option) => option.cloneNode(true)));
}

const select = byId("set", HTMLSelectElement);
const picker = byId("upload-file", HTMLInputElement);
const nameField = byId("upload-name", HTMLInputElement);
/** @type {SetInfo[]} */
let sets = [];

export const token = () => byId("token", HTMLInputElement).value.trim();

export const chosenSet = () => sets.find((set) => set.name === select.value);

/** @param {string} name */
export const setURL = (name) => new URL(`v1/sets/${encodeURIComponent(name)}`, location.href).href;

/** @param {string} [choose] */
export async function loadSets(choose = select.value || "sample-100k") {
  sets = (await request("v1/sets?samples=true", token())).sets;
  const groups = [false, true].map((sample) => {
    const group = Object.assign(document.createElement("optgroup"), { label: sample ? "Generated samples" : "On this server" });
    for (const set of sets.filter((set) => Boolean(set.sample) === sample).sort((a, b) => (sample ? a.count - b.count : 0))) {
      group.append(
        new Option(`${set.name} (${set.error ? "unreadable" : plural(set.count, "key")})`, set.name, false, set.name === choose),
      );
    }
    return group;
  });
  select.replaceChildren(...groups.filter((group) => group.childElementCount > 0));
  select.dispatchEvent(new Event("input", { bubbles: true }));
}

select.addEventListener("input", () => {
  const set = chosenSet();
  const rules = {
    fold: "Case is ignored.",
    raw: "Exact bytes are compared.",
    columns: set?.key_columns ? `The key is ${set.key_columns.join(", then ")}.` : "A key is several columns.",
    files: "Compare it with a folder.",
  };
  const notes = Object.entries(rules).flatMap(([rule, note]) => (set?.key_rules.includes(rule) ? [note] : []));
  if (set?.key_rules.startsWith("text") && !set.key_rules.includes("trim")) notes.push("Spaces around a key count.");
  byId("set-note").textContent =
    set?.error ??
    [
      set?.sample ? "Generated ids," : set?.key_rules.startsWith("files") ? "The keys of files," : "Stored keys,",
      `${size(set?.key_bytes ?? 0)} in all.`,
      ...notes,
    ].join(" ");
});

/**
 * Has Enter in a field press a button, and not submit the form.
 * @param {HTMLElement} field
 * @param {HTMLElement} button
 */
function enterPresses(field, button) {
  field.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    button.click();
  });
}
enterPresses(byId("token"), byId("use-token"));
enterPresses(nameField, byId("upload"));
enterPresses(byId("upload-key"), byId("upload"));

byId("use-token").addEventListener("click", () => loadSets().then(clearError, showError));

function suggestName() {
  const stem = picker.files?.[0]?.name.replace(/\.[^.]*$/, "") ?? "";
  nameField.value = stem
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[^A-Za-z0-9]+/, "")
    .slice(0, 100);
}
picker.addEventListener("change", suggestName);

// A drop only picks the file: uploading takes a press of the button.
onDrop(byId("theirs"), ({ files }) => {
  byId("upload-panel", HTMLDetailsElement).open = true;
  picker.files = files;
  suggestName();
});

byId("upload").addEventListener("click", () =>
  perform(async (signal) => {
    const file = picker.files?.[0];
    const name = nameField.value.trim();
    if (!file) throw new Problem("There is no file to upload.", "Choose one, with a key on each line.", picker);
    if (!/^[A-Za-z0-9][\w.-]*$/.test(name)) {
      throw new Problem(
        "The set needs a name.",
        "Use letters, digits, dots, dashes and underscores, starting with a letter or digit.",
        nameField,
      );
    }
    await file
      .slice(0, 1)
      .arrayBuffer()
      .catch((error) => {
        throw Object.assign(new Error(error.message), { code: "unreadable" });
      });
    showProgress(`Uploading ${size(file.size)}`);
    const query = new URLSearchParams(optionsIn(byId("upload-panel")));
    const packing = packingOf(file.name);
    if (packing === "bzip2" || packing === "xz") {
      throw new Problem(`This page cannot upload ${packing}.`, "Unpack the file first, or use setmeet sets put.", picker);
    }
    /** @type {SetInfo} */
    const stored = await request(`${setURL(name)}?${query}`, token(), {
      method: "PUT",
      body: file,
      headers: { "If-None-Match": "*", "Content-Type": mediaTypeOf(file.name), ...(packing && { "Content-Encoding": packing }) },
      signal,
    }).catch((error) => {
      if (error.problem?.cause) throw refusalOf(error.problem, byId("upload-panel"));
      throw error.status === 412
        ? new Problem(`There is already a set named ${name}.`, "Give this one another name.", nameField)
        : error;
    });
    await loadSets(name);
    byId("upload-panel", HTMLDetailsElement).open = false;
    if (stored.keyless_rows) byId("set-note").append(` Left out: ${plural(stored.keyless_rows, "row")} with an empty key.`);
    byId("status").textContent = `Stored ${name}, with ${plural(stored.count, "key")}.`;
    select.focus();
  }),
);
