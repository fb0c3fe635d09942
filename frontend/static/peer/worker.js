import { run } from "./jobs.js";
import { loadModules } from "./runtime.js";

self.onmessage = async ({ data: { modules, ...job } }) => {
  loadModules(modules)
    .then((loaded) => modules || self.postMessage({ type: "modules", modules: loaded }))
    .catch(() => {}); // The job reports a failure to load, and goes on if the page cannot be given the modules.
  try {
    const outcome = await run(job, (notice) => {
      self.postMessage(notice, { transfer: notice.type === "output" ? [notice.matches.buffer, notice.rest.buffer] : [] });
    });
    // The lock's outcome is a function, which stays here and answers every later message.
    if (job.kind === "lock") self.onmessage = ({ data }) => self.postMessage(outcome(data));
    self.postMessage({ type: "done", outcome: job.kind === "lock" ? undefined : outcome });
  } catch (error) {
    const { code, message, status, problem } = /** @type {import("./error.js").SetmeetError} */ (error);
    self.postMessage({
      type: "error",
      byCaller: error instanceof TypeError,
      code: typeof code === "string" ? code : "session",
      message,
      status,
      problem,
    });
  }
};
