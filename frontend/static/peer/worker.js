import { run } from "./jobs.js";

self.onmessage = async ({ data: job }) => {
  try {
    const outcome = await run(job, (notice) => {
      self.postMessage(notice, { transfer: notice.type === "output" ? [notice.matches.buffer, notice.rest.buffer] : [] });
    });
    self.postMessage({ type: "done", outcome });
  } catch (error) {
    const { code, message, status } = /** @type {import("./error.js").SetmeetError} */ (error);
    self.postMessage({
      type: "error",
      byCaller: error instanceof TypeError,
      code: typeof code === "string" ? code : "session",
      message,
      status,
    });
  }
};
