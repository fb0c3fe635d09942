// The frame that shows a report, a comparison or a history.

import { byId } from "../dom.js";

/**
 * Shows a document, or none. Each gets a new frame, because to load a second into
 * one frame would add a step to the browser's history that leads nowhere.
 * @param {Blob} [page] It was fetched by the caller, since a frame could not send the token.
 */
export function showInFrame(page) {
  const old = byId("report", HTMLIFrameElement);
  URL.revokeObjectURL(old.src);
  const frame = /** @type {HTMLIFrameElement} */ (old.cloneNode());
  frame.removeAttribute("src");
  frame.hidden = !page;
  if (page) {
    frame.src = URL.createObjectURL(page);
    frame.addEventListener("load", () => {
      if (!frame.contentDocument) return;
      leadLinksHere(frame.contentDocument);
      scrollToSectionsInPlace(frame.contentDocument);
      nameThisServer(frame.contentDocument);
    });
  }
  old.replaceWith(frame);
}

/**
 * Has a history's links to reports open them on this page, which has the token.
 * @param {Document} shown
 */
function leadLinksHere(shown) {
  for (const link of shown.querySelectorAll("a")) {
    const id = link.getAttribute("href")?.match(/^runs\/(\w+)\/report$/)?.[1];
    if (!id) continue;
    link.href = new URL(`#report=${id}`, location.href).href;
    link.target = "_top";
  }
}

/**
 * Keeps the links to a document's own sections out of the browser's history. Such a step would
 * outlive its frame, and Back would then do nothing.
 * @param {Document} shown
 */
function scrollToSectionsInPlace(shown) {
  for (const link of shown.querySelectorAll("a")) {
    const address = link.getAttribute("href") ?? "";
    const section = address.startsWith("#") ? shown.getElementById(decodeURIComponent(address.slice(1))) : null;
    if (!section) continue;
    link.addEventListener("click", (event) => {
      event.preventDefault();
      section.scrollIntoView();
      section.tabIndex = -1; // The keyboard goes on from there, as it would after the link.
      section.focus({ preventScroll: true });
    });
  }
}

/**
 * Completes the command that repeats a run. A run file leaves out its server's address, since it may be published.
 * @param {Document} shown
 */
function nameThisServer(shown) {
  const server = new URL(".", location.href).href.replace(/\/$/, "");
  const isPlain = /^[\w:/.-]+$/.test(server);
  const word = isPlain ? server : `'${server.replaceAll("'", "%27")}'`;
  const texts = shown.createTreeWalker(shown.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const text = texts.currentNode;
    const completed = text.nodeValue?.replace(/setmeet bench submit (SERVER|URL)\b/, () => `setmeet bench submit ${word}`);
    if (completed !== text.nodeValue) text.nodeValue = completed ?? "";
  }
}
