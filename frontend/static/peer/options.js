import { keyRuleNames, mediaTypes } from "./keyrules.js";
import { packingOf } from "./unpack.js";

/** @import { KeyRules, Options } from "../setmeet.js" */

/** The stopping rule that each of the paper's options is for. */
const ruleOf = { alpha: "cost", beta: "cost", gamma: "cost", q: "stable", c: "disjoint" };

/** This is intersect.UnknownBandwidth, which plans from the round trip alone. */
const unknownBandwidth = -1;

/**
 * Checks the options, and puts them as wasm/ reads them.
 * @param {Options} settings
 */
export function jobOf(settings) {
  const { token = "", method = "auto", keyRules = {}, paper = {}, optimize = "time", ...more } = settings;
  const { bandwidth, timeout = 30_000, seed = randomSeed(), roundTrip, onlyTheirs = false, shareKeys = false, ...unknown } = more;
  /** @type {KeyRules & {descriptor?: string}} */
  const rules = typeof keyRules === "string" ? { descriptor: keyRules } : { ...keyRules };
  if (Array.isArray(rules.key)) rules.key = rules.key.map(asCell).join();
  else if (rules.key !== undefined) rules.key = String(rules.key);
  if (Array.isArray(rules.exclude)) rules.exclude = rules.exclude.join("\n");
  if (rules.encoding) {
    try {
      new TextDecoder(rules.encoding);
    } catch {
      throw new TypeError(`the encoding ${rules.encoding} is unknown; try windows-1252, utf-16le or shift_jis`);
    }
  }
  if (Object.keys(paper).length > 0 && method !== "paper") throw new TypeError('the option paper needs method: "paper"');
  const { stop = "cost", shrink = false, ...prices } = paper;
  const defaults = { alpha: 0, beta: 0, gamma: 0, q: 0, c: 0, tableSize: 0 };
  for (const name of Object.keys(unknown)) throw new TypeError(`there is no option ${name}`);
  for (const name of Object.keys(prices)) indexIn(Object.keys(defaults), name, "an option of paper");
  for (const name of Object.keys(rules)) indexIn([...keyRuleNames, "descriptor"], name, "a key rule");
  for (const [name, rule] of Object.entries(ruleOf)) {
    if (name in prices && rule !== stop) throw new TypeError(`paper.${name} needs stop: "${rule}"`);
  }
  const forTime = indexIn(["bytes", "time"], optimize, "optimize") === 1;
  const numbers = {
    ...defaults,
    ...Object.fromEntries(Object.entries(prices).filter(([, value]) => value !== undefined)),
    method: indexIn(["auto", "naive", "paper"], method, "method"),
    stop: indexIn(["cost", "stable", "disjoint"], stop, "paper.stop"),
    bandwidth: forTime ? (bandwidth ?? 0) : 0,
    shrink: Number(shrink),
    seed,
    timeout: Math.min(Math.ceil(timeout), 2 ** 31 - 1),
  };
  for (const [name, value] of Object.entries({ ...numbers, roundTrip: roundTrip ?? 0 })) {
    if (!Number.isFinite(value) || value < 0) throw new TypeError(`${name} must be a number, and not negative`);
  }
  if (forTime && bandwidth === undefined) numbers.bandwidth = unknownBandwidth;
  // A text such as "false" must not give the keys away.
  if (typeof shareKeys !== "boolean" || typeof onlyTheirs !== "boolean") {
    throw new TypeError("shareKeys and onlyTheirs must be true or false");
  }
  if (onlyTheirs && stop !== "cost") throw new TypeError('onlyTheirs needs an exact result, so paper.stop must be "cost"');
  return { token: token?.trim() ?? "", method, numbers, keyRules: rules, roundTrip, onlyTheirs, shareKeys };
}

/**
 * Checks the URL of the other side, and returns it whole.
 * @param {string | URL} setURL
 */
export function urlOf(setURL) {
  // A link sends a browser to the page, whose address then stands for the room too.
  const url = new URL(String(setURL).replace("/#room=", "/v1/rooms/"), globalThis.location?.href);
  url.pathname = url.pathname.replace(/\/$/, "");
  if (isRoom(url.pathname)) url.search = ""; // Mail programs add queries of their own to links.
  if (!/^https?:$/.test(url.protocol) || !/\/v1\/(sets|rooms)\/[^/]+$/.test(url.pathname) || url.search || url.hash) {
    throw new TypeError("a set's URL looks like http://HOST/v1/sets/NAME, and a room's like http://HOST/v1/rooms/ID");
  }
  return url.href;
}

/** @param {string} url */
export const isRoom = (url) => /\/v1\/rooms\/[^/]+$/.test(url);

/**
 * Checks a server's URL, and returns the one at which it opens rooms.
 * @param {string | URL} serverURL
 */
export function roomsURLOf(serverURL) {
  const url = new URL(serverURL, globalThis.location?.href);
  if (!/^https?:$/.test(url.protocol) || /\/v1\/(sets|rooms)(\/|$)/.test(url.pathname) || url.search) {
    throw new TypeError("a server's URL looks like http://HOST:PORT");
  }
  return `${url.origin}${url.pathname.replace(/\/$/, "")}/v1/rooms`;
}

/**
 * Writes a column as a cell of CSV. Needless quotes would turn a number into a name.
 * @param {string | number} column
 */
function asCell(column) {
  const text = String(column);
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/**
 * Returns the name that a flag has in keyRules: ignore-case is ignoreCase there.
 * @param {string} flag
 */
export const scriptName = (flag) => flag.replace(/-(.)/g, (_, letter) => letter.toUpperCase());

/**
 * Returns the Content-Type that tells a server what a file's name says.
 * @param {string} name
 */
export function mediaTypeOf(name) {
  const extensions = name.toLowerCase().match(/\.[^.]+/g) ?? [];
  if (packingOf(name)) extensions.pop();
  return mediaTypes[extensions.pop() ?? ""] ?? "text/plain";
}

/**
 * Returns the place of a choice, which must be one of those listed.
 * @param {string[]} choices
 * @param {string} choice
 * @param {string} what
 */
function indexIn(choices, choice, what) {
  if (!choices.includes(choice)) throw new TypeError(`${what} must be one of ${choices.join(", ")}, not ${choice}`);
  return choices.indexOf(choice);
}

function randomSeed() {
  return Number((crypto.getRandomValues(new BigUint64Array(1))[0] ?? 0n) >> 11n);
}
