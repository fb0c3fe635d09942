import { clearError, showError } from "./alert.js";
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

/**
 * Runs one of chores.js's functions in a Worker.
 * @param {"generate" | "search"} name
 * @param {unknown} argument
 * @param {AbortSignal} signal
 * @returns {Promise<any>}
 */
export function chore(name, argument, signal) {
  signal.throwIfAborted();
  const worker = new Worker(new URL("chores.js", import.meta.url), { type: "module" });
  worker.postMessage({ name, argument });
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => reject(signal.reason));
    worker.onmessage = ({ data }) => (data.error ? reject(new Error(data.error)) : resolve(data.result));
    worker.onerror = () => reject(Object.assign(new Error("a part of this page could not be loaded"), { code: "unreachable" }));
  }).finally(() => worker.terminate());
}
