// One comparison, from the two sides to all that the page shows of it.

import { computed, measured, showCost } from "./cost.js";
import { byId, make } from "./dom.js";
import { count, plural } from "./format.js";
import { startLadder } from "./ladder.js";
import { describeRules } from "./matching.js";
import { naive } from "./methods.js";
import { showOverlap } from "./overlap.js";
import { showRecords } from "./records.js";
import { record } from "./runfile.js";
import { showProgress, showWait } from "./task.js";
import { addRun } from "./visit.js";

/** @import { Message, Progress } from "../setmeet.js" */
/** @import { Side } from "./fileinput.js" */
/** @import { Method } from "./methods.js" */
/** @import { Partner, Results } from "./theirs.js" */

/** @type {Record<string, string>} */
const phases = {
  loading: "Loading the module",
  hashing: "Hashing your keys",
  session: "Talking to the other side",
  sending: "Sending keys",
  selecting: "Sorting out your records",
};

export function hideResult() {
  for (const id of ["results", "subject", "overlap-card", "cost-card", "records-card"]) byId(id).hidden = true;
}

/**
 * Holds one session, and enters it among this visit's runs.
 * @param {Side} mine
 * @param {Partner} partner
 * @param {Method} method
 * @param {{signal: AbortSignal, onMessage?: (message: Message) => void, prefix?: string}} watch The prefix goes before each phase.
 */
async function measure(mine, partner, method, { signal, onMessage, prefix = "" }) {
  /** @type {Message[]} */
  const messages = [];
  /** @param {Progress} progress */
  function onProgress({ phase, fraction }) {
    if (phase === "waiting") showWait("Waiting for your guest");
    else showProgress(prefix + phases[phase], phase === "loading" || phase === "session" ? undefined : fraction);
  }
  onProgress({ phase: "loading", fraction: 0 });
  const results = await partner.meet(mine, {
    ...method.options,
    signal,
    onProgress,
    onMessage(message) {
      messages.push(message);
      onMessage?.(message);
    },
  });
  signal.throwIfAborted();
  const { stats } = results.mine;
  const cost = measured(method.label, stats, messages);
  record(mine.isGenerated ? "generated" : "own", method.id, stats);
  // The sizes tell apart sides that have one name, such as two guests or two pasted texts.
  const sides = `${mine.name} (${mine.key}) and ${partner.name} (${partner.detail})`;
  const sizes = `${count(stats.mine)} and ${plural(stats.theirs, "key")}`;
  addRun(`${sides}: ${sizes}. ${describeRules(stats.key_rules)}`, cost, stats);
  return { results, cost };
}

/**
 * Names what a result is of.
 * @param {Side} mine
 * @param {Partner} partner
 * @param {string} rules Their descriptor.
 */
function showSubject(mine, partner, rules) {
  byId("subject-mine").replaceChildren(make("b", "", mine.name), `, ${mine.key}`);
  byId("subject-theirs").replaceChildren(make("b", "", partner.name), `, ${partner.detail}`);
  byId("subject-rules").textContent = describeRules(rules);
  byId("subject").hidden = false;
}

/**
 * @param {Results} results
 * @param {Side} side
 * @param {Side} [theirSide]
 * @returns {import("./records.js").Parts}
 */
function partsOf({ mine, theirs }, side, theirSide) {
  /** @type {import("./records.js").Parts} */
  const parts = {
    matches: { records: mine.matches, header: mine.header, side },
    rest: { records: mine.rest, header: mine.header, side },
  };
  if (theirs && theirSide) parts.theirs = { records: theirs.rest, header: theirs.header, side: theirSide };
  if (mine.onlyTheirs) {
    const keys = /** @type {Blob | string[]} */ (mine.onlyTheirs);
    const records = Array.isArray(keys) ? new Blob(keys.map((key) => `${key}\n`)) : keys;
    parts.theirs = { records, header: "", side: { keys: records, name: "Their keys", key: "", options: {} } };
  }
  return parts;
}

/**
 * @param {Side} mine
 * @param {Partner} partner
 * @param {Method} method
 * @param {AbortSignal} signal
 */
export async function compare(mine, partner, method, signal) {
  const addMessage = startLadder();
  /** @param {Message} message */
  function onMessage(message) {
    byId("results").hidden = false;
    addMessage(message);
  }
  const { results, cost } = await measure(mine, partner, method, { signal, onMessage });
  const { stats } = results.mine;
  const theirBytes = results.theirs?.stats.key_bytes ?? partner.keyBytes;
  const isNaive = stats.method === "naive";
  showSubject(mine, partner, stats.key_rules);
  showOverlap(stats);
  showCost(cost, isNaive ? undefined : computed(stats, theirBytes));
  byId("headline").focus({ preventScroll: true });
  byId("cost-card").scrollIntoView({ block: "nearest" });
  await showRecords(partsOf(results, mine, partner.side));

  // Hashing a folder once more would take as long again, for a figure that is known already.
  if (!isNaive && partner.maySendKeys(mine) && !Array.isArray(mine.keys)) {
    const baseline = await measure(mine, partner, naive, { signal, prefix: "For comparison, the naive exchange. " });
    showCost(cost, baseline.cost);
  }
  byId("summary").textContent = `${byId("headline").textContent}. ${byId("saving").textContent}.`;
}
