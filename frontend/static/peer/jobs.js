import { drive, instantiate } from "./runtime.js";
import { runIntersection } from "./session.js";
import { chunksOf, unpacked } from "./text.js";

/** @import { Intersection, Notice } from "./session.js" */

/** @typedef {Intersection | {kind: "preview", blob: Blob, encoding: string, keyRules: import("../setmeet.js").KeyRules} | {kind: "lock"}} Job */

/**
 * Runs a job in this thread.
 * @param {Job} job
 * @param {(notice: Notice) => void} notify
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function run(job, notify, signal) {
  if (job.kind === "intersect") return runIntersection(job, notify, signal);
  if (job.kind === "lock") return drive(await instantiate(), () => ({ job }));
  const read = chunksOf(await unpacked(job.blob), job.encoding, () => {});
  return drive(await instantiate(), () => ({ job, read, rewind: async () => {} }), signal);
}
