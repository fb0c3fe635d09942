// What the Go toolchain's wasm_exec.js defines, and what wasm/ looks for.
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}
declare var setmeetHost: object | undefined;

// The little of Node that the module uses.
declare module "node:fs/promises" {
  function readFile(path: URL): Promise<Uint8Array>;
}
declare module "node:zlib" {
  function gunzipSync(data: Uint8Array): Uint8Array<ArrayBuffer>;
}
