import { runDiff } from "./diff.js";
import { drive, instantiate } from "./runtime.js";
import { runIntersection } from "./session.js";
import { chunksOf } from "./text.js";
import { unpacked } from "./unpack.js";

/** @import { Intersection, Notice } from "./session.js" */

/** @typedef {Intersection | {kind: "preview", blob: Blob, name: string, keyRules: import("../setmeet.js").KeyRules} | {kind: "lock"} | import("./diff.js").Diff} Job */

/**
 * Runs a job in this thread.
 * @param {Job} job
 * @param {(notice: Notice) => void} notify
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
export async function run(job, notify, signal) {
  if (job.kind === "diff") return runDiff(job, notify, signal);
  if (job.kind === "lock") return drive(await instantiate(), () => ({ job }));
  if (job.kind !== "preview") return runIntersection(job, notify, signal);
  const read = chunksOf(await unpacked(job.blob), job.keyRules.encoding ?? "", () => {});
  return drive(await instantiate(), () => ({ job, read }), signal);
}
