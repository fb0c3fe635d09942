import { byId, make, meter } from "./dom.js";
import { plural } from "./format.js";

/** @import { Member, Status } from "./lock.js" */

/** @typedef {{ids: number[], entries: number, messages: number}} Totals The sums over the members that show a view. */

/** @type {Totals | undefined} The totals at which the count began. */
let baseline;
let baselineEpoch = 0;

/** Makes the count start again with the next status. */
export function restartTally() {
  baseline = undefined;
}

/**
 * Returns H(n), which is 1 + 1/2 + … + 1/n.
 * @param {number} n
 */
function harmonic(n) {
  let sum = 0;
  for (let i = 1; i <= n; i++) sum += 1 / i;
  return sum;
}

/** @param {Member[]} members */
function totalsOf(members) {
  /** @type {Totals} */
  const totals = { ids: [], entries: 0, messages: 0 };
  for (const { id, view } of members) {
    if (!view) continue;
    // A waiter counts as an entry, with the token that it is owed. Otherwise a growing queue would swell the mean.
    const owed = view.waiting ? 1 : 0;
    totals.ids.push(id);
    totals.entries += view.entries + owed;
    totals.messages += view.messages + owed;
  }
  return totals;
}

/**
 * Reports whether two totals are of one count. A reset hands the token to a waiter without the
 * message that it was owed, and the peers may show that only after the epoch has changed.
 * @param {Totals} before
 * @param {Totals} now
 */
function follows(before, now) {
  return now.ids.join() === before.ids.join() && now.messages >= before.messages && now.entries >= before.entries;
}

/**
 * Shows the mean since the peers or the epoch last changed, beside what the analysis expects.
 * @param {Status} status
 */
export function showTally({ members, epoch }) {
  const totals = totalsOf(members);
  if (!baseline || epoch !== baselineEpoch || !follows(baseline, totals)) baseline = totals;
  baselineEpoch = epoch;
  const entries = totals.entries - baseline.entries;
  const messages = totals.messages - baseline.messages;
  const peers = totals.ids.length;
  const others = Math.max(peers - 1, 0);

  const rows = [
    { label: "Counted here", value: entries ? messages / entries : NaN },
    { label: `Expected: H(n−1), for n = ${peers}`, value: harmonic(others) },
    { label: "Asking everyone: 2(n−1)", value: 2 * others },
  ];
  const most = Math.max(...rows.map(({ value }) => value || 0));
  const cells = rows.flatMap(({ label, value }) => [
    make("dt", "", label),
    make("dd", "", Number.isNaN(value) ? "–" : value.toFixed(2)),
    make("dd", "", meter(value / most)),
  ]);
  byId("costs").replaceChildren(...cells);
  byId("counted").textContent = `${plural(messages, "message")} for ${plural(entries, "request")}.`;
}
