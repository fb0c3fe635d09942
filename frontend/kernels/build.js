// Writes kernels.wasm to standard output. It has the loops that need vector instructions, which Go
// cannot compile to WebAssembly. They work in the Go program's own memory, so nothing is copied.

import loadWabt from "wabt";
import { compress, hashShort } from "./blake3.js";
import { markLineFeeds } from "./lines.js";

const text = `(module (import "go" "memory" (memory 0)) ${compress} ${hashShort} ${markLineFeeds})`;
const module = (await loadWabt()).parseWat("kernels.wat", text);
module.validate();
process.stdout.write(module.toBinary({}).buffer);
