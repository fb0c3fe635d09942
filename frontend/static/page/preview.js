import { launch } from "../peer/launch.js";
import { showError } from "./alert.js";
import { byId, make } from "./dom.js";

const noHeader = byId("no-header", HTMLInputElement);
const encoding = () => byId("encoding", HTMLSelectElement).value;
/** @type {string[][]} */
let rows = [];
/** @type {number[]} The key's columns, in the order that they were ticked. */
let key = [];
let delimiter = "";
let loading = new AbortController();

/**
 * Shows the start of a file if it is a table, for its key to be picked.
 * @param {Blob} [blob]
 */
export async function showPreview(blob) {
  loading.abort();
  loading = new AbortController();
  const { signal } = loading;
  [rows, key] = [[], []];
  byId("preview").hidden = true;
  if (!blob) return;
  try {
    const keyRules = { key: "1", delimiter: byId("separator", HTMLSelectElement).value };
    ({ rows, separator: delimiter } = await launch({ kind: "preview", blob, encoding: encoding(), keyRules }, signal, () => {}));
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
  const [names = [], ...data] = rows;
  if (signal.aborted || names.length === 0) return;
  const heads = Array.from({ length: Math.min(Math.max(...rows.map((row) => row.length)), 200) }, (_, column) => {
    const name = names[column] ?? "";
    const box = Object.assign(document.createElement("input"), { type: "checkbox", name: "column" });
    box.addEventListener("change", () => {
      key = box.checked ? [...key, column] : key.filter((other) => other !== column);
      showKey();
    });
    return make("th", "", make("label", "check", box, name.slice(0, 100) || `column ${column + 1}`));
  });
  const body = data.map((row) => make("tr", "", ...heads.map((_, column) => make("td", "", row[column]?.slice(0, 100) ?? ""))));
  byId("preview-table").replaceChildren(make("table", "", make("tr", "", ...heads), ...body));
  byId("preview").hidden = !delimiter && !("name" in blob && /\.[ct]sv/i.test(String(blob.name)));
  showKey();
}

function showKey() {
  const names = key.map((column) => (noHeader.checked ? `column ${column + 1}` : rows[0]?.[column]));
  byId("key-note").textContent = key.length
    ? `The key is ${names.join(", then ")}.`
    : "Tick the key's columns. With none, whole lines are compared.";
  for (const cell of byId("preview-table").querySelectorAll("th, td")) {
    cell.classList.toggle("key", cell instanceof HTMLTableCellElement && key.includes(cell.cellIndex));
  }
}
noHeader.addEventListener("change", showKey);

/**
 * The columns go by number, since the same guess found this header.
 * @returns {import("../setmeet.js").KeyRules}
 */
export function fileRules() {
  return {
    encoding: encoding(),
    ...(key.length > 0 && { key: key.map((column) => String(column + 1)), noHeader: noHeader.checked, delimiter }),
  };
}
