// Runs a Go test that was compiled to WebAssembly, with the kernels linked as the module links them.

import fs from "node:fs";
import path from "node:path";
import { compileKernels, instantiateWithKernels } from "../static/peer/kernels.js";

Object.assign(globalThis, { fs, path });
await import("../static/peer/wasm_exec.js");

const go = new Go();
go.argv = process.argv.slice(2);
go.exit = process.exit;
const program = await WebAssembly.compile(fs.readFileSync(go.argv[0]));
await go.run(await instantiateWithKernels(program, go.importObject, await compileKernels()));
