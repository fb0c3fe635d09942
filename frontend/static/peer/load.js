/**
 * Compiles a WebAssembly file, which may be gzipped. Hosts differ in whether they have the
 * browser unpack such a file, and in the type that they give it, so any of those will do.
 * @param {URL} url
 * @returns {Promise<WebAssembly.Module>}
 */
export async function compileFrom(url) {
  if (url.protocol === "file:") return compileBytes(await readFile(url), url);
  const response = await fetch(url);
  if (!response.ok) throw new TypeError(`${url} answered with the status ${response.status}`);
  // Only this way does a browser keep the machine code for the next time.
  if (response.headers.get("Content-Type") === "application/wasm") return WebAssembly.compileStreaming(response);
  return compileBytes(new Uint8Array(await response.arrayBuffer()), url);
}

/**
 * @param {Uint8Array<ArrayBuffer>} bytes
 * @param {URL} url
 */
async function compileBytes(bytes, url) {
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  if (isGzip) {
    const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
    return WebAssembly.compile(await new Response(unpacked).arrayBuffer());
  }
  // The host of a single-page application answers with that page for any file that it lacks.
  if (bytes[0] !== 0) throw new TypeError(`${url} is not WebAssembly; was it left out of the site?`);
  return WebAssembly.compile(bytes);
}

/**
 * @param {URL} url
 * @returns {Promise<Uint8Array<ArrayBuffer>>}
 */
async function readFile(url) {
  // A bundler for browsers must not look for Node's module, so its name is no literal.
  const name = ["node:fs", "promises"].join("/");
  const files = await import(/* @vite-ignore */ /* webpackIgnore: true */ name);
  return files.readFile(url);
}
