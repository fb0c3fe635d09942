import { byId, make, meter } from "./dom.js";
import { plural } from "./format.js";

/** @import { Member } from "./lock.js" */

/** The totals at which the count began, and among whom. */
let start = { among: "", entries: 0, messages: 0 };

/** The count starts again with the next status. */
export function recount() {
  start.among = "";
}

/** @param {number} n */
const harmonic = (n) => Array.from({ length: n }, (_, i) => 1 / (i + 1)).reduce((sum, term) => sum + term, 0);

/**
 * Shows the mean since the peers last changed, beside what the analysis expects.
 * @param {Member[]} members
 */
export function showTally(members) {
  const views = members.flatMap(({ view }) => view ?? []);
  // A waiter counts as an entry, with the token that it is owed. Else a growing queue would swell the mean.
  const waiters = views.filter(({ waiting }) => waiting).length;
  const now = {
    among: members.flatMap(({ id, view }) => (view ? id : [])).join(),
    entries: views.reduce((sum, view) => sum + view.entries, waiters),
    messages: views.reduce((sum, view) => sum + view.messages, waiters),
  };
  if (now.among !== start.among) start = now;
  const [entries, messages, others] = [now.entries - start.entries, now.messages - start.messages, Math.max(views.length - 1, 0)];
  /** @type {[string, number][]} */
  const rows = [
    ["Counted here", entries ? messages / entries : NaN],
    [`Expected: H(n−1), for n = ${views.length}`, harmonic(others)],
    ["Asking everyone: 2(n−1)", 2 * others],
  ];
  const most = Math.max(...rows.map(([, value]) => value || 0));
  byId("costs").replaceChildren(
    ...rows.flatMap(([label, value]) => [
      make("dt", "", label),
      make("dd", "", Number.isNaN(value) ? "–" : value.toFixed(2)),
      make("dd", "", meter(value / most)),
    ]),
  );
  byId("counted").textContent = `${plural(messages, "message")} for ${plural(entries, "request")}.`;
}
