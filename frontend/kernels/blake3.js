// BLAKE3's compression in four lanes, as internal/ids/lanes.go describes it, in WebAssembly's text
// format. The locals $v0 to $v15 are the state and $m0 to $m15 the block, a word of each lane in each.

const iv = [0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19];
const permutation = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
const roundCount = 7;
const chunkStart = 1;
const chunkEnd = 2;
const parent = 4;
const root = 8;
const blockSize = 64;

/** These are the offsets of the fields in Go's step and lanes. A pointer takes 8 bytes there. */
const offsets = { blocks: 0, lengths: 32, flags: 48, counters: 64, chains: 0, ids: 128 };

/** @type {(count: number) => number[]} */
const range = (count) => [...Array(count).keys()];

/** @type {(count: number, write: (i: number) => string) => string} */
const each = (count, write) => range(count).map(write).join("\n");

/** @type {(name: string) => string} */
const get = (name) => `(local.get $${name})`;

/** @type {(name: string, value: string) => string} */
const set = (name, value) => `(local.set $${name} ${value})`;

/** @type {(word: number) => string} */
const splat = (word) => `(v128.const i32x4 ${word} ${word} ${word} ${word})`;

/**
 * Picks four words from the eight of two locals.
 * @param {string} a
 * @param {string} b
 * @param {number[]} words
 */
function pick(a, b, words) {
  const bytes = words.flatMap((word) => range(4).map((byte) => 4 * word + byte));
  return `(i8x16.shuffle ${bytes.join(" ")} ${get(a)} ${get(b)})`;
}

/**
 * Transposes four locals, such as m4 to m7, as a matrix of words.
 * @param {string} letter
 * @param {number} first
 */
function transpose(letter, first) {
  const row = (/** @type {number} */ i) => `${letter}${first + i}`;
  return [
    set("t0", pick(row(0), row(1), [0, 4, 1, 5])),
    set("t1", pick(row(0), row(1), [2, 6, 3, 7])),
    set("t2", pick(row(2), row(3), [0, 4, 1, 5])),
    set("t3", pick(row(2), row(3), [2, 6, 3, 7])),
    set(row(0), pick("t0", "t2", [0, 1, 4, 5])),
    set(row(1), pick("t0", "t2", [2, 3, 6, 7])),
    set(row(2), pick("t1", "t3", [0, 1, 4, 5])),
    set(row(3), pick("t1", "t3", [2, 3, 6, 7])),
  ].join("\n");
}

/**
 * Loads a lane's block, with zeros past its length.
 * @param {number} lane
 */
function loadBlock(lane) {
  const address = `(i32.load offset=${offsets.blocks + 8 * lane} ${get("step")})`;
  const length = `(v128.load8_splat offset=${offsets.lengths + 4 * lane} ${get("step")})`;
  return each(4, (quarter) => {
    const places = `(v128.const i8x16 ${range(16)
      .map((i) => 16 * quarter + i)
      .join(" ")})`;
    const bytes = `(v128.load offset=${16 * quarter} ${address})`;
    return set(`m${4 * quarter + lane}`, `(v128.and ${bytes} (i8x16.gt_s ${length} ${places}))`);
  });
}

function startState() {
  const field = (/** @type {number} */ offset) => `(v128.load offset=${offset} ${get("step")})`;
  const chain = (/** @type {number} */ i) => `(v128.load offset=${offsets.chains + 16 * i} ${get("lanes")})`;
  const goesOn = `(i32x4.eq (v128.and ${get("v15")} ${splat(chunkStart | parent)}) ${splat(0)})`;
  return [
    set("v12", field(offsets.counters)),
    set("v13", splat(0)),
    set("v14", field(offsets.lengths)),
    set("v15", field(offsets.flags)),
    set("t0", goesOn),
    ...iv.map((word, i) => set(`v${i}`, `(v128.bitselect ${chain(i)} ${splat(word)} ${get("t0")})`)),
    ...iv.slice(0, 4).map((word, i) => set(`v${8 + i}`, splat(word))),
  ].join("\n");
}

/** @type {(to: string, from: string) => string} */
const add = (to, from) => set(to, `(i32x4.add ${get(to)} ${get(from)})`);

/** @type {(to: string, from: string, bits: number) => string} */
function xorAndRotate(to, from, bits) {
  const xor = set(to, `(v128.xor ${get(to)} ${get(from)})`);
  if (bits % 8 === 0) {
    const bytes = range(16).map((i) => i - (i % 4) + ((i + bits / 8) % 4));
    return xor + set(to, `(i8x16.shuffle ${bytes.join(" ")} ${get(to)} ${get(to)})`);
  }
  return xor + set(to, `(v128.or (i32x4.shr_u ${get(to)} (i32.const ${bits})) (i32x4.shl ${get(to)} (i32.const ${32 - bits})))`);
}

