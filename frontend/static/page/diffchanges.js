// The table of a diff's changes.

import { byId, checked, make } from "./dom.js";
import { count, plural } from "./format.js";

/** @import { Change, Differences } from "../peer/diff.js" */

const pageLength = 50;
/** A longer cell is shown in part. */
const lengthMax = 400;
const kinds = {
  changed: { label: "changed", className: "changed" },
  only_mine: { label: "only first", className: "mine" },
  only_theirs: { label: "only second", className: "theirs" },
};
const kindNames = /** @type {Change["kind"][]} */ (Object.keys(kinds));

/** @type {Differences | undefined} */
let differences;
let first = 0;

export function hideChanges() {
  differences = undefined;
  byId("results").hidden = true;
}

/**
 * @param {Differences} found
 * @param {string} noun What the records are.
 */
export function showChanges(found, noun) {
  differences = found;
  first = 0;
  const { counts } = found;
  const total = kindNames.reduce((sum, kind) => sum + counts[kind], 0);
  const same = `${plural(counts.same, noun)} ${counts.same === 1 ? "is" : "are"} the same.`;
  byId("headline").textContent = `${total === 0 ? "No differences" : plural(total, "difference")}. ${same}`;
  for (const kind of kindNames) byId(`count-${kind}`).textContent = count(counts[kind]);
  for (const id of ["kinds", "changes", "pager"]) byId(id).hidden = total === 0;
  /** @type {HTMLInputElement} */ (byId("kinds").querySelector("input")).checked = true;
  showPage();
  byId("results").hidden = false;
  byId("headline").focus();
}

function showPage() {
  if (!differences) return;
  const { columns, key, counts, changes } = differences;
  const wanted = kindNames.filter((kind) => [kind, ""].includes(checked("kind")));
  const listed = changes.filter(({ kind }) => wanted.includes(kind));
  const page = listed.slice(first, first + pageLength);
  const heads = columns.map((name) => make("th", "", name.slice(0, 100)));
  const head = make("thead", "", make("tr", "", make("th", "", make("span", "unseen", "Difference")), ...heads));
  const body = make("tbody", "", ...page.map((change) => rowOf(change, columns.length, key)));
  byId("changes").replaceChildren(make("table", "", head, body));

  const total = wanted.reduce((sum, kind) => sum + counts[kind], 0);
  const more = total > listed.length ? ` A download has all ${count(total)}.` : "";
  const range = `${count(first + 1)} to ${count(first + page.length)} of ${count(listed.length)}.${more}`;
  byId("range").textContent = page.length > 0 ? range : "None.";
  byId("previous", HTMLButtonElement).disabled = first === 0;
  byId("next", HTMLButtonElement).disabled = first + pageLength >= listed.length;
}

/**
 * @param {Change} change
 * @param {number} width
 * @param {number[]} key
 */
function rowOf({ kind, mine, theirs, changed, note }, width, key) {
  const cells = Array.from({ length: width }, (_, place) => {
    const [myText = "", theirText = ""] = [mine[place], theirs[place]];
    const className = key.includes(place) ? "key" : "";
    if (!changed.includes(place)) return make("td", className, make("span", "", ...shown(myText || theirText, 0)));
    // Of a long cell, the part to show is where the two begin to differ.
    let common = 0;
    while (myText[common] === theirText[common] && common < myText.length) common++;
    const from = common > lengthMax / 2 ? common - lengthMax / 4 : 0;
    const marked = (/** @type {string} */ text) => (text ? shown(text, from) : [make("span", "sign", "empty")]);
    return make("td", className, make("del", "mine", ...marked(myText)), make("ins", "theirs", ...marked(theirText)));
  });
  const label = make("th", "", kinds[kind].label, note ? make("span", "note", note) : "");
  return make("tr", kinds[kind].className, label, ...cells);
}

/**
 * Returns a cell's text from a place on, with signs for what could not be seen.
 * @param {string} text
 * @param {number} from
 */
function shown(text, from) {
  const part = `${from > 0 ? "…" : ""}${text.slice(from, from + lengthMax)}${text.length > from + lengthMax ? "…" : ""}`;
  // The group makes every second piece one of those.
  return part.split(/(^ +|(?<! ) +$|(?![ \n\u200d])[\p{Cc}\p{Cf}\p{Z}])/u).map((piece, i) => {
    if (i % 2 === 0) return piece;
    const code = piece.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return make("span", "sign", piece[0] === " " ? "·".repeat(piece.length) : `‹U+${code}›`);
  });
}

byId("kinds").addEventListener("change", () => {
  first = 0;
  showPage();
});
for (const [id, step] of Object.entries({ previous: -pageLength, next: pageLength })) {
  byId(id).addEventListener("click", () => {
    first += step;
    showPage();
  });
}
