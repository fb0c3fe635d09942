// What a session cost, beside what the naive exchange does.

import { byId, make, meter } from "./dom.js";
import { count, roughly, size, time } from "./format.js";
import { chosenLink, secondsOn } from "./links.js";

/** @import { Stats } from "../setmeet.js" */

/**
 * @typedef {object} Cost
 * @property {string} label
 * @property {number} bytes
 * @property {number} rounds
 * @property {{sent: boolean, bytes: number}[]} flights What has to cross the link, one after another.
 * @property {number} [seconds] What the whole run took here. It is missing if the cost is computed.
 * @property {boolean} [isEstimate] Whether the other side's keys are taken to be as long as this side's.
 */

/** @type {Cost[]} */
let shown = [];

/**
 * The naive exchange is given its best case, in which both sets cross at the same time.
 * @param {number} sent
 * @param {number} received
 */
const naiveFlights = (sent, received) => [{ sent: true, bytes: Math.max(sent, received) }];

/**
 * @param {string} label
 * @param {Stats} stats
 * @param {Cost["flights"]} messages
 * @returns {Cost}
 */
export function measured(label, stats, messages) {
  const flights = stats.method === "naive" ? naiveFlights(stats.bytes_sent, stats.bytes_received) : messages;
  return { label, bytes: stats.bits / 8, rounds: stats.rounds, flights, seconds: stats.seconds };
}

/**
 * Works out the naive exchange where running it would send someone's keys.
 * @param {Stats} stats
 * @param {number} [theirBytes] A person does not tell it.
 * @returns {Cost}
 */
export function computed(stats, theirBytes) {
  const isEstimate = theirBytes === undefined;
  const sent = stats.key_bytes;
  const received = theirBytes ?? (sent / Math.max(stats.mine, 1)) * stats.theirs;
  const label = isEstimate ? "naive, estimated" : "naive, computed";
  return { label, bytes: sent + received, rounds: 2, flights: naiveFlights(sent, received), isEstimate };
}

/**
 * Says where the naive exchange's figures come from.
 * @param {Cost} [naive]
 */
function noteOn(naive) {
  if (!naive) return "As measured just now.";
  if (naive.seconds !== undefined) return "The naive exchange sends both sets. Both were run just now.";
  if (naive.isEstimate) return "The naive exchange sends both sets. It is estimated, as if their keys were as long as yours.";
  return "The naive exchange sends both sets, so it is computed and not run.";
}

/**
 * Shows a session's bytes, round trips and times beside those of the naive exchange.
 * @param {Cost} ours
 * @param {Cost} [naive] None if the method was naive itself.
 */
export function showCost(ours, naive) {
  shown = naive ? [ours, naive] : [ours];
  const ratio = naive ? naive.bytes / ours.bytes : 0;
  byId("saving").textContent = ratio >= 1.1 ? `${roughly(ratio)} times fewer bytes` : `${size(ours.bytes)} in all`;
  byId("cost-note").textContent = noteOn(naive);
  showMeasures();
  byId("cost-card").hidden = false;
}

function showMeasures() {
  const link = chosenLink();
  byId("costs").replaceChildren(
    measure("Bytes", "", (cost) => cost.bytes, size),
    measure("Round trips", "", (cost) => cost.rounds, count),
    measure(`Time on ${link.name}`, "the network's part, computed", (cost) => secondsOn(cost.flights, link), time),
    measure("Time here", "the whole run, measured", (cost) => cost.seconds, time),
  );
}
byId("link").addEventListener("input", showMeasures);

/**
 * Returns the bars for one measure. All in it are of one kind, measured or computed.
 * @param {string} title
 * @param {string} note
 * @param {(cost: Cost) => number | undefined} valueIn
 * @param {(value: number) => string} format
 */
function measure(title, note, valueIn, format) {
  const most = Math.max(...shown.map((cost) => valueIn(cost) ?? 0));
  const rows = shown.map((cost, i) => {
    const value = valueIn(cost);
    const figure =
      value === undefined ? [make("span", ""), make("i", "", "not run")] : [meter(value / most), make("b", "", format(value))];
    return make("div", i === 0 ? "cost mine" : "cost naive", make("span", "", cost.label), ...figure);
  });
  return make("div", "", make("h3", "", title, " ", make("small", "", note)), ...rows);
}
