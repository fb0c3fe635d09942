import { SetmeetError } from "./error.js";
import { compileKernels, instantiateWithKernels } from "./kernels.js";
import { compileFrom } from "./load.js";
import "./wasm_exec.js";

/** @import { Code, Problem } from "./error.js" */

/** @typedef {{program: WebAssembly.Module, kernels: WebAssembly.Module | undefined}} Modules */

/** @type {Promise<Modules> | undefined} */
let compiled;

/** @returns {Promise<Modules>} */
async function compile() {
  try {
    const [program, kernels] = await Promise.all([compileFrom(new URL("./setmeet.wasm.gz", import.meta.url)), compileKernels()]);
    return { program, kernels };
  } catch (error) {
    compiled = undefined; // The next caller tries again.
    const code = error instanceof TypeError ? "unreachable" : "unsupported";
    throw new SetmeetError(code, `cannot load setmeet's WebAssembly module: ${/** @type {Error} */ (error).message}`);
  }
}

/**
 * Returns this thread's modules, and compiles them if it must.
 * @param {Modules} [given] Those that another thread has compiled.
 */
export function loadModules(given) {
  compiled ??= given ? Promise.resolve(given) : compile();
  return compiled;
}

/** Loads a new instance of the Go program. */
export async function instantiate() {
  const { program, kernels } = await loadModules();
  const go = new Go();
  return { go, busy: 0, instance: await instantiateWithKernels(program, go.importObject, kernels) };
}

/**
 * Runs an instance until it calls its host's end or fail, a call of the host
 * fails, or the signal aborts. After that only a function that it passed to end can resume it.
 * @param {Awaited<ReturnType<typeof instantiate>>} program
 * @param {(guard: (call: () => void) => void) => object} makeHost It runs the caller's callbacks through guard.
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>} What it passed to end.
 */
export function drive(program, makeHost, signal) {
  const over = new AbortController();
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => reject(signal.reason), { signal: over.signal });
    /** @param {() => void} call */
    const guard = (call) => {
      try {
        if (!over.signal.aborted && !signal?.aborted) call();
      } catch (error) {
        reject(error); // it must not unwind through Go
      }
    };
    // The program takes it before its first pause, so instances cannot mix them up.
    globalThis.setmeetHost = Object.assign(makeHost(guard), {
      /** @type {(promise: Promise<unknown>, answer: (value: unknown) => void) => void} */
      settle: (promise, answer) =>
        void promise.then((value) => {
          const resumed = performance.now();
          guard(() => answer(value));
          program.busy += performance.now() - resumed;
        }, reject),
      end: resolve,
      /** @type {(reason: string, byCaller: boolean, code?: Code, problem?: Problem) => void} */
      fail: (reason, byCaller, code = "session", problem = undefined) =>
        reject(byCaller ? new TypeError(reason) : new SetmeetError(code, reason, undefined, problem)),
    });
    const stopped = () =>
      reject(
        new SetmeetError("unsupported", "setmeet stopped early, most likely out of memory; the command handles larger sets"),
      );
    program.go.run(program.instance).then(stopped, reject);
    globalThis.setmeetHost = undefined;
  }).finally(() => over.abort());
}
