// The page's one long task, with its progress bar, and the Worker that helps with it.

import { SetmeetError } from "../peer/error.js";
import { sleep, unlessAborted } from "../peer/greet.js";
import { clearError, Problem, showError } from "./alert.js";
import { byId } from "./dom.js";

/**
 * @typedef {object} Task
 * @property {AbortController} stop
 * @property {boolean} isWrite Whether it changes a set. Only the user may cancel such a task.
 * @property {Promise<boolean>} succeeded
 */

/** In milliseconds: how long a task may show no progress before the server is tried, and how long that may take. */
const patience = { quiet: 2000, warning: 3000, end: 30_000 };

/** @type {Task | undefined} */
let current;
let progressedAt = 0;

byId("cancel").addEventListener("click", () => {
  if (!current) return;
  if (current.isWrite) showNotice("Cancelled. The server keeps the change only if it had all of it already.");
  else showNotice(byId("invitation").hidden ? "Cancelled." : "Cancelled. Your link no longer works.");
  current.stop.abort();
  byId("run").focus();
});

// The start of a task moves the page, so the second half of a double click may land on another button.
/** @type {Element | null} */
let firstPressed = null;
/** @param {MouseEvent} event */
function dropStrayClick(event) {
  const button = /** @type {Element} */ (event.target).closest("button");
  if (event.detail <= 1) {
    firstPressed = button;
  } else if (button && button !== firstPressed) {
    event.preventDefault();
    event.stopPropagation();
  }
}
document.addEventListener("click", dropStrayClick, { capture: true });

/**
 * Ends the running comparison, if there is one, and says why.
 * @param {string} why
 */
export function interrupt(why) {
  if (!current || current.isWrite || current.stop.signal.aborted) return;
  current.stop.abort();
  showNotice(why);
}

/** Waits for a change to a set that is under way, and reports whether nothing went wrong with it. */
export async function writesDone() {
  if (!current?.isWrite) return true;
  showNotice("The comparison starts as soon as the server has the set.");
  return current.succeeded;
}

/** Waits until no task is running. */
export async function taskEnded() {
  while (current) await current.succeeded;
}

/**
 * Runs a task, in place of any comparison. While a set is being changed, it does nothing.
 * @param {(signal: AbortSignal) => Promise<void>} work
 * @param {{isWrite?: boolean}} [options]
 */
export function perform(work, { isWrite = false } = {}) {
  if (current?.isWrite) return;
  current?.stop.abort();
  clearError();
  showNotice("");
  showProgress("Starting");
  byId("working").hidden = false;
  byId("working").scrollIntoView({ block: "nearest" });
  const stop = new AbortController();
  current = { stop, isWrite, succeeded: attempt(work, stop) };
}

/**
 * @param {(signal: AbortSignal) => Promise<void>} work
 * @param {AbortController} stop
 */
async function attempt(work, stop) {
  try {
    await unlessAborted(Promise.race([work(stop.signal), watchServer(stop.signal)]), stop.signal);
    return true;
  } catch (error) {
    if (!stop.signal.aborted) showError(error);
    return false;
  } finally {
    stop.abort();
    if (current?.stop === stop) {
      current = undefined;
      byId("working").hidden = true;
    }
  }
}

/**
 * Says so when a task is held up by a server that has stopped answering, and fails if that lasts.
 * Even the start of a Worker waits for the server, and a browser sets no limit on that.
 * @param {AbortSignal} signal
 */
async function watchServer(signal) {
  for (;;) {
    await sleep(patience.quiet, signal);
    if (performance.now() - progressedAt < patience.quiet) continue;
    const askedAt = performance.now();
    const warning = setTimeout(() => (byId("silence").hidden = progressedAt > askedAt), patience.warning);
    const timeout = AbortSignal.timeout(patience.end);
    const asked = fetch(new URL("icon.svg", import.meta.url), { cache: "no-store", signal: AbortSignal.any([signal, timeout]) });
    // A refusal is an answer too, and the task meets it by itself if it needs the server.
    await asked.then((response) => response.blob()).catch(() => {});
    clearTimeout(warning);
    byId("silence").hidden = true;
    if (timeout.aborted && progressedAt < askedAt) {
      throw new SetmeetError("unreachable", `it has shown no sign of life for ${patience.end / 1000} s`);
    }
  }
}

/**
 * @param {string} phase
 * @param {number} [fraction] Without one, the bar only shows that work goes on.
 */
export function showProgress(phase, fraction) {
  progressedAt = performance.now();
  byId("phase").textContent = phase;
  if (fraction === undefined) byId("progress").removeAttribute("value");
  else byId("progress", HTMLProgressElement).value = fraction;
}

/**
 * Shows a wait for a person, whose length says nothing about the server.
 * @param {string} phase
 */
export function showWait(phase) {
  showProgress(phase);
  progressedAt = Infinity;
}

/** @param {string} text It is shown until the next task, and an empty one shows nothing. */
export function showNotice(text) {
  byId("status").textContent = text;
}

// It stays, so that results can be searched with the server gone.
const helper = new Worker(new URL("background.js", import.meta.url), { type: "module" });
const lost = new Promise((resolve) => {
  helper.onerror = () => resolve(new Problem("A part of this page did not load.", "Reload it."));
});

/**
 * Runs one of background.js's functions in a Worker.
 * @param {"generate" | "search"} name
 * @param {unknown} argument
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export function inBackground(name, argument, signal) {
  signal.throwIfAborted();
  const { port1, port2 } = new MessageChannel();
  helper.postMessage({ name, argument }, [port2]);
  return new Promise((resolve, reject) => {
    lost.then(reject);
    signal.addEventListener("abort", () => reject(signal.reason));
    port1.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.result));
  }).finally(() => port1.close());
}
