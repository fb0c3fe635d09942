// The box that the user must tick before anything leaves the tab that is a key, or may be one.

import { Problem } from "./alert.js";
import { byId } from "./dom.js";
import { chosenMethod } from "./methods.js";
import { isGenerated, keyHeadings } from "./mine.js";
import { place } from "./theirs.js";

const box = byId("consent", HTMLInputElement);

/** Returns what the user must agree to, if anything, and what to say if they have not. */
function question() {
  if (place() === "server" && chosenMethod().sendsKeys && !isGenerated()) {
    const advice = "Tick the box to allow that, or choose a method that sends none.";
    return {
      text: "Let this method send my keys to the server",
      refusal: new Problem("This method sends your keys to the server.", advice, box),
    };
  }
  // Only the user can tell a header from a first row of keys.
  const headings = place() === "person" ? keyHeadings() : [];
  if (headings.length === 0) return undefined;
  const quoted = headings.map((heading) => `“${heading.slice(0, 100)}”`).join(" and ");
  const claim = headings.length === 1 ? "is a heading, not a key. Tell it" : "are headings, not keys. Tell them";
  const advice = "If it is, tick the box to send the key's headings. If not, tick “The first row is data”.";
  return {
    text: `${quoted} ${claim} to my guest and the server`,
    refusal: new Problem("Is the table's first row a header?", advice, box),
  };
}

/** Shows the box if it is needed. A tick holds only for the words that stood beside it. */
export function showConsent() {
  const text = question()?.text ?? "";
  if (text !== byId("consent-text").textContent) box.checked = false;
  byId("consent-text").textContent = text;
  byId("consent-label").hidden = !text;
}

export function requireConsent() {
  showConsent();
  const asked = question();
  if (asked && !box.checked) throw asked.refusal;
}

byId("form").addEventListener("preview", showConsent);
byId("form").addEventListener("input", ({ target }) => {
  // Consent to sending keys holds for these keys, this set and this method alone.
  if (target !== box && place() === "server") box.checked = false;
});
