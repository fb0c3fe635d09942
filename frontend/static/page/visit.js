// The table of this visit's runs.

import { byId, make } from "./dom.js";
import { count, size, time } from "./format.js";
import { chosenLink, secondsOn } from "./links.js";

/** @import { Stats } from "../setmeet.js" */
/** @import { Cost } from "./cost.js" */

/** @type {{subject: string, cost: Cost, stats: Stats}[]} */
const runs = [];

/**
 * @param {string} subject What was compared, and under which rules. Runs of one subject stand together.
 * @param {Cost} cost
 * @param {Stats} stats
 */
export function addRun(subject, cost, stats) {
  runs.push({ subject, cost, stats });
  showRuns();
  byId("visit").hidden = false;
}

function showRuns() {
  const link = chosenLink();
  const rows = [];
  for (const [subject, group] of Map.groupBy(runs, (run) => run.subject)) {
    rows.push(make("tr", "group", Object.assign(make("th", "", subject), { colSpan: 6 })));
    for (const { cost, stats } of group) {
      const cells = [
        cost.label,
        size(cost.bytes),
        count(cost.rounds),
        time(secondsOn(cost.flights, link)),
        time(stats.seconds),
        `${stats.exact ? "" : "≤ "}${count(stats.common)}`,
      ];
      rows.push(make("tr", "", ...cells.map((cell) => make("td", "", cell))));
    }
  }
  byId("visit-link").textContent = `Time on ${link.name}`;
  byId("visit-runs").replaceChildren(...rows);
}
byId("link").addEventListener("input", showRuns);
