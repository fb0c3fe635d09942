import { showError } from "./alert.js";
import { byId, checked, make, save } from "./dom.js";
import { count } from "./format.js";
import { inBackground } from "./task.js";

const length = 12;
const query = byId("search", HTMLInputElement);
let parts = { matches: new Blob(), rest: new Blob(), header: new Blob() };
let stem = "";
let first = 0;
let total = 0;
let searching = new AbortController();

/**
 * Shows one page of the records. The rest stay in their Blobs.
 * @param {number} from
 */
async function turnTo(from) {
  first = from;
  searching.abort();
  searching = new AbortController();
  const { signal } = searching;
  const blob = checked("part") === "rest" ? parts.rest : parts.matches;
  try {
    /** @type {{total: number, page: string[]}} */
    const found = await inBackground("search", { blob, query: query.value, first: from, length }, signal);
    total = found.total;
    byId("records").replaceChildren(...found.page.map((record) => make("li", "", record)));
    const none = query.value ? "No record holds that text." : "There are none.";
    byId("range").textContent = total ? `${count(first + 1)} to ${count(first + found.page.length)} of ${count(total)}` : none;
    byId("previous", HTMLButtonElement).disabled = first === 0;
    byId("next", HTMLButtonElement).disabled = first + length >= total;
  } catch (error) {
    if (!signal.aborted) showError(error);
  }
}

/**
 * @param {typeof parts} result
 * @param {string} name Of the user's file.
 */
export function showRecords(result, name) {
  parts = result;
  stem = name;
  query.value = "";
  byId("records").replaceChildren();
  byId("range").textContent = "";
  byId("records-card").hidden = false;
  return turnTo(0);
}

/** @param {string} label */
const fileName = (label) =>
  stem.replace(/\.(gz|zst)$/i, "").replace(/(\.[^.]+)?$/, (extension) => `-${label}${extension || ".txt"}`);

byId("records-card").addEventListener("input", () => turnTo(0));
byId("previous").addEventListener("click", () => first > 0 && turnTo(first - length));
byId("next").addEventListener("click", () => first + length < total && turnTo(first + length));
byId("save-matches").addEventListener("click", () => save(new Blob([parts.header, parts.matches]), fileName("shared")));
byId("save-rest").addEventListener("click", () => save(new Blob([parts.header, parts.rest]), fileName("rest")));
