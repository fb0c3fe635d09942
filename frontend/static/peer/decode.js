// The command decodes text with Go's tables, and this module with the browser's or Node's,
// which spares it 350 kB. Whatever they may read differently is refused.

/** Bytes that have no character, and control and private characters, on which the tables differ. */
const undecodable = /[\ufffd\x80-\x9f\ue000-\uf8ff\p{Cs}]/u;

/**
 * The characters that Node's tables give for bytes that mean another in Go's and a browser's.
 * @type {Record<string, string[]>}
 */
const disputed = {
  big5: ["\u2593"],
  ibm866: ["\x1a", "\x1c", "\x7f"],
  shift_jis: ["\x1a", "\x1c", "\x7f"],
  "koi8-u": ["\u255d", "\u256c"],
};

/**
 * Returns the label of the encoding that a file's byte-order mark says, if it has one.
 * @param {Uint8Array} start
 */
export function markedEncoding(start) {
  const [first, second, third] = start;
  if (first === 0xff && second === 0xfe) return "utf-16le";
  if (first === 0xfe && second === 0xff) return "utf-16be";
  if (first === 0xef && second === 0xbb && third === 0xbf) return "utf-8";
  return undefined;
}

/**
 * Returns a function that turns a file's chunks into UTF-8. From what it cannot decode it
 * makes a byte that is not UTF-8, so that the reader refuses it and names the line.
 * @param {string} label
 * @returns {(chunk: Uint8Array, last: boolean) => Uint8Array}
 */
export function decoderFor(label) {
  const { encoding } = new TextDecoder(label);
  if (encoding === "utf-8") return (chunk) => chunk;
  // UTF-16 can hold any character, so there only the decoder knows what is wrong.
  const isUnicode = encoding.startsWith("utf-16");
  const decoder = new TextDecoder(encoding, { fatal: isUnicode });
  return (chunk, last) => {
    let text;
    try {
      // Without stream, Node 20 reads windows-1252 as ISO 8859-1.
      text = decoder.decode(chunk, { stream: true }) + (last ? decoder.decode() : "");
    } catch {
      const lenient = new TextDecoder(encoding).decode(chunk);
      return cutOff(lenient, Math.max(lenient.indexOf("\ufffd"), 0));
    }
    const doubts = isUnicode ? [] : [text.search(undecodable), ...(disputed[encoding] ?? []).map((one) => text.indexOf(one))];
    const first = Math.min(...doubts.filter((at) => at >= 0));
    return first < text.length ? cutOff(text, first) : new TextEncoder().encode(text);
  };
}

/**
 * Returns the text up to a place, and then a byte that is not UTF-8.
 * @param {string} text
 * @param {number} at
 */
function cutOff(text, at) {
  const bytes = new TextEncoder().encode(`${text.slice(0, at)}?`);
  bytes[bytes.length - 1] = 0xff;
  return bytes;
}
