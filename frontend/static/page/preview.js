import { launch } from "../peer/launch.js";
import { mediaTypeOf, scriptName } from "../peer/options.js";
import { nameOf } from "../peer/unpack.js";
import { showError } from "./alert.js";
import { byId, make } from "./dom.js";
import { optionsIn } from "./reading.js";

/** @import { KeyRules } from "../setmeet.js" */

const columnsShownMax = 200;
const noHeader = byId("no-header", HTMLInputElement);
const skip = byId("skip", HTMLInputElement);
/** @type {Blob | undefined} */
let file;
/** @type {{rows: string[][], delimiter: string, skip: number}} */
let table = { rows: [], delimiter: "", skip: 0 };
/** @type {number[]} The key's columns, in the order that they were ticked. */
let key = [];
let loading = new AbortController();

/** @returns {KeyRules} What the controls under the file say. */
function chosenRules() {
  return Object.fromEntries(Object.entries(optionsIn(byId("mine"))).map(([name, value]) => [scriptName(name), value]));
}

/**
 * Shows the start of a file if it is a table, for its key to be picked.
 * @param {Blob} [blob]
 */
export function showPreview(blob) {
  file = blob;
  key = [];
  table = { rows: [], delimiter: "", skip: 0 };
  // What settled the last file says nothing of this one.
  for (const id of ["no-header", "ragged", "lines"]) byId(id, HTMLInputElement).checked = false;
  byId("quote", HTMLSelectElement).value = "";
  skip.value = "";
  byId("preview").hidden = true;
  return load();
}

async function load() {
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  if (!file) return;
  const keyRules = chosenRules();
  // The header is only guessed while the number of lines above it is not given.
  if (skip.value) keyRules.noHeader = true;
  const name = nameOf(file);
  try {
    table = await launch({ kind: "preview", blob: file, name, keyRules }, signal, () => {});
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
  if (signal.aborted || table.rows.length === 0) return;
  skip.placeholder = String(table.skip);
  byId("preview").hidden &&= !table.delimiter && mediaTypeOf(name) === "text/plain";
  showTable();
}
for (const id of ["encoding", "separator", "no-header", "skip", "quote"]) byId(id).addEventListener("change", load);
byId("lines").addEventListener("change", showKey);

function showTable() {
  const [names = [], ...data] = table.rows;
  const width = Math.min(Math.max(...table.rows.map((row) => row.length)), columnsShownMax);
  key = key.filter((column) => column < width);
  const heads = Array.from({ length: width }, (_, column) => {
    const box = Object.assign(document.createElement("input"), {
      type: "checkbox",
      name: "column",
      checked: key.includes(column),
    });
    box.addEventListener("change", () => {
      key = box.checked ? [...key, column] : key.filter((other) => other !== column);
      byId("lines", HTMLInputElement).checked = false;
      showKey();
    });
    return make("th", "", make("label", "check", box, names[column]?.slice(0, 100) || `column ${column + 1}`));
  });
  const body = data.map((row) => make("tr", "", ...heads.map((_, column) => make("td", "", row[column]?.slice(0, 100) ?? ""))));
  byId("preview-table").replaceChildren(make("table", "", make("tr", "", ...heads), ...body));
  showKey();
}

/**
 * Returns a column's name, if the header has one for it alone.
 * @param {number} column
 */
function nameOfColumn(column) {
  const names = noHeader.checked ? [] : (table.rows[0] ?? []).map((name) => name.trim());
  const name = names[column];
  return name && names.indexOf(name) === names.lastIndexOf(name) ? name : undefined;
}

const hasKey = () => key.length > 0 && !byId("lines", HTMLInputElement).checked;

function showKey() {
  const names = key.map((column) => nameOfColumn(column) ?? `column ${column + 1}`);
  byId("key-note").textContent = hasKey() ? `The key is ${names.join(", then ")}.` : "Tick the key's columns.";
  for (const cell of byId("preview-table").querySelectorAll("th, td")) {
    cell.classList.toggle("key", hasKey() && cell instanceof HTMLTableCellElement && key.includes(cell.cellIndex));
  }
}

/**
 * Returns the rules that read the file as its preview shows it. Columns go by name
 * where they can, so that they match a stored set's in any order.
 * @returns {KeyRules}
 */
export function fileRules() {
  const rules = chosenRules();
  if (!hasKey()) return { encoding: rules.encoding, lines: rules.lines };
  const columns = key.map((column) => {
    const name = nameOfColumn(column);
    return name ? `"${name.replaceAll('"', '""')}"` : `#${column + 1}`;
  });
  return { delimiter: table.delimiter, ...rules, key: columns.join(), header: !noHeader.checked, skip: table.skip };
}
