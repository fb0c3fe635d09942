import { SetmeetError } from "./error.js";

/** @import { Job } from "./jobs.js" */
/** @import { Notice } from "./session.js" */

/**
 * The page keeps what the first Worker has compiled. Later ones then fetch nothing, and
 * start with the code that the browser has optimized meanwhile.
 * @type {import("./runtime.js").Modules | undefined}
 */
let modules;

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
      startWorker(onData, reject, over.signal).postMessage({ ...job, modules }, "inbox" in job && job.inbox ? [job.inbox] : []);
    });
  } finally {
    over.abort();
  }
}

/**
 * Starts worker.js.
 * @param {(data: any) => void} onData Gets each of its messages but an error and the modules.
 * @param {(error: unknown) => void} fail
 * @param {AbortSignal} until
 */
export function startWorker(onData, fail, until) {
  const here = import.meta.url;
  const { origin } = new URL(here);
  const isForeign = origin !== location.origin;
  // Bundlers find the Worker's script only in an expression of just this form.
  const worker = isForeign
    ? foreignWorker(new URL("./worker.js", here), until)
    : new Worker(new URL("./worker.js", import.meta.url), { type: "module", name: "setmeet" });
  until.addEventListener("abort", () => worker.terminate());
  worker.onerror = () => {
    const policy = isForeign ? ", and does this page's Content-Security-Policy allow its Worker" : "";
    fail(new SetmeetError("unreachable", `cannot start setmeet from ${origin}: is the server running${policy}?`));
  };
  worker.onmessage = ({ data }) => {
    try {
      if (data.type === "modules") modules = data.modules;
      else if (data.type !== "error") onData(data);
      else
        fail(data.byCaller ? new TypeError(data.message) : new SetmeetError(data.code, data.message, data.status, data.problem));
    } catch (error) {
      fail(error);
    }
  };
  return worker;
}

/**
 * A page may only start a Worker of its own origin, but that one may import a script of another.
 * @param {URL} script
 * @param {AbortSignal} until
 */
function foreignWorker(script, until) {
  const shim = URL.createObjectURL(new Blob([`import ${JSON.stringify(script)};`], { type: "text/javascript" }));
  until.addEventListener("abort", () => URL.revokeObjectURL(shim));
  return new Worker(shim, { type: "module", name: "setmeet" });
}
