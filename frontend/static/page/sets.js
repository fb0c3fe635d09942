// The server's sets, of which one is the other side.

import { request, respond } from "../peer/server.js";
import { clearError, Problem, showError } from "./alert.js";
import { announceInput, byId, enterPresses } from "./dom.js";
import { plural, size } from "./format.js";
import { describeRules } from "./matching.js";
import { perform, showNotice, showProgress } from "./task.js";

/**
 * @typedef {object} SetInfo The server's description of a set.
 * @property {string} name
 * @property {number} count
 * @property {number} key_bytes
 * @property {string} key_rules
 * @property {string} etag
 * @property {boolean} public
 * @property {boolean} read_only
 * @property {boolean} [share_keys]
 * @property {boolean} [sample]
 * @property {string} [error]
 * @property {string[]} [key_columns]
 * @property {number} [keyless_rows]
 */

const pageSize = 200;
const select = byId("set", HTMLSelectElement);
/** @type {Map<string, SetInfo>} Those that have been listed, found or uploaded, by name. */
const sets = new Map();
/** The name after which the next page begins. It is empty once all have been listed. */
let next = "";

export const token = () => byId("token", HTMLInputElement).value.trim();

export const chosenSet = () => sets.get(select.value);

/** @param {string} name */
export const setURL = (name) => new URL(`v1/sets/${encodeURIComponent(name)}`, location.href).href;

/**
 * @param {string} after
 * @returns {Promise<{sets: SetInfo[], next?: string}>}
 */
function fetchPage(after) {
  const query = new URLSearchParams({ samples: "true", limit: String(pageSize), after });
  return request(`v1/sets?${query}`, token(), { signal: AbortSignal.timeout(30_000) });
}

/** Lists the first sets, in place of all that were known. */
export async function loadSets() {
  const page = await fetchPage("");
  const before = chosenSet();
  sets.clear();
  next = page.next ?? "";
  if (before && next && before.name > next) sets.set(before.name, before);
  addSets(page.sets, before?.name ?? "", before);
}

/**
 * Adds sets to the list, and chooses one.
 * @param {SetInfo[]} more
 * @param {string} wanted Its name.
 * @param {SetInfo} [before] The set that was chosen until now.
 */
export function addSets(more, wanted, before = chosenSet()) {
  for (const set of more) sets.set(set.name, set);
  const all = [...sets.values()];
  const stored = all.filter((set) => !set.sample).sort((a, b) => (a.name < b.name ? -1 : 1));
  const samples = all.filter((set) => set.sample).sort((a, b) => a.count - b.count);
  select.replaceChildren(...groupOf("On this server", stored), ...groupOf("Generated samples", samples));
  select.value = [wanted, "sample-100k", all[0]?.name ?? ""].find((name) => sets.has(name)) ?? "";
  byId("paging").hidden = !next;
  // A result stands for as long as its set is the same.
  if (chosenSet()?.name !== before?.name || chosenSet()?.etag !== before?.etag) announceInput(select);
  else showChosen();
}

/**
 * @param {string} label
 * @param {SetInfo[]} members
 */
function groupOf(label, members) {
  if (members.length === 0) return [];
  const group = Object.assign(document.createElement("optgroup"), { label });
  for (const set of members) {
    group.append(new Option(`${set.name} (${set.error ? "unreadable" : plural(set.count, "key")})`, set.name));
  }
  return [group];
}

/** @param {SetInfo} set */
function describe(set) {
  if (set.error) return "The server cannot read this set.";
  if (set.sample) return `Generated ids, ${size(set.key_bytes)} in all.`;
  const sentences = [`${size(set.key_bytes)} of keys.`, describeRules(set.key_rules, set.key_columns)];
  if (set.public) sentences.push("It is public.");
  if (set.share_keys) sentences.push("It shares its keys.");
  return sentences.join(" ");
}

function showChosen() {
  const set = chosenSet();
  byId("set-note").textContent = set ? describe(set) : "";
  byId("set-actions").hidden = !set || set.read_only;
  byId("confirm-delete").hidden = true;
}
select.addEventListener("input", showChosen);

async function listMore() {
  const page = await fetchPage(next);
  next = page.next ?? "";
  addSets(page.sets, select.value);
  showNotice(`${plural(sets.size, "set")} are now in the list${next ? ", and the server has more" : ""}.`);
}

/** Chooses the first set whose name begins with what was typed. */
async function findSet() {
  const field = byId("set-name", HTMLInputElement);
  const start = field.value.trim();
  if (!start) throw new Problem("There is no name to look for.", "Type one, or its first letters.", field);
  // A page begins after a name, so this asks for one just before those that are wanted.
  const lastBefore = String.fromCharCode(start.charCodeAt(start.length - 1) - 1);
  const page = await fetchPage(`${start.slice(0, -1)}${lastBefore}`.padEnd(100, "z"));
  const found = page.sets.filter((set) => set.name.startsWith(start));
  const first = found[0] ?? [...sets.values()].find((set) => set.name.startsWith(start));
  if (!first) throw new Problem(`No set's name begins with “${start}”.`, "Case matters in a name.", field);
  addSets(found, first.name);
}

/** @param {AbortSignal} signal */
async function deleteSet(signal) {
  const set = chosenSet();
  if (!set) return;
  showProgress(`Deleting ${set.name}`);
  const url = setURL(set.name);
  try {
    await respond(url, token(), { method: "DELETE", headers: set.etag ? { "If-Match": set.etag } : {}, signal });
  } catch (error) {
    if (/** @type {{status?: number}} */ (error).status !== 412) throw error;
    addSets([await request(url, token(), { signal })], set.name);
    throw new Problem(`${set.name} has changed since it was listed, so it was kept.`, "Look at it, and try again.");
  }
  sets.delete(set.name);
  addSets([], "", set);
  showNotice(`Deleted ${set.name}.`);
  select.focus();
}

/**
 * @param {string} id Of a button.
 * @param {() => Promise<void>} work
 */
function onClick(id, work) {
  byId(id).addEventListener("click", () => work().then(clearError, showError));
}

onClick("use-token", loadSets);
onClick("more-sets", listMore);
onClick("find-set", findSet);
enterPresses(byId("token"), byId("use-token"));
enterPresses(byId("set-name"), byId("find-set"));

byId("delete-set").addEventListener("click", () => {
  byId("delete-question").textContent = `Delete ${select.value} from the server? That cannot be undone.`;
  byId("set-actions").hidden = true;
  byId("confirm-delete").hidden = false;
  byId("keep-set").focus();
});
byId("keep-set").addEventListener("click", () => {
  showChosen();
  byId("delete-set").focus();
});
byId("really-delete").addEventListener("click", () => perform(deleteSet, { isWrite: true }));
