import { SetmeetError } from "./error.js";
import { drive, instantiate } from "./runtime.js";
import { chunksOf } from "./text.js";
import { unpacked } from "./unpack.js";

/** @import { KeyRules } from "../setmeet.js" */
/** @import { Notice } from "./session.js" */

/** @typedef {{blob: Blob, name: string, keyRules: KeyRules}} DiffFile */

/**
 * @typedef {object} Diff
 * @property {"diff"} kind
 * @property {DiffFile} mine
 * @property {DiffFile} theirs
 * @property {string} ignored The columns that are not compared, written as the key is.
 * @property {"page" | "csv" | "jsonl"} format The outcome is a Differences for the page, or else a Blob.
 */

/**
 * @typedef {object} Change
 * @property {"only_mine" | "only_theirs" | "changed"} kind
 * @property {string[]} mine The cells, or none if this side lacks the record.
 * @property {string[]} theirs
 * @property {number[]} changed The places of the cells that differ.
 * @property {string} note It may say why a row has no partner.
 */

/**
 * @typedef {object} Differences
 * @property {string[]} columns
 * @property {number[]} key The places of the key's columns.
 * @property {Record<Change["kind"] | "same", number>} counts
 * @property {Change[]} changes The first ones of each kind.
 */

/**
 * Compares two files in this thread, as the host that wasm/ calls.
 * @param {Diff} job
 * @param {(notice: Notice) => void} notify
 * @param {AbortSignal} [signal]
 * @returns {Promise<Differences | Blob>}
 */
export async function runDiff(job, notify, signal) {
  const [program, mine, theirs] = await Promise.all([instantiate(), unpacked(job.mine.blob), unpacked(job.theirs.blob)]);
  /** @type {Change[]} */
  const changes = [];
  /** @type {Blob[]} */
  const parts = [];
  /** @type {"mine" | "theirs"} */
  let reading = "mine";
  const host = {
    job,
    /** @type {() => Promise<Uint8Array | null>} */
    read: async () => null,
    /** @param {"mine" | "theirs"} side */
    async rewind(side) {
      reading = side;
      const onProgress = (/** @type {number} */ fraction) =>
        notify({ type: "progress", progress: { phase: "hashing", fraction } });
      host.read = chunksOf({ mine, theirs }[side], job[side].keyRules.encoding ?? "", onProgress);
    },
    change: (/** @type {Change} */ change) => changes.push(change),
    write: (/** @type {Uint8Array<ArrayBuffer>} */ chunk) => parts.push(new Blob([chunk])),
  };
  try {
    const outcome = await drive(program, () => host, signal);
    return job.format === "page" ? { ...outcome, changes } : new Blob(parts);
  } catch (error) {
    if (error instanceof SetmeetError && error.problem) error.problem.side = reading;
    throw error;
  }
}
