// The module's own checks, which run in Node and in a page of another origin.
// The server has the set "fruit", made with --ignore-case, and "photos", of a file that holds
// "photo". It needs a token. The checks store the set "names".

export const same = (got, want) => {
  if (JSON.stringify(got) !== JSON.stringify(want)) throw new Error(`got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
};
export const refused = async (promise, pattern) => {
  const said = await promise.then(
    () => "nothing",
    (error) => `${error.name} ${error.code ?? ""} ${error.status ?? ""} ${error.message}`,
  );
  if (!pattern.test(said)) throw new Error(`got ${said}, want ${pattern}`);
};

export async function check({ intersect, lock }, server) {
  await checkLock(lock, `${server}/v1/locks/a`, "t");
  await checkReading(intersect, server);
  return checkIntersect(intersect, server);
}

async function checkLock(lock, url, token) {
  let [inside, highest] = [false, 0n];
  const turn = async ({ fence, signal }, i) => {
    same([inside, BigInt(fence) > highest, signal.aborted], [false, true, false]);
    [inside, highest] = [true, BigInt(fence)];
    await new Promise((resolve) => setTimeout(resolve, 5));
    inside = false;
    return i;
  };
  const callers = [0, 1, 2, 3, 4];
  same(await Promise.all(callers.map((i) => lock(url, { token }, (grant) => turn(grant, i)))), callers);

  // An hour's lease would hold up the next caller, were either of these not to leave.
  const patient = { token, ttl: 3_600_000 };
  const failing = async () => {
    await refused(lock(url, { ...patient, signal: AbortSignal.timeout(200) }, turn), /^TimeoutError/);
    throw new RangeError("mine");
  };
  await refused(lock(url, patient, failing), /^RangeError.*mine/);
  await lock(url, patient, turn);

  const { now } = Date;
  const slept = () => {
    // As after a sleep, which only the wall clock sees.
    Date.now = () => now() + 60_000;
  };
  await refused(lock(url, { token }, slept), /^SetmeetError lost/);
  Date.now = now;
  await refused(lock(url, {}, turn), /refused 401/);
  await refused(lock(url, { token: "reader" }, turn), /refused 403/);
  await refused(lock(url, { token, lease: 1 }, turn), /^TypeError.*no option/);
  await refused(lock(url.replace("locks", "sets"), { token }, turn), /^TypeError.*looks like/);
}

const bytesOf = (text) => Uint8Array.from(text, (letter) => letter.charCodeAt(0));
const gzip = (text) => new Response(new Blob([text]).stream().pipeThrough(new CompressionStream("gzip"))).blob();

async function checkReading(intersect, server) {
  const token = "t";
  const read = (parts, name, keyRules, set = "fruit") =>
    intersect(new File(parts, name), `${server}/v1/sets/${set}`, { token, keyRules });

  same((await read([" fig\rplum\r"], "a")).matches, [" fig"]);
  same((await read([bytesOf("\x80\x92\n")], "a", { encoding: "windows-1252" })).rest, ["€’"]);
  same((await read([Uint16Array.of(0xfeff, 0xfffd, 10)], "a")).rest, ["\ufffd"]);
  same((await read(["a,b\nfig,1,2\n"], "a.csv", { key: [1], header: true, ragged: true })).matches, ["fig,1,2"]);
  same((await read(["a,b\n,1\n"], "a.csv", { key: "a" })).stats.keyless_rows, 1);
  await checkLongFiles(read);
  const members = await Promise.all(["plum\nfi", "", "g\n", "pear\n"].map(gzip));
  same((await read(members, "a.gz")).matches, ["fig", "pear"]);

  await refused(read([members[0], new Uint8Array(9), members[3]], "a.gz"), /unreadable .*trailing/);
  await refused(read([members[0], members[3].slice(0, -1)], "a.gz"), /unreadable .*cut short/);
  await refused(read(["x"], "a.xz"), /unreadable .*unpack it first/);
  await refused(read([bytesOf("fig\n\xe4\n")], "a"), /unreadable +a: line 2: it is not UTF-8.*keyRules.encoding/);
  await refused(read([bytesOf("fig\n\xf0\x40\n")], "a", { encoding: "shift_jis" }), /line 2: .*cannot be decoded as shift_jis/);
  await refused(read([Uint16Array.of(0xfeff, 97, 10, 0xd800, 10)], "a"), /unreadable +a: line 2/);
  await refused(read(["a\nfig\n"], "a.csv"), /unreadable .*keyRules.key, or pass keyRules.lines/);
  await refused(read(["a\nfig\n"], "a.csv", { key: 1 }), /keyRules.header or keyRules.noHeader/);
  await refused(read(["a\nfig\n"], "a.csv", { key: "a", quote: "single" }), /TypeError .*double, none/);
  await refused(intersect([Uint8Array.of(255)], `${server}/v1/sets/fruit`, { token }), /unreadable .*not UTF-8/);
  await refused(intersect(["fig\u200b"], `${server}/v1/sets/fruit`, { token }), /U\+200B/);
  const { problem } = await read(["a,b\n1,2,3\n"], "a.csv", { key: "a" }).catch((error) => error);
  same([problem.code, problem.line], ["wide-row", 2]);

  const headers = { Authorization: `Bearer ${token}` };
  await fetch(`${server}/v1/sets/names?key=last,first`, { method: "PUT", headers, body: "last,first\nLee,Ann\n" });
  same((await read(["first,last\nAnn,Lee\n"], "a.csv", { key: ["first", "last"] }, "names")).matches, ["Ann,Lee"]);
}

// A long file is read from a stream, whose pieces must not show: here they cut the byte-order mark and a letter.
async function checkLongFiles(read) {
  const lines = Array.from({ length: 3000 }, (_, i) => (i % 1000 === 999 ? "Äpfel" : `${i}`.padEnd(400, "x")));
  const { buffer } = Uint16Array.from(`\ufeff${lines.join("\r")}`, (letter) => letter.charCodeAt(0));
  const parts = [buffer.slice(0, 1), buffer.slice(1, 70_001), buffer.slice(70_001)];
  const { matches, rest } = await read(parts, "a");
  same([matches.length, rest], [3, lines.filter((line) => line !== "Äpfel")]);
}

/** Returns the codes that the module decodes otherwise than Go does, and how many it agrees on. */
export function checkDecoding(decoderFor, tables) {
  const wrong = [];
  let agreed = 0;
  const text = new TextDecoder("utf-8", { ignoreBOM: true });
  for (const [encoding, table] of Object.entries(tables)) {
    let decode;
    try {
      decode = decoderFor(encoding);
    } catch {
      continue; // An encoding that is unknown here is refused.
    }
    for (const [hex, want] of Object.entries(table)) {
      const code = Uint8Array.from(hex.match(/../g), (pair) => Number.parseInt(pair, 16));
      const got = decode(code, true);
      if (got.at(-1) === 0xff) continue;
      if (text.decode(got) === want) agreed++;
      else wrong.push(`${encoding} ${hex}`);
    }
  }
  return [wrong.slice(0, 20), agreed > 100_000];
}

async function checkIntersect(intersect, server) {
  const url = `${server}/v1/sets/fruit`;
  const token = "t";

  const messages = [];
  const keys = ["PEAR", "plum", "", "A\u0308pfel", "PEAR"];
  const { matches, rest, stats } = await intersect(keys, url, { token, onMessage: (message) => messages.push(message) });
  same([matches, rest], [["PEAR", "A\u0308pfel", "PEAR"], ["plum"]]);
  same([stats.method, stats.exact, stats.mine, stats.theirs, stats.common], ["auto", true, 3, 3, 2]);
  same([messages.length, messages.reduce((sum, { bytes }) => sum + 8 * bytes, 0)], [stats.messages, stats.bits]);

  const bytes = [Uint8Array.of(120), new TextEncoder().encode("fig")];
  same((await intersect(bytes, url, { token })).matches[0] === bytes[1], true);
  async function* many() {
    for (let i = 0; i < 50_000; i++) yield i === 40_000 ? "Fig" : `key ${i}`;
    yield "x".repeat(1 << 20);
  }
  const all = await Promise.all(["auto", "paper", "naive"].map((method) => intersect(many(), url, { token, method })));
  for (const result of all) same([result.matches, result.rest.length], [["Fig"], 50_000]);
  same((await intersect([], url, { token })).stats.mine, 0);

  const utf16 = Uint16Array.from("\ufeffäpfel\r\nplum\r\nFig", (letter) => letter.charCodeAt(0));
  same((await intersect(new Blob([utf16]), url, { token })).matches, ["äpfel", "Fig"]);
  same((await intersect(new Blob(["fig\0a\nb\0"]), url, { token, keyRules: { zero: true } })).rest, ["a\nb"]);
  same((await intersect(keys, url, { token, method: "paper", paper: { stop: "stable" } })).stats.exact, false);
  const met = await intersect(keys, url, { token, method: "paper", paper: { stop: "disjoint" } });
  same([met.stats.common > 0, met.matches, met.warnings.length], [true, [], 1]);

  same((await intersect(new Blob(["plum\nfig\n"]).stream(), url, { token })).matches, ["fig"]);

  const table = Uint8Array.from('Stock\r\nid;Fruit\r\n"1\n2";Äpfel\r\n3;\r\n', (letter) => letter.charCodeAt(0));
  const zipped = await new Response(new Blob([table]).stream().pipeThrough(new CompressionStream("gzip"))).blob();
  const rows = await intersect(new File([zipped], "t.csv.gz"), url, { token, keyRules: { key: ["fruit"], encoding: "latin1" } });
  same([rows.header, rows.matches, rows.rest], ["id;Fruit\r\n", ['"1\n2";Äpfel'], ["3;"]]);
  const files = [new File(["other"], "a"), { path: "d/b", file: new Blob(["photo"]) }];
  same((await intersect(files, `${server}/v1/sets/photos`, { token })).matches[0] === files[1], true);

  await refused(intersect(files, url, { token }), /holds text, not files/);
  await refused(intersect(keys, url, { token, method: "paper", paper: { q: 3 } }), /TypeError .*needs stop: "stable"/);
  await refused(intersect(keys, url, { token, keyRules: "nope" }), /TypeError/);
  const stalled = { [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) };
  const impatient = new AbortController();
  setTimeout(() => impatient.abort(), 20);
  await refused(intersect(stalled, url, { signal: impatient.signal }), /AbortError/);
  await refused(intersect(keys, url), /SetmeetError refused 401/);
  await refused(intersect(keys, `${url}s`, { token }), /refused 404 there is no set named "fruits"/);
  await refused(intersect(keys, url, { token: "reader", method: "naive" }), /session .*full token/);
  await refused(intersect(keys, url, { token, keyRules: { noTrim: true } }), /made without keyRules.noTrim/);
  await refused(intersect("pear", url), /TypeError .*a list/);
  await refused(intersect([1], url), /TypeError .*key 0/);
  await refused(intersect(keys, url, { mehtod: "auto" }), /TypeError .*no option mehtod/);
  await refused(intersect(keys, server), /TypeError .*looks like/);
  await refused(intersect(keys, url, { token, signal: AbortSignal.abort() }), /AbortError/);
  const midway = new AbortController();
  await refused(intersect(keys, url, { token, signal: midway.signal, onMessage: () => midway.abort() }), /AbortError/);
  await refused(intersect(keys, url, { token, onMessage: () => JSON.parse("{") }), /SyntaxError/);
  return "passed";
}
