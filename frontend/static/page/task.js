import { clearError, Problem, showError } from "./alert.js";
import { byId } from "./dom.js";

/** @type {AbortController | undefined} */
let current;

byId("cancel").addEventListener("click", () => {
  current?.abort();
  byId("status").textContent = "Cancelled.";
  byId("run").focus();
});

/**
 * Runs the page's one long task, with its progress bar. It cancels any before it.
 * @param {(signal: AbortSignal) => Promise<void>} work
 */
export async function perform(work) {
  current?.abort();
  const own = new AbortController();
  current = own;
  clearError();
  showProgress("Starting");
  byId("working").hidden = false;
  byId("working").scrollIntoView({ block: "nearest" });
  try {
    await work(own.signal);
  } catch (error) {
    if (!own.signal.aborted) showError(error);
  } finally {
    if (current === own) byId("working").hidden = true;
  }
}

/**
 * @param {string} phase
 * @param {number} [fraction] Without one, the bar only shows that work goes on.
 */
export function showProgress(phase, fraction) {
  byId("phase").textContent = phase;
  if (fraction === undefined) byId("progress").removeAttribute("value");
  else byId("progress", HTMLProgressElement).value = fraction;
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
