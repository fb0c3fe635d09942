// The links on which the page works out a session's time. They are those of the benchmarks.

import { byId } from "./dom.js";

/** @typedef {{name: string, roundTrip: number, bandwidth: number}} Link In milliseconds, and bits a second. */

/** @type {Record<string, Link>} */
const links = {
  lan: { name: "a local network", roundTrip: 0.5, bandwidth: 1e9 },
  wan: { name: "broadband", roundTrip: 50, bandwidth: 50e6 },
  mobile: { name: "a mobile link", roundTrip: 150, bandwidth: 5e6 },
};

/** TCP sends this many bytes before it first waits for an answer. */
const firstWindow = 14_480;
/** A packet of 1,500 bytes carries 1,448. */
const packetShare = 1448 / 1500;

const select = byId("link", HTMLSelectElement);
for (const [id, { name, roundTrip, bandwidth }] of Object.entries(links)) {
  const label = `${name.replace(/^a /, "")}: ${roundTrip} ms, ${(bandwidth / 1e6).toLocaleString("en")} Mbit/s`;
  select.append(new Option(label, id, id === "wan", id === "wan"));
}

export const chosenLink = () => /** @type {Link} */ (links[select.value]);

/**
 * Returns the seconds that a new TCP connection takes to carry messages, each after the one before.
 * @param {{sent: boolean, bytes: number}[]} messages
 * @param {Link} link
 */
export function secondsOn(messages, link) {
  const roundTrip = link.roundTrip / 1000;
  const rate = (link.bandwidth / 8) * packetShare;
  const windows = { mine: firstWindow, theirs: firstWindow };
  let seconds = roundTrip; // The handshake.
  for (const { sent, bytes } of messages) {
    const side = sent ? "mine" : "theirs";
    let left = bytes;
    // A window doubles in each round trip in which it is filled, until the rate is the limit.
    while (left > windows[side] && windows[side] < rate * roundTrip) {
      seconds += roundTrip;
      left -= windows[side];
      windows[side] *= 2;
    }
    seconds += left / rate + roundTrip / 2;
  }
  return seconds;
}
