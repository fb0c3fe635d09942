import { isChannel, withChannel } from "./channel.js";
import { collector, keyCollector } from "./collect.js";
import { launch } from "./launch.js";
import { jobOf } from "./options.js";
import { inputOf } from "./pack.js";

/** @import { Channel, Options, Result } from "../setmeet.js" */
/** @import { Intersection, Notice } from "./session.js" */

/**
 * Plays one side of a session, from the caller's keys to its result.
 * @param {Intersection["kind"]} kind
 * @param {unknown} keys
 * @param {string | Channel} target A URL that has been checked, or a channel.
 * @param {Options} options
 * @param {(notice: Notice) => void} [onNotice]
 * @returns {Promise<Result<any>>}
 */
export async function playSide(kind, keys, target, options, onNotice = () => {}) {
  if (!isChannel(target)) return runJob({ kind, url: target }, keys, options, onNotice);
  return withChannel(target, (inbox, send) =>
    runJob({ kind, url: "", inbox }, keys, options, (notice) => {
      if (notice.type === "frame") send(notice.frame);
    }),
  );
}

/**
 * @param {Pick<Intersection, "kind" | "url" | "inbox">} place
 * @param {unknown} keys
 * @param {Options} options
 * @param {(notice: Notice) => void} onNotice
 * @returns {Promise<Result<any>>}
 */
async function runJob(place, keys, options, onNotice) {
  const { signal, onMessage, onProgress, blobs = false, ...settings } = options;
  const job = jobOf(settings);
  const { blob, list, files } = await inputOf(keys, signal);
  if (list && (job.keyRules.key || job.keyRules.encoding))
    throw new TypeError("key and encoding are for a File or Blob, not a list");
  const matches = collector(list, blobs);
  const rest = collector(list, blobs);
  const theirs = keyCollector(list, blobs);
  const { stats, header } = await launch({ ...job, ...place, blob, list: Boolean(list), files, blobs }, signal, (notice) => {
    if (notice.type === "message") onMessage?.(notice.message);
    if (notice.type === "progress") onProgress?.(notice.progress);
    if (notice.type === "theirs") theirs.add(notice.keys);
    // That rule tells only whether the sets meet.
    if (notice.type === "output" && settings.paper?.stop !== "disjoint") {
      matches.add(notice.matches);
      rest.add(notice.rest);
    }
    onNotice(notice);
  });
  return {
    matches: matches.result(),
    rest: rest.result(),
    ...(job.onlyTheirs && place.kind === "intersect" && { onlyTheirs: /** @type {any} */ (theirs.result()) }),
    header: blobs ? new Blob([header]) : new TextDecoder().decode(header),
    stats,
    warnings: stats.exact ? [] : ["the result is not proven, and may count a key as shared that is not"],
  };
}
