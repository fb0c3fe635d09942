// The tab that `setmeet bench run --peer wasm` drives. It runs the module as any page would.

import { intersect } from "../setmeet.js";

/** @type {Uint8Array[]} */
let keys = [];
let workload = "";

async function loadKeys() {
  const packed = new DataView(await (await fetch("keys", { cache: "no-store" })).arrayBuffer());
  keys = [];
  for (let at = 0; at < packed.byteLength; at += 4 + packed.getUint32(at, true)) {
    keys.push(new Uint8Array(packed.buffer, at + 4, packed.getUint32(at, true)));
  }
}

/** @param {{url: string, workload: string, options: import("../setmeet.js").Options}} job */
async function trial(job) {
  if (job.workload !== workload) await loadKeys();
  workload = job.workload;
  const dialed = performance.now(); // The module's first act is to ask the server for the set's key rules.
  const { matches, stats } = await intersect(keys, job.url, job.options);
  const dialLatencyMs = performance.now() - dialed;
  let place = 0;
  const shared = matches.map((match) => (place = keys.indexOf(match, place)));
  const latencyMs = 1000 * stats.latency_seconds;
  return { shared, latencyMs, dialLatencyMs, busyMs: 1000 * stats.busy_seconds, memory: stats.memory_bytes };
}

/** @type {object} */
let answer = { agent: navigator.userAgent };
for (;;) {
  const job = await (await fetch("next", { method: "POST", body: JSON.stringify(answer) })).json();
  answer = await trial(job).catch((error) => ({ error: String(error) }));
}
