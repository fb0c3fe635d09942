// Checks of sessions with no server, which run in Node and in a page.

import { refused, same } from "./module.mjs";

export const numbers = (first, end) => Array.from({ length: end - first }, (_, i) => `key ${first + i}`);

/** Each of these returns the two ends of a new channel, and what closes it. */
const kinds = {
  async ports() {
    const { port1, port2 } = new MessageChannel();
    return [port1, port2, () => port1.close()];
  },

  // These streams cut the frames at odd places, as a socket may.
  async streams() {
    const cutting = () =>
      new TransformStream({
        transform(chunk, out) {
          for (let at = 0; at < chunk.length; at += 1000) out.enqueue(chunk.subarray(at, at + 1000));
        },
      });
    const up = cutting();
    const down = cutting();
    return [{ readable: up.readable, writable: down.writable }, { readable: down.readable, writable: up.writable }, () => {}];
  },

  // The ends are returned while they are still connecting.
  async dataChannels() {
    const peers = [new RTCPeerConnection(), new RTCPeerConnection()];
    const ends = peers.map((peer) => peer.createDataChannel("setmeet", { negotiated: true, id: 0 }));
    for (const [i, peer] of peers.entries()) {
      peer.onicecandidate = ({ candidate }) => candidate && peers[1 - i].addIceCandidate(candidate);
    }
    for (const [i, peer] of peers.entries()) {
      await peer.setLocalDescription();
      await peers[1 - i].setRemoteDescription(peer.localDescription);
    }
    return [...ends, () => peers.map((peer) => peer.close())];
  },
};

async function over(kind, use) {
  const [a, b, close] = await kinds[kind]();
  try {
    return await use(a, b);
  } finally {
    close();
  }
}

export async function check(setmeet) {
  for (const kind of Object.keys(kinds)) {
    if (kind === "dataChannels" && typeof RTCPeerConnection === "undefined") continue;
    await over(kind, (a, b) => checkBothLearn(setmeet, a, b));
    await over(kind, (a, b) => checkLeaving(setmeet, a, b));
  }
  await checkLeavingEarly(setmeet);
  await checkRules(setmeet);
  await checkKeysStay(setmeet);
  await refused(setmeet.serve(["a"], "http://127.0.0.1/v1/sets/a"), /^TypeError.*MessagePort/);
  await over("ports", (a) => refused(setmeet.serve(["a"], a, { shareKeys: "false" }), /^TypeError.*true or false/));
  await over("ports", (a) => refused(setmeet.intersect(["a"], a, { timeout: 50 }), /unreachable.*no sign of life/));
  return "passed";
}

// The keys that only the server has take several frames.
async function checkBothLearn({ serve, intersect }, a, b) {
  const sent = [];
  const received = [];
  const phases = new Set();
  const [theirs, mine] = await Promise.all([
    serve(numbers(0, 20_000), a, {
      shareKeys: true,
      onMessage: (message) => message.sent && sent.push(message.bytes),
      onProgress: ({ phase }) => phases.add(phase),
    }),
    intersect(numbers(19_000, 21_000), b, {
      onlyTheirs: true,
      onMessage: (message) => message.sent || received.push(message.bytes),
    }),
  ]);
  same([mine.matches, mine.rest, mine.onlyTheirs], [numbers(19_000, 20_000), numbers(20_000, 21_000), numbers(0, 19_000)]);
  same([theirs.matches, theirs.rest, theirs.onlyTheirs], [mine.matches, mine.onlyTheirs, undefined]);
  same([sent.length > 1, sent, theirs.stats.bytes_sent], [true, received, mine.stats.bytes_received]);
  same([...phases], ["loading", "hashing", "session", "sending", "selecting"]);
}

async function checkLeaving({ serve, intersect }, a, b) {
  const stop = new AbortController();
  await Promise.all([
    refused(serve(numbers(0, 100), a, { timeout: 0 }), /unreachable.*the other side has left/),
    refused(intersect(numbers(50, 150), b, { signal: stop.signal, onProgress: stopAtSession }), /^AbortError/),
  ]);
  function stopAtSession({ phase }) {
    if (phase === "session") stop.abort();
  }
}

// The side that stays does not finish hashing first.
async function checkLeavingEarly({ serve, intersect }) {
  const phases = new Set();
  const onProgress = ({ phase }) => phases.add(phase);
  await over("ports", (a, b) =>
    Promise.all([
      refused(serve(new Blob(["key\n".repeat(5_000_000)]), a, { onProgress }), /unreachable.*has left/),
      refused(intersect([1], b), /^TypeError/),
    ]),
  );
  same(phases.has("session"), false);
}

async function checkRules({ serve, intersect }) {
  const table = new File(["id,mail\n1,ANN@x\n2,bob@x\n"], "a.csv");
  const keyRules = { key: "mail", ignoreCase: true };
  const [theirs, mine] = await over("ports", (a, b) =>
    Promise.all([
      serve(table, a, { keyRules, shareKeys: true }),
      intersect(new Blob(["Ann@X\ncy@x\n"]), b, { onlyTheirs: true, blobs: true }),
    ]),
  );
  same([theirs.header, theirs.matches, mine.stats.key_rules], ["id,mail\n", ["1,ANN@x"], "text/1+fold+trim"]);
  same([await mine.matches.text(), await mine.onlyTheirs.text()], ["Ann@X\n", "bob@x\n"]);

  // These keys are no text, which the client can know only from the offer.
  const bytes = (...values) => values.map((value) => Uint8Array.of(value));
  const [, raw] = await over("ports", (a, b) =>
    Promise.all([
      serve(bytes(0xfe, 0xff), a, { keyRules: "raw/1", shareKeys: true }),
      intersect(bytes(0xff), b, { onlyTheirs: true }),
    ]),
  );
  same([raw.matches, raw.onlyTheirs], [bytes(0xff), bytes(0xfe)]);

  await over("ports", (a, b) =>
    Promise.all([
      refused(serve(["a"], a), /has left/),
      refused(intersect(["a"], b, { keyRules: { ignoreCase: true } }), /tells upper case from lower/),
    ]),
  );
}

async function checkKeysStay({ serve, intersect }) {
  for (const options of [{ onlyTheirs: true }, { method: "naive" }]) {
    await over("ports", async (a, b) => {
      let crossed = "";
      for (const port of [a, b]) port.addEventListener("message", ({ data }) => (crossed += new TextDecoder().decode(data)));
      await Promise.all([
        refused(serve(["secret a"], a, options), /^SetmeetError/),
        refused(intersect(["secret b"], b, options), /only under shareKeys/),
      ]);
      same([crossed.includes("text/1"), crossed.includes("secret")], [true, false]);
    });
  }
}