/**
 * Runs the function G on the state's four columns, or on its four diagonals. They take
 * each step together, so that the processor has independent work at hand.
 * @param {number} slant It is 0 for the columns, and 1 for the diagonals.
 * @param {number[]} words The places of the eight words of the block that it takes.
 */
function mix(slant, words) {
  const steps = range(4).map((i) => {
    const cell = (/** @type {number} */ row) => `v${4 * row + ((i + slant * row) % 4)}`;
    const [a, b, c, d] = [cell(0), cell(1), cell(2), cell(3)];
    return [
      add(a, `m${words[2 * i]}`) + add(a, b) + xorAndRotate(d, a, 16),
      add(c, d) + xorAndRotate(b, c, 12),
      add(a, `m${words[2 * i + 1]}`) + add(a, b) + xorAndRotate(d, a, 8),
      add(c, d) + xorAndRotate(b, c, 7),
    ];
  });
  return each(4, (step) => steps.map((ofOne) => ofOne[step]).join("\n"));
}

function rounds() {
  let words = range(16);
  return each(roundCount, () => {
    const round = mix(0, words.slice(0, 8)) + mix(1, words.slice(8));
    words = permutation.map((place) => words[place] ?? 0);
    return round;
  });
}

/** @type {(offset: number, count: number) => string} */
const store = (offset, count) => each(count, (i) => `(v128.store offset=${offset + 16 * i} ${get("lanes")} ${get(`v${i}`)})`);

export const compress = `
(func $compress (export "compress") (param $lanes i32) (param $step i32)
  ${each(16, (i) => `(local $v${i} v128) (local $m${i} v128)`)}
  ${each(4, (i) => `(local $t${i} v128)`)}
  ${each(4, loadBlock)}
  ${each(4, (quarter) => transpose("m", 4 * quarter))}
  ${startState()}
  ${rounds()}
  ${each(8, (i) => set(`v${i}`, `(v128.xor ${get(`v${i}`)} ${get(`v${8 + i}`)})`))}
  ${store(offsets.chains, 8)}
  ${transpose("v", 0)}
  ${store(offsets.ids, 4)})`;

/** A slice of Go is a pointer, a length and a capacity, of 8 bytes each. */
const sliceSize = 24;

/**
 * Gathers a field of the next four elements in a vector.
 * @param {number} offset
 */
function fieldOfFour(offset) {
  const field = (/** @type {number} */ lane) => `(i32.load offset=${sliceSize * lane + offset} ${get("elements")})`;
  return range(4).reduce((vector, lane) => `(i32x4.replace_lane ${lane} ${vector} ${field(lane)})`, splat(0));
}

/** @type {(name: string, amount: number) => string} */
const advance = (name, amount) => set(name, `(i32.add ${get(name)} (i32.const ${amount}))`);

/** @type {(offset: number, value: string) => string} */
const setStep = (offset, value) => `(v128.store offset=${offset} ${get("step")} ${value})`;

// With all 4 GB of memory the product wraps to 0, and the difference is right all the same.
const lastBlock = `(i32.sub (i32.mul (memory.size) (i32.const 65536)) (i32.const ${blockSize}))`;

export const hashShort = `
(func (export "hashShort") (param $lanes i32) (param $step i32) (param $dst i32) (param $elements i32) (param $count i32)
  (result i32) (local $done i32) (local $starts v128) (local $lengths v128)
  ${setStep(offsets.flags, splat(chunkStart | chunkEnd | root))}
  ${setStep(offsets.counters, splat(0))}
  (block $stop (loop $next
    (br_if $stop (i32.lt_u (i32.sub ${get("count")} ${get("done")}) (i32.const 4)))
    ${set("starts", fieldOfFour(0))}
    ${set("lengths", fieldOfFour(8))}
    (br_if $stop (v128.any_true (i32x4.gt_u ${get("lengths")} ${splat(blockSize)})))
    (br_if $stop (v128.any_true (i32x4.gt_u ${get("starts")} (i32x4.splat ${lastBlock}))))
    ${setStep(offsets.blocks, `(i64x2.extend_low_i32x4_u ${get("starts")})`)}
    ${setStep(offsets.blocks + 16, `(i64x2.extend_high_i32x4_u ${get("starts")})`)}
    ${setStep(offsets.lengths, get("lengths"))}
    (call $compress ${get("lanes")} ${get("step")})
    ${each(4, (lane) => `(v128.store offset=${16 * lane} ${get("dst")} (v128.load offset=${offsets.ids + 16 * lane} ${get("lanes")}))`)}
    ${advance("dst", 4 * 16)}
    ${advance("elements", 4 * sliceSize)}
    ${advance("done", 4)}
    (br $next)))
  ${get("done")})`;
