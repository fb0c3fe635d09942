import { byId, make, meter } from "./dom.js";
import { count, roughly, size, time } from "./format.js";

/** @import { Stats } from "../setmeet.js" */

/** @typedef {{bytes: number, rounds: number, seconds: number, computed?: boolean}} Cost */

const assumedBandwidth = 50e6;

/**
 * @param {Stats} stats
 * @returns {Cost}
 */
export const measured = (stats) => ({ bytes: stats.bits / 8, rounds: stats.rounds, seconds: stats.seconds });

/**
 * Works out the naive exchange where running it would send someone's keys.
 * @param {Stats} stats
 * @param {number} theirBytes
 * @returns {Cost}
 */
export function computed(stats, theirBytes) {
  const bytes = stats.key_bytes + theirBytes;
  return { bytes, rounds: 2, seconds: (8 * bytes) / assumedBandwidth + 2 * stats.round_trip_seconds, computed: true };
}

/**
 * Says where the naive exchange's figures come from.
 * @param {Cost} [naive]
 */
function noteOn(naive) {
  if (!naive) return "As measured just now.";
  if (!naive.computed) return "The naive exchange sends both sets. Both were run just now.";
  return `Sending both sets is computed here, and run only on generated keys. Its time is the transfer alone, at ${assumedBandwidth / 1e6} Mbit/s.`;
}

/**
 * Shows a session's bytes, round trips and time beside those of the naive exchange.
 * @param {string} method
 * @param {Cost} ours
 * @param {Cost} [naive] None if the method was naive itself.
 */
export function showCost(method, ours, naive) {
  const ratio = naive ? naive.bytes / ours.bytes : 0;
  byId("saving").textContent = ratio >= 1.1 ? `${roughly(ratio)} times fewer bytes` : `${size(ours.bytes)} in all`;
  byId("cost-note").textContent = noteOn(naive);
  /** @type {[string, "bytes" | "rounds" | "seconds", (n: number) => string][]} */
  const measures = [
    ["Bytes", "bytes", size],
    ["Round trips", "rounds", count],
    ["Time", "seconds", time],
  ];
  byId("costs").replaceChildren(
    ...measures.map(([title, field, format]) => {
      const most = Math.max(ours[field], naive?.[field] ?? 0);
      /** @type {(name: string, cost: Cost, kind: string) => HTMLElement} */
      const row = (name, cost, kind) =>
        make("div", `cost ${kind}`, make("span", "", name), meter(cost[field] / most), make("span", "", format(cost[field])));
      return make(
        "div",
        "",
        make("h3", "", title),
        row(method, ours, "mine"),
        naive ? row(naive.computed ? "naive, computed" : "naive", naive, "naive") : "",
      );
    }),
  );
  byId("cost-card").hidden = false;
}
