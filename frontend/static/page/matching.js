// The key rules, which say what counts as the same key: their controls, and their description.

import { byId, fillFrom } from "./dom.js";

/** The controls of the side that decides the rules. */
export class Matching {
  #fold;
  #spaces;
  #by;
  #isFolder = false;

  /** @param {string} prefix Of the controls' ids. They go into the element PREFIXmatching. */
  constructor(prefix) {
    fillFrom(byId(`${prefix}matching`), "matching-controls", prefix);
    this.#fold = byId(`${prefix}fold`, HTMLInputElement);
    this.#spaces = byId(`${prefix}spaces`, HTMLInputElement);
    this.#by = byId(`${prefix}by`, HTMLSelectElement);
    this.#by.addEventListener("input", () => this.showFor(this.#isFolder));
  }

  /** @param {boolean} isFolder */
  showFor(isFolder) {
    this.#isFolder = isFolder;
    this.#by.closest("label")?.toggleAttribute("hidden", !isFolder);
    this.#spaces.closest("label")?.toggleAttribute("hidden", isFolder);
    this.#fold.closest("label")?.toggleAttribute("hidden", !this.#hasText);
  }

  get #hasText() {
    return !this.#isFolder || this.#by.value !== "content";
  }

  /**
   * Sets the controls to a stored set's rules.
   * @param {string} descriptor
   */
  adopt(descriptor) {
    const words = descriptor.split("+");
    const isFiles = descriptor.startsWith("files");
    this.#fold.checked = words.includes("fold");
    this.#spaces.checked = !isFiles && !words.includes("trim");
    this.#by.value = isFiles ? (words[1] ?? "") : "content";
    this.showFor(this.#isFolder);
  }

  /** Returns the options by their flags' names. Each is spelled out, or a set that is replaced would keep its own. */
  options() {
    /** @type {Record<string, string>} */
    const options = {};
    if (this.#hasText) options[this.#fold.checked ? "ignore-case" : "no-ignore-case"] = "true";
    if (this.#isFolder) options.by = this.#by.value;
    else options[this.#spaces.checked ? "no-trim" : "trim"] = "true";
    return options;
  }
}

/**
 * Puts key rules into sentences.
 * @param {string} descriptor
 * @param {string[]} [columns] The names of the key's columns, if they are known.
 */
export function describeRules(descriptor, columns = []) {
  const words = descriptor.split("+");
  const sentences = [];
  const width = /\+columns(\d+)/.exec(descriptor)?.[1];
  if (columns.length > 0) sentences.push(`The key is ${columns.join(", then ")}.`);
  else if (width) sentences.push(`A key has ${width} columns.`);

  if (descriptor.startsWith("raw")) return [...sentences, "Exact bytes are compared."].join(" ");
  const letters = words.includes("fold") ? "Case is ignored." : "Case matters.";
  if (!descriptor.startsWith("files")) {
    sentences.push(letters, words.includes("trim") ? "Spaces around a key are ignored." : "Spaces around a key count.");
  } else if (words.includes("content")) {
    sentences.push("Files match by their content, under any name.");
  } else {
    sentences.push(words.includes("both") ? "Files match by their content and path." : "Files match by their path.", letters);
  }
  return sentences.join(" ");
}
