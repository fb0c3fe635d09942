import { SetmeetError } from "./error.js";

/** @import { Job } from "./jobs.js" */
/** @import { Notice } from "./session.js" */

/**
 * Runs a job in a Worker of its own, so that an abort is immediate and its memory
 * goes with it. Node has no such Worker, and runs it in this thread.
 * @param {Job} job
 * @param {AbortSignal | undefined} signal
 * @param {(notice: Notice) => void} notify
 * @returns {Promise<any>}
 */
export async function launch(job, signal, notify) {
  signal?.throwIfAborted();
  if (typeof Worker === "undefined") return (await import("./jobs.js")).run(job, notify, signal);

  const over = new AbortController();
  try {
    return await new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
      const onData = (/** @type {any} */ data) => (data.type === "done" ? resolve(data.outcome) : notify(data));
      startWorker(onData, reject, over.signal).postMessage(job, "inbox" in job && job.inbox ? [job.inbox] : []);
    });
  } finally {
    over.abort();
  }
}

/**
 * Starts worker.js.
 * @param {(data: any) => void} onData Gets each of its messages but an error.
 * @param {(error: unknown) => void} fail
 * @param {AbortSignal} until
 */
export function startWorker(onData, fail, until) {
  const script = new URL("worker.js", import.meta.url);
  // A page may only start a Worker of its own origin, but that one may import ours.
  const shim =
    script.origin === location.origin
      ? ""
      : URL.createObjectURL(new Blob([`import ${JSON.stringify(script)};`], { type: "text/javascript" }));
  const worker = new Worker(shim || script, { type: "module", name: "setmeet" });
  until.addEventListener("abort", () => {
    worker.terminate();
    URL.revokeObjectURL(shim);
  });
  worker.onerror = () => {
    fail(
      new SetmeetError(
        "unreachable",
        `cannot start setmeet from ${script.origin}: is the server running${shim && ", and does this page's Content-Security-Policy allow its Worker"}?`,
      ),
    );
  };
  worker.onmessage = ({ data }) => {
    try {
      if (data.type !== "error") onData(data);
      else
        fail(data.byCaller ? new TypeError(data.message) : new SetmeetError(data.code, data.message, data.status, data.problem));
    } catch (error) {
      fail(error);
    }
  };
  return worker;
}
