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

/** The list shows this many characters of a record. */
const shownMax = 2000;

/**
 * Reports whether a line of a table ends inside a quoted cell, so that its record goes on.
 * @param {string} line
 * @param {string} separator
 * @param {boolean} beginsInside
 */
function endsInsideQuotes(line, separator, beginsInside) {
  let inside = beginsInside;
  for (let at = line.indexOf('"'); at >= 0; at = line.indexOf('"', at + 1)) {
    if (!inside) inside = beginsCell(line, at, separator);
    else if (line[at + 1] === '"') at++;
    else inside = false;
  }
  return inside;
}

/**
 * A quote is only text unless it begins its cell, as in 12" pipe.
 * @param {string} line
 * @param {number} at
 * @param {string} separator
 */
function beginsCell(line, at, separator) {
  let start = at;
  while (line[start - 1] === " ") start--;
  return start === 0 || line[start - 1] === separator;
}

/**
 * Yields a Blob's records, some at a time.
 * @param {Blob} blob
 * @param {string} [separator] With one, a quoted cell may hold line ends.
 */
async function* recordsIn(blob, separator) {
  const reader = blob.stream().pipeThrough(new TextDecoderStream()).getReader();
  let unfinishedLine = "";
  let unfinishedRecord = "";
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const lines = next.value.split("\n");
    lines[0] = unfinishedLine + lines[0];
    unfinishedLine = lines.pop() ?? "";
    const records = [];
    for (const line of lines) {
      if (separator !== undefined && endsInsideQuotes(line, separator, unfinishedRecord !== "")) {
        unfinishedRecord += `${line}\n`;
      } else {
        records.push(unfinishedRecord + line);
        unfinishedRecord = "";
      }
    }
    yield records;
  }
}

/**
 * Counts the records that hold a text, in any case, and returns one page of them.
 * @param {{blob: Blob, separator?: string, query: string, first: number, length: number}} wanted
 */
async function search({ blob, separator, query, first, length }) {
  const own = ++searches;
  const sought = query.normalize().toLowerCase();
  const page = [];
  let total = 0;
  for await (const records of recordsIn(blob, separator)) {
    if (own !== searches) break;
    for (const record of records) {
      if (sought && !record.normalize().toLowerCase().includes(sought)) continue;
      if (total >= first && total < first + length) {
        page.push({ text: record.slice(0, shownMax), more: Math.max(record.length - shownMax, 0) });
      }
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
