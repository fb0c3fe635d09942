// The host's side of a room: the link, and the wait for a guest.

import { invite } from "../setmeet.js";
import { byId } from "./dom.js";
import { blame, optionsFor } from "./fileinput.js";
import { timeOfDay } from "./format.js";

/** @import { Partner } from "./theirs.js" */

const linkField = byId("invitation-link", HTMLInputElement);
const copyButton = byId("copy-link");

export const sharesMyKeys = () => byId("share-keys", HTMLInputElement).checked;

/**
 * @param {string} url
 * @param {Date} expires
 */
function showLink(url, expires) {
  linkField.value = url;
  copyButton.textContent = "Copy the link";
  byId("invitation-end").textContent = timeOfDay(expires);
  byId("invitation").hidden = false;
  // A second press would close the room, whose link may have been sent already.
  byId("run", HTMLButtonElement).disabled = true;
  copyButton.focus();
  byId("working").scrollIntoView({ block: "nearest" });
}

function hideLink() {
  byId("invitation").hidden = true;
  byId("run", HTMLButtonElement).disabled = false;
}

linkField.addEventListener("focus", () => linkField.select());
copyButton.addEventListener("click", async () => {
  try {
    await navigator.clipboard.writeText(linkField.value);
    copyButton.textContent = "Copied";
  } catch {
    // A page has no clipboard unless it came over HTTPS or from this machine.
    linkField.focus();
    copyButton.textContent = "Selected: now copy it";
  }
});

/**
 * Returns the person who will open a link.
 * @param {Record<string, string>} rules The key rules, by their flags' names.
 * @param {string} token
 * @returns {Partner}
 */
export function guestToCome(rules, token) {
  return {
    name: "Your guest",
    detail: "who opened your link",
    maySendKeys: () => false,
    async meet(mine, options) {
      options.signal?.addEventListener("abort", hideLink);
      try {
        const { url, expires, result } = await invite(/** @type {Blob} */ (mine.keys), new URL(".", location.href), {
          ...optionsFor(mine, options, rules),
          token,
          shareKeys: sharesMyKeys(),
          onProgress(progress) {
            if (progress.phase === "session") hideLink();
            options.onProgress?.(progress);
          },
        });
        showLink(url, expires);
        return { mine: await result };
      } catch (error) {
        throw blame(error, mine);
      }
    },
  };
}
