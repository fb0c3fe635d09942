// The list of a result's records, and their downloads.

import { Problem, showError } from "./alert.js";
import { byId, check, checked, make, save } from "./dom.js";
import { count } from "./format.js";
import { inBackground } from "./task.js";

/** @import { Side } from "./fileinput.js" */
/** @import { Member } from "./folder.js" */

/** @typedef {{records: Blob | Member[], header: Blob | string, side: Side}} Part Some of one side's records. */
/** @typedef {{matches: Part, rest: Part, theirs?: Part}} Parts */

const length = 12;
const query = byId("search", HTMLInputElement);
/** @type {Partial<Parts>} */
let parts = {};
let first = 0;
let total = 0;
let searching = new AbortController();

/**
 * Writes a path as the command prints it, so that a download is safe to hand to rsync.
 * @param {Member} member
 */
function asLine({ path }) {
  if (/[\r\n]/.test(path)) {
    throw new Problem(`The name ${JSON.stringify(path)} holds a line end, so it cannot be listed.`, "Rename that file.");
  }
  return /^[#;-]/.test(path) ? `./${path}\n` : `${path}\n`;
}

/** @param {Part} part */
function blobOf(part) {
  if (Array.isArray(part.records)) part.records = new Blob([part.records.map(asLine).join("")]);
  return part.records;
}

/**
 * Shows one page of the records. The rest stay in their Blobs.
 * @param {number} from
 */
async function turnTo(from) {
  const part = parts[/** @type {keyof Parts} */ (checked("part"))];
  if (!part) return;
  first = from;
  searching.abort();
  searching = new AbortController();
  const { signal } = searching;
  try {
    const wanted = { blob: blobOf(part), separator: part.side.separator, query: query.value, first: from, length };
    /** @type {{total: number, page: {text: string, more: number}[]}} */
    const found = await inBackground("search", wanted, signal);
    total = found.total;
    const items = found.page.map(({ text, more }) =>
      make("li", "", text, more ? make("i", "", ` … and ${count(more)} more characters`) : ""),
    );
    byId("records").replaceChildren(...items);
    const none = query.value ? "No record holds that text." : "There are none.";
    byId("range").textContent = total ? `${count(first + 1)} to ${count(first + found.page.length)} of ${count(total)}` : none;
    byId("previous", HTMLButtonElement).disabled = first === 0;
    byId("next", HTMLButtonElement).disabled = first + length >= total;
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

/** @param {Parts} result */
export function showRecords(result) {
  parts = result;
  query.value = "";
  if (!result.theirs && checked("part") === "theirs") check("part", "matches");
  for (const id of ["part-theirs", "save-theirs"]) byId(id).hidden = !result.theirs;
  byId("records").replaceChildren();
  byId("range").textContent = "";
  byId("records-card").hidden = false;
  return turnTo(0);
}

/**
 * @param {Part | undefined} part
 * @param {string} label It goes into the file's name.
 */
async function download(part, label) {
  if (!part) return;
  const { keys, name, needsMark } = part.side;
  const ownName = keys instanceof File ? name.replace(/\.(gz|zst)$/i, "") : "keys";
  const fileName = ownName.replace(/(\.[^.]+)?$/, (extension) => `-${label}${extension || ".txt"}`);
  const content = new Blob([part.header, blobOf(part)]);
  const isMarked = new Uint8Array(await content.slice(0, 3).arrayBuffer()).join() === "239,187,191";
  save(needsMark && !isMarked ? new Blob(["\ufeff", content]) : content, fileName);
}

byId("records-card").addEventListener("input", () => turnTo(0));
byId("previous").addEventListener("click", () => first > 0 && turnTo(first - length));
byId("next").addEventListener("click", () => first + length < total && turnTo(first + length));
byId("save-matches").addEventListener("click", () => download(parts.matches, "shared").catch(showError));
byId("save-rest").addEventListener("click", () => download(parts.rest, "rest").catch(showError));
byId("save-theirs").addEventListener("click", () => download(parts.theirs, "only-theirs").catch(showError));
