// The methods that the page offers.

import { byId, checked } from "./dom.js";
import { chosenLink } from "./links.js";

/** @import { Options } from "../setmeet.js" */

/**
 * @typedef {object} Method
 * @property {string} id What a run file calls it.
 * @property {string} label What a result calls it.
 * @property {string} note
 * @property {Options} options
 * @property {boolean} [sendsKeys]
 */

/** @type {Method} */
export const naive = {
  id: "naive",
  label: "naive",
  note: "Both sides send all their keys.",
  options: { method: "naive" },
  sendsKeys: true,
};

/** @type {Method} A room's host only answers. */
const guestsChoice = {
  id: "guest",
  label: "your guest's method",
  note: "Your guest chooses the method. The network is only for the times that this page computes.",
  options: {},
};

/** @returns {Method[]} */
function methods() {
  const { name, roundTrip, bandwidth } = chosenLink();
  return [
    {
      id: "auto-bytes",
      label: "auto, fewest bytes",
      note: "This method takes more round trips to send less. It sends no key.",
      options: { optimize: "bytes" },
    },
    {
      id: "auto",
      label: `auto, for ${name}`,
      note: `This method plans for the least time on ${name}. It sends no key.`,
      options: { roundTrip, bandwidth },
    },
    {
      id: "paper",
      label: "1984, exact",
      note: "As published: plain bit tables, and then the keys that are left.",
      options: { method: "paper", optimize: "bytes" },
      sendsKeys: true,
    },
    {
      id: "stable",
      label: "1984, no proof",
      note: "Plain bit tables until nothing changes. It sends no key, and may be wrong.",
      options: { method: "paper", paper: { stop: "stable" } },
    },
    naive,
  ];
}

export function chosenMethod() {
  if (checked("place") === "person") return guestsChoice;
  const { value } = byId("method", HTMLSelectElement);
  return /** @type {Method} */ (methods().find(({ id }) => id === value));
}
