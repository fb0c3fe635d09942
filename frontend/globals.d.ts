// What the Go toolchain's wasm_exec.js defines, and what wasm/ looks for.
declare class Go {
  importObject: WebAssembly.Imports;
  run(instance: WebAssembly.Instance): Promise<void>;
}
declare var setmeetHost: object | undefined;
