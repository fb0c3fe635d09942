import { intersect } from "../setmeet.js";
import { Problem, showError } from "./alert.js";
import { computed, measured, showCost } from "./cost.js";
import { byId } from "./dom.js";
import { startLadder } from "./ladder.js";
import { isGenerated, myKeys, showMine } from "./mine.js";
import { showOverlap } from "./overlap.js";
import { showRecords } from "./records.js";
import { record } from "./runfile.js";
import { perform, showProgress } from "./task.js";
import { chosenSet, loadSets, setURL, token } from "./theirs.js";

/** @import { Options, Progress } from "../setmeet.js" */

/** @typedef {{options: Options, note: string, sendsKeys?: boolean}} Method */

/** @type {Record<string, Method>} */
const methods = {
  "auto-bytes": { options: { optimize: "bytes" }, note: "Takes more round trips to send less. No key leaves this tab." },
  auto: { options: {}, note: "Plans for this link's round trip. No key leaves this tab." },
  paper: {
    options: { method: "paper", optimize: "bytes" },
    sendsKeys: true,
    note: "As published: plain bit tables, and then the keys that are left.",
  },
  stable: {
    options: { method: "paper", paper: { stop: "stable" } },
    note: "Plain bit tables until nothing changes. It sends no key, and may be wrong.",
  },
  naive: { options: { method: "naive" }, sendsKeys: true, note: "Both sides send all their keys." },
};

const phases = {
  loading: "Loading the module",
  hashing: "Hashing your keys",
  waiting: "Waiting for the guest",
  session: "Talking to the server",
  sending: "Sending keys",
  selecting: "Sorting out your records",
};

const consent = byId("consent", HTMLInputElement);
const method = () => /** @type {Method} */ (methods[byId("method", HTMLSelectElement).value]);
const needsConsent = () => Boolean(method().sendsKeys) && !isGenerated();

function showForm() {
  showMine();
  byId("method-note").textContent = method().note;
  byId("consent-label").hidden = !needsConsent();
}

byId("form").addEventListener("input", ({ target }) => {
  // Consent to sending keys holds for these keys, this set and this method alone.
  if (target !== consent) consent.checked = false;
  showForm();
});

/**
 * @param {string} prefix
 * @returns {(progress: Progress) => void}
 */
function progressOf(prefix) {
  return ({ phase, fraction }) =>
    showProgress(prefix + phases[phase], phase === "loading" || phase === "session" ? undefined : fraction);
}

/**
 * Writes a path as the command prints it, so that a download is safe to hand to rsync.
 * @param {string} path
 */
function asLine(path) {
  if (/[\r\n]/.test(path)) {
    throw new Problem(
      `The name ${JSON.stringify(path)} holds a line end, so it cannot be listed.`,
      "Rename it, or use the command with -z.",
    );
  }
  return /^[#;-]/.test(path) ? `./${path}\n` : `${path}\n`;
}

/** @param {import("../setmeet.js").Result<import("./folder.js").Member[]>} result */
function asPaths(result) {
  /** @param {{path: string}[]} members */
  const lines = (members) => new Blob([members.map(({ path }) => asLine(path)).join("")]);
  return { ...result, matches: lines(result.matches), rest: lines(result.rest), header: new Blob() };
}

/** @param {AbortSignal} signal */
async function run(signal) {
  if (!chosenSet()) await loadSets();
  const set = chosenSet();
  const { options } = method();
  const generated = isGenerated();
  const chosenMethod = byId("method", HTMLSelectElement).value;
  if (!set) throw new Problem("The server has no set for you.", "Upload one, or enter a token.");
  if (needsConsent() && !consent.checked) {
    throw new Problem(
      "This method sends your keys to the server.",
      "Tick the box to allow that, or choose a method that sends none.",
      consent,
    );
  }
  const { keys, keyRules } = await myKeys(signal);
  const shared = /** @type {const} */ ({ token: token(), signal, keyRules, blobs: true });

  for (const id of ["results", "overlap-card", "cost-card", "records-card"]) byId(id).hidden = true;
  const addMessage = startLadder();
  const watched = {
    ...options,
    ...shared,
    onProgress: progressOf(""),
    /** @param {import("../setmeet.js").Message} message */
    onMessage(message) {
      byId("results").hidden = false;
      addMessage(message);
    },
  };
  const url = setURL(set.name);
  const result = keys instanceof Blob ? await intersect(keys, url, watched) : asPaths(await intersect(keys, url, watched));
  const { stats } = result;
  // Only generated keys may be sent without asking, so only then is the naive exchange run.
  const runsNaive = generated && set.sample && stats.method !== "naive";
  const kind = generated ? "generated" : "own";
  record(kind, chosenMethod, stats);
  showOverlap(stats);
  showCost(stats.method, measured(stats), stats.method === "naive" ? undefined : computed(stats, set.key_bytes));
  byId("headline").focus({ preventScroll: true });
  byId("cost-card").scrollIntoView({ block: "nearest" });
  await showRecords(result, keys instanceof File ? keys.name : "keys");
  if (runsNaive && keys instanceof Blob) {
    const naive = await intersect(keys, url, {
      ...shared,
      method: "naive",
      onProgress: progressOf("For comparison, the naive exchange. "),
    });
    record(kind, "naive", naive.stats);
    showCost(stats.method, measured(stats), measured(naive.stats));
  }
  byId("status").textContent = `${byId("headline").textContent}. ${byId("saving").textContent}.`;
}

byId("form").addEventListener("submit", (event) => {
  event.preventDefault();
  perform(run);
});

showForm();
loadSets().catch(showError);
