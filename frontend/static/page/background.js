// A Worker for what would be too slow for the page itself.

const hex = Array.from({ length: 1 << 16 }, (_, i) => i.toString(16).padStart(4, "0"));

/**
 * Returns key i of the server's sample sets, as internal/server/demosets makes it.
 * @param {number} i
 */
function sampleKey(i) {
  let key = "";
  for (let part = 0; part < 4; part++) {
    let x = 4 * i + part + 1;
    x = Math.imul(x ^ (x >>> 16), 0x85ebca6b);
    x = Math.imul(x ^ (x >>> 13), 0xc2b2ae35);
    x ^= x >>> 16;
    key += `${part ? "-" : ""}${hex[x >>> 16]}${hex[x & 0xffff]}`;
  }
  return key;
}

/**
 * Returns lines of which some, evenly spread, are a sample set's first keys.
 * @param {{keys: number, common: number}} wanted
 */
function generate({ keys, common }) {
  const beyondSamples = 1 << 29;
  /** @type {Blob[]} */
  const parts = [];
  let text = "";
  for (let i = 0, shared = 0; i < keys; i++) {
    text += `${sampleKey(shared * keys < (i + 1) * common ? shared++ : beyondSamples + i)}\n`;
    if (text.length > 1 << 20) {
      parts.push(new Blob([text]));
      text = "";
    }
  }
  return new Blob([...parts, text]);
}

// Searches are numbered, because a new one ends the one before.
let searches = 0;

/**
 * Counts the records that hold a text, in any case, and returns one page of them.
 * @param {{blob: Blob, query: string, first: number, length: number}} wanted
 */
async function search({ blob, query, first, length }) {
  const own = ++searches;
  const sought = query.normalize().toLowerCase();
  const reader = blob.stream().pipeThrough(new TextDecoderStream()).getReader();
  const page = [];
  let total = 0;
  let carry = "";
  for (let next = await reader.read(); !next.done && own === searches; next = await reader.read()) {
    const lines = next.value.split("\n");
    lines[0] = carry + lines[0];
    carry = lines.pop() ?? "";
    for (const line of lines) {
      if (sought && !line.normalize().toLowerCase().includes(sought)) continue;
      if (total >= first && total < first + length) page.push(line.slice(0, 400));
      total++;
    }
  }
  return { total, page };
}

self.onmessage = async ({ data: { name, argument }, ports: [reply] }) => {
  try {
    reply?.postMessage({ result: await (name === "generate" ? generate : search)(argument) });
  } catch (error) {
    reply?.postMessage({ error: String(error) });
  }
};
