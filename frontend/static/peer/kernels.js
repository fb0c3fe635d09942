import { compileFrom } from "./load.js";

/**
 * @typedef {object} Kernels Their Go declarations are in internal/ids and internal/records.
 * @property {(lanes: number, step: number) => void} compress
 * @property {(lanes: number, step: number, dst: number, elements: number, count: number) => number} hashShort
 * @property {(marks: number, text: number, blocks: number) => number} markLineFeeds
 */

/** Compiles what frontend/kernels generates. It returns nothing on a processor without vector instructions. */
export async function compileKernels() {
  try {
    return await compileFrom(new URL("./kernels.wasm", import.meta.url));
  } catch (error) {
    if (error instanceof WebAssembly.CompileError) return undefined;
    throw error;
  }
}

/**
 * Makes an instance of a Go program that was built with the tag "kernels". It imports them and they
 * import its memory, so its calls go through functions that find them once both exist.
 * @param {WebAssembly.Module} program
 * @param {WebAssembly.Imports} imports The program's others.
 * @param {WebAssembly.Module | undefined} module The kernels. Without them, the program uses its own code.
 */
export async function instantiateWithKernels(program, imports, module) {
  /** @type {Kernels} */
  let kernels;
  /** @type {Kernels & {available: () => boolean}} */
  const forwarded = {
    available: () => module !== undefined,
    compress: (lanes, step) => kernels.compress(lanes, step),
    hashShort: (lanes, step, dst, elements, count) => kernels.hashShort(lanes, step, dst, elements, count),
    markLineFeeds: (marks, text, blocks) => kernels.markLineFeeds(marks, text, blocks),
  };
  const instance = await WebAssembly.instantiate(program, { ...imports, kernels: forwarded });
  if (module) {
    const memory = /** @type {WebAssembly.Memory} */ (instance.exports.mem);
    const { exports } = await WebAssembly.instantiate(module, { go: { memory } });
    kernels = /** @type {Kernels} */ (exports);
  }
  return instance;
}
