// The controls that say how to read a file. Each names its option in data-option.

import { scriptName } from "../peer/options.js";

/** @import { Problem as Details } from "../peer/error.js" */

/**
 * Returns the options that the controls in an element set, by their flags' names.
 * @param {Element} panel
 */
export function optionsIn(panel) {
  /** @type {Record<string, string>} */
  const options = {};
  for (const control of panel.querySelectorAll("[data-option]")) {
    const { type, checked, value, dataset } = /** @type {HTMLInputElement} */ (control);
    const text = type === "checkbox" ? (checked ? "true" : "") : value.trim();
    if (text) options[dataset.option ?? ""] = text;
  }
  return options;
}

/**
 * Spells options as the module takes them.
 * @param {Record<string, string>} options By their flags' names.
 * @returns {import("../setmeet.js").KeyRules}
 */
export function asKeyRules(options) {
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [scriptName(name), value]));
}

/**
 * What to do on this page about each kind of failure, and the option that does it.
 * @type {Record<string, [advice: string, option?: string]>}
 */
const remedies = {
  "needs-key": ["Choose the key's columns, or tick “Compare whole lines”.", "lines"],
  "needs-header": ["Pick the header row, or tick “The first row is data”.", "no-header"],
  "key-rules": ["Both sides need the same kind of key: as many columns in the same order, or a folder each."],
  "not-text": ["Unpack it, or save it as CSV. If it is UTF-16, choose that encoding.", "encoding"],
  encoding: ["Choose the file's encoding, or save it as UTF-8.", "encoding"],
  "invisible-mark": ["Remove that character from the file."],
  header: ["Correct the file, or set “Lines above the table”.", "skip"],
  column: ["Check the key's columns, and the separator.", "delimiter"],
  delimiter: ["Choose the separator.", "delimiter"],
  quote: ["Correct the file, or say under “Quotes” what they mean.", "quote"],
  damaged: ["Export it again. If it is JSON, each line must be one whole object."],
  "cell-type": ["Correct the file, or choose another key."],
  sheet: ["Name one under “Sheet”.", "sheet"],
  expands: ["Save it as CSV."],
  "line-ends": ["Correct the file's line ends, or save it again as CSV."],
  "long-record": ["Check that it is a list or a table, with a line end after each record."],
  "empty-upload": ["Choose another file, or delete the set."],
  "wide-row": ["Correct the file, or tick “Rows may be wider than the header”.", "ragged"],
};

/**
 * Puts a failure of a known kind in terms of this page.
 * @param {Details} problem
 * @param {Element} panel It holds the controls for the file at fault.
 */
export function adviceFor({ code, line, cause }, panel) {
  const [advice = "", option] = remedies[code] ?? [];
  const said = line ? `Line ${line}: ${cause}` : cause.replace(/^\w/, (letter) => letter.toUpperCase());
  const control = panel.querySelector(`[data-option="${option}"]`);
  return { text: `${said}. ${advice}`, control: control instanceof HTMLElement ? control : undefined };
}
