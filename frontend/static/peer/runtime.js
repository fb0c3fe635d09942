import { SetmeetError } from "./error.js";
import "./wasm_exec.js";

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

async function compile() {
  const url = new URL("setmeet.wasm", import.meta.url);
  if (url.protocol !== "file:") return WebAssembly.compileStreaming(fetch(url));
  const [{ readFile }, { gunzipSync }] = await Promise.all([import("node:fs/promises"), import("node:zlib")]);
  return WebAssembly.compile(gunzipSync(await readFile(new URL(`${url}.gz`))));
}

/**
 * Loads a new instance of the Go program.
 * @returns {Promise<(host: object) => Promise<void>>} Starts it, and settles when it has exited.
 */
export async function instantiate() {
  compiled ??= compile();
  const module = await compiled.catch((error) => {
    compiled = undefined;
    throw new SetmeetError(
      error instanceof TypeError ? "unreachable" : "unsupported",
      `cannot load setmeet's WebAssembly module: ${error.message}`,
    );
  });
  const go = new Go();
  const instance = await WebAssembly.instantiate(module, go.importObject);
  return (host) => {
    // The program takes it before its first pause, so instances cannot mix them up.
    globalThis.setmeetHost = host;
    const exited = go.run(instance);
    globalThis.setmeetHost = undefined;
    return exited;
  };
}
