import { byId, save } from "./dom.js";

/** @import { Stats } from "../setmeet.js" */

/** @type {{workload: string, method: string, stats: Stats}[]} */
const sessions = [];
const started = new Date();

/**
 * Keeps a session's figures for the run file.
 * @param {string} workload What was compared. It must not tell of the user's data.
 * @param {string} method
 * @param {Stats} stats
 */
export function record(workload, method, stats) {
  sessions.push({ workload: `${workload} ${stats.mine},${stats.theirs},${stats.common}`, method, stats });
}

/** Every session of this visit, with those of one kind as the trials of a cell. */
function runFile() {
  const cells = Map.groupBy(sessions, ({ workload, method }) => `${workload} ${method}`).values();
  const workloads = new Map(sessions.map(({ workload, stats }) => [workload, stats]));
  return {
    format: 1,
    kind: "intersect",
    label: "From the demo page",
    command: "the demo page",
    seed: 0,
    started: started.toISOString(),
    seconds: (Date.now() - started.getTime()) / 1000,
    commit: "page",
    machine: {
      os: "js",
      arch: "wasm",
      cpu: "an unknown processor",
      cores: navigator.hardwareConcurrency,
      go: "Go",
      browser: navigator.userAgent,
    },
    notes: [
      "These are the page's own sessions, with random seeds. Nothing but the protocol's own proof has checked their results, and a page cannot count framing.",
    ],
    links: [{ name: "real", measured_round_trip_ms: 1000 * Math.min(...sessions.map(({ stats }) => stats.round_trip_seconds)) }],
    workloads: [...workloads].map(([name, { mine, theirs, common, key_bytes }]) => ({
      name,
      mine,
      theirs,
      common,
      key_bytes: mine && key_bytes / mine - 1,
    })),
    cells: [...cells].map((trials) => ({
      workload: trials[0]?.workload,
      method: trials[0]?.method,
      link: "real",
      peer: "wasm",
      samples: trials.map(({ stats }) => ({
        bytes_sent: stats.bytes_sent,
        bytes_received: stats.bytes_received,
        messages: stats.messages,
        latency_ms: 1000 * stats.latency_seconds,
        cpu_ms: 1000 * stats.busy_seconds,
        memory_bytes: stats.memory_bytes,
      })),
    })),
  };
}

byId("save-run").addEventListener("click", () =>
  save(new Blob([JSON.stringify(runFile())], { type: "application/json" }), "run.json"),
);
