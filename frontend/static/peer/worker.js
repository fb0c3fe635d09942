import { run } from "./jobs.js";

self.onmessage = async ({ data: job }) => {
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
