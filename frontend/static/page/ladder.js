import { byId, make, meter } from "./dom.js";
import { count, size } from "./format.js";

/** @import { Message } from "../setmeet.js" */

/** @type {Record<string, string>} */
const purposes = {
  hello: "size, digest and a gauge of the set",
  opening: "passes the turn to the smaller side",
  table: "a filter: drop what misses it",
  "ordered-table": "a filter that a large set can look up",
  ribbon: "a compact filter: drop what fails it",
  hits: "which cells of that table were hit",
  "coded-table": "a filter, sent as checksums of the size of the difference",
  "invertible-table": "a filter, sent as sums that give away the difference",
  more: "some of them need more checksums",
  syndromes: "more checksums",
  misses: "which cells of that table hold nothing here",
  sketch: "an older peer's checksums",
  pointers: "declines them",
  digest: "a hash of what is left",
  done: "proven: what is left is shared",
  elements: "the keys themselves",
  bits: "a plain bit table: drop what misses it",
  stop: "nothing has changed for a while",
};

/**
 * Empties the list of messages.
 * @returns {(message: Message) => void} Adds one, between the candidates that are left.
 */
export function startLadder() {
  const ladder = byId("ladder");
  ladder.replaceChildren();
  /** @type {Message | undefined} */
  let before;
  let most = 0;
  let burst = { start: 0, length: 0 };
  return (message) => {
    most = Math.max(most, message.mine, message.theirs);
    /** @type {(side: "mine" | "theirs", who: string) => HTMLElement} */
    const candidates = (side, who) => {
      const dropped = (before?.[side] ?? message[side]) - message[side];
      const parts = [count(message[side]), make("span", "drop-count", dropped > 0 ? `−${count(dropped)}` : "")];
      return make(
        "span",
        side,
        make("span", "unseen", who),
        ...(side === "mine" ? parts.reverse() : parts),
        meter(message[side] / most),
      );
    };
    const steps = message.steps.filter((step) => step !== "opening" || message.steps.length === 1);
    const what = make("span", "", steps.join(" + ") || "pass", make("small", "", purposes[steps[0] ?? "opening"] ?? ""));
    const sender = make("span", "unseen", message.sent ? "You sent" : "They sent");
    const flight = make("span", `flight ${message.sent ? "mine" : "theirs"}`, sender, what, make("b", "", size(message.bytes)));
    const rung = make("li", "rung", candidates("mine", "Your candidates:"), flight, candidates("theirs", "Their candidates:"));
    // Messages that come faster than the eye can follow appear one after another.
    if (performance.now() - burst.start > 45 * burst.length) burst = { start: performance.now(), length: 0 };
    rung.style.setProperty("--order", String(burst.length++ - (performance.now() - burst.start) / 45));
    ladder.append(rung);
    before = message;
  };
}
