// The start of a table, in which the user picks its header row and its key.

import { markedEncoding } from "../peer/decode.js";
import { launch } from "../peer/launch.js";
import { mediaTypeOf } from "../peer/options.js";
import { chunksOf } from "../peer/text.js";
import { unpacked } from "../peer/unpack.js";
import { Problem } from "./alert.js";
import { columnAt, isNumber, labelOf, parseColumns, placeOf, spellColumns } from "./columns.js";
import { announceInput, byId, make } from "./dom.js";
import { asKeyRules, optionsIn } from "./reading.js";

/** @typedef {{rows: string[][], delimiter: string, skip: number}} Table */

/**
 * @typedef {object} Reading How a file is to be read, and what follows for its records.
 * @property {Record<string, string>} options By their flags' names.
 * @property {string} key What is compared, in words.
 * @property {string} [separator] It is present if quoted cells may hold line ends.
 * @property {boolean} [needsMark] Whether a download must begin with a byte-order mark.
 */

const columnsShownMax = 200;
const linesOfferedMax = 20;
/** @type {Table} */
const noTable = { rows: [], delimiter: "", skip: 0 };

/**
 * Reports whether a file is Parquet or a workbook, which only a server can read.
 * @param {string} name
 */
export const isBinaryTable = (name) => mediaTypeOf(name).startsWith("application/vnd.");

export class Preview {
  #panel;
  #prefix;
  #name = "";
  /** @type {Promise<Blob> | undefined} The file's content, unpacked. */
  #content;
  #table = noTable;
  /** @type {string[]} The header's names, which are empty if there is no header. */
  #names = [];
  /** The options under which the table was read, as JSON. */
  #readAs = "";
  #loading = new AbortController();
  /** @type {Promise<void>} It settles once the controls show the file, and rejects if that cannot be read. */
  #loaded = Promise.resolve();
  #onError;
  /** @type {string[]} The columns that are ticked at first, in a table that has them all. */
  expectedKey = [];

  /**
   * @param {HTMLElement} panel It holds a copy of the template file-controls.
   * @param {string} prefix Of the ids in that copy.
   * @param {(error: unknown) => void} onError
   */
  constructor(panel, prefix, onError) {
    this.#panel = panel;
    this.#prefix = prefix;
    this.#onError = onError;
    const headerRow = byId(`${prefix}header-row`, HTMLSelectElement);
    headerRow.addEventListener("input", () => {
      this.#input("skip").value = headerRow.value;
    });
    this.#input("key").addEventListener("input", () => {
      this.#input("lines").checked = false;
    });
    for (const type of ["input", "change"]) panel.addEventListener(type, () => this.#refresh());
  }

  /** @param {string} id */
  #part(id) {
    return byId(this.#prefix + id);
  }

  /** @param {string} id */
  #input(id) {
    return byId(this.#prefix + id, HTMLInputElement);
  }

  get #key() {
    return parseColumns(this.#input("key").value);
  }

  /** The header's cells above the key. They are somebody's key if the table has no header after all. */
  get keyHeadings() {
    if (this.#isJSON || this.#input("lines").checked || this.#input("no-header").checked) return [];
    return this.#key.map((column) => this.#names[placeOf(column, this.#names)] || labelOf(column));
  }

  /**
   * Starts on another file, or on none.
   * @param {File} [file]
   */
  show(file) {
    this.#loading.abort();
    this.#name = file?.name ?? "";
    this.#table = noTable;
    this.#names = [];
    this.#readAs = "";
    this.#loaded = Promise.resolve();
    // What settled the last file says nothing of this one.
    for (const id of ["no-header", "ragged", "lines"]) this.#input(id).checked = false;
    for (const id of ["key", "skip", "sheet"]) this.#input(id).value = "";
    for (const id of ["encoding", "separator", "quote"]) byId(this.#prefix + id, HTMLSelectElement).value = "";

    const isBinary = isBinaryTable(this.#name);
    this.#content = file && !isBinary ? unpacked(file) : undefined;
    this.#part("preview").hidden = !isBinary;
    this.#part("preview-table").replaceChildren();
    this.#part("header-field").hidden = true;
    this.#part("lines-field").hidden = isBinary;
    this.#part("encoding-field").hidden = isBinary || !file;
    this.#part("sheet-field").hidden = !mediaTypeOf(this.#name).includes("spreadsheet");
    this.#input("key").placeholder = isBinary ? "their names, between commas" : "tick them above, or name them";
    this.#refresh();
  }

  /** Reads the file's start again if an option for that has changed. */
  #refresh() {
    const { key, lines, ragged, ...options } = optionsIn(this.#panel);
    if (this.#content && JSON.stringify(options) !== this.#readAs) {
      this.#readAs = JSON.stringify(options);
      this.#loading.abort();
      this.#loading = new AbortController();
      const { signal } = this.#loading;
      this.#loaded = this.#load(this.#content, options, signal);
      this.#loaded.catch((error) => {
        if (signal.aborted) return;
        this.#readAs = ""; // The cause may pass, so the next occasion tries again.
        this.#onError(error);
      });
    }
    this.#showKey();
  }

  /**
   * @param {Promise<Blob>} content
   * @param {Record<string, string>} options
   * @param {AbortSignal} signal
   */
  async #load(content, options, signal) {
    const blob = await content;
    const keyRules = asKeyRules(options);
    // The header is only guessed while the number of lines above it is not given.
    if (options.skip) keyRules.noHeader = true;
    /** @type {Table} */
    const table = await launch({ kind: "preview", blob, name: this.#name, keyRules }, signal, () => {});
    const start = await chunksOf(blob.slice(0, 1 << 16), options.encoding ?? "", () => {})();
    signal.throwIfAborted();

    const width = Math.max(0, ...table.rows.map((row) => row.length));
    const header = options["no-header"] ? [] : (table.rows[0] ?? []);
    const names = Array.from({ length: width }, (_, place) => header[place]?.trim() ?? "");
    this.#carryKeyOver(names);
    if (this.#key.length === 0) this.#tickExpectedKey(names);
    this.#table = table;
    this.#names = names;
    // What has once looked like a table keeps its controls, so that a wrong choice can be undone.
    if (table.delimiter || mediaTypeOf(this.#name) !== "text/plain") this.#part("preview").hidden = false;
    this.#showLines(new TextDecoder().decode(start ?? undefined), Number(options.skip ?? table.skip));
    this.#showTable();
    this.#panel.dispatchEvent(new Event("preview", { bubbles: true }));
  }

  /**
   * Keeps the key when the table is read in another way. A column that has only been renamed, as by
   * another encoding or header row, is followed to its new name.
   * @param {string[]} names
   */
  #carryKeyOver(names) {
    if (names.length !== this.#names.length) return;
    const key = this.#key.map((column) => {
      const isStillNamed = !isNumber(column) && placeOf(column, names) >= 0;
      const place = placeOf(column, this.#names);
      return isStillNamed || place < 0 ? column : columnAt(place, names);
    });
    this.#input("key").value = spellColumns(key);
  }

  /** @param {string[]} names */
  #tickExpectedKey(names) {
    const places = this.expectedKey.map((text) => placeOf({ text, quoted: true }, names));
    if (!places.includes(-1)) this.#input("key").value = spellColumns(places.map((place) => columnAt(place, names)));
  }

  /**
   * Offers the file's first lines as its header.
   * @param {string} text
   * @param {number} skip
   */
  #showLines(text, skip) {
    const lines = text.split(/\r\n|\r|\n/, Math.max(linesOfferedMax, skip + 1));
    const choices = lines.map((line, i) => new Option(`line ${i + 1}: ${line.slice(0, 80)}`, String(i), false, i === skip));
    const offered = choices.filter((_, i) => i === skip || (i < linesOfferedMax && lines[i]?.trim()));
    this.#part("header-row").replaceChildren(...offered);
    this.#part("header-field").hidden = this.#isJSON || this.#input("no-header").checked;
    this.#input("skip").placeholder = String(skip);
  }

  get #isJSON() {
    return mediaTypeOf(this.#name) === "application/jsonl";
  }

  #showTable() {
    const heads = this.#names.slice(0, columnsShownMax).map((name, place) => {
      const box = Object.assign(document.createElement("input"), { type: "checkbox", name: `${this.#prefix}column` });
      box.addEventListener("input", () => this.#tick(place, box.checked));
      return make("th", "", make("label", "check", box, name.slice(0, 100) || `column ${place + 1}`));
    });
    const data = this.#table.rows.slice(this.#input("no-header").checked ? 0 : 1);
    const body = data.map((row) => make("tr", "", ...heads.map((_, place) => make("td", "", row[place]?.slice(0, 100) ?? ""))));
    this.#part("preview-table").replaceChildren(make("table", "", make("tr", "", ...heads), ...body));
    this.#showKey();
  }

  /**
   * @param {number} place
   * @param {boolean} isKey
   */
  #tick(place, isKey) {
    const others = this.#key.filter((column) => ![place, -1].includes(placeOf(column, this.#names)));
    this.#input("key").value = spellColumns(isKey ? [...others, columnAt(place, this.#names)] : others);
    announceInput(this.#input("key"));
  }

  #showKey() {
    const key = this.#input("lines").checked ? [] : this.#key;
    const places = key.map((column) => placeOf(column, this.#names));
    for (const cell of this.#part("preview-table").querySelectorAll("th, td")) {
      const isKey = places.includes(/** @type {HTMLTableCellElement} */ (cell).cellIndex);
      cell.classList.toggle("key", isKey);
      const box = cell.querySelector("input");
      if (box) box.checked = isKey;
    }
    const missing = this.#names.length > 0 ? key[places.indexOf(-1)] : undefined;
    const note = this.#part("key-note");
    note.textContent = missing ? `These rows have no column “${missing.text}”, as they are read now.` : "";
    note.hidden = !missing;
  }

  /**
   * Returns how to read the file as its preview shows it.
   * @returns {Promise<Reading>}
   */
  async reading() {
    this.#refresh();
    await this.#loaded;
    const { key, lines, encoding, ...tableOptions } = optionsIn(this.#panel);
    const start = await (await this.#content)?.slice(0, 3).arrayBuffer();
    const isMarked = markedEncoding(new Uint8Array(start ?? new ArrayBuffer(0))) !== undefined;
    /** @type {Record<string, string>} */
    const options = encoding ? { encoding } : {};
    if (lines) options.lines = lines;
    if (lines || this.#part("preview").hidden) return { options, key: "whole lines", needsMark: isMarked };

    if (!key) {
      const advice = this.#content ? "Tick the key's columns, or tick “Compare whole lines”." : "Name the key's columns.";
      throw new Problem(`${this.#name} is a table, and has no key yet.`, advice, this.#input("key"));
    }
    options.key = key;
    if (this.#table.delimiter) options.delimiter = this.#table.delimiter;
    if (this.#table.skip) options.skip = String(this.#table.skip);
    if (!tableOptions["no-header"]) options.header = "true";
    const hasQuotes = !this.#isJSON && tableOptions.quote !== "none";
    return {
      options: { ...options, ...tableOptions },
      key: `by ${this.#key.map(labelOf).join(", then ")}`,
      separator: hasQuotes ? this.#table.delimiter : undefined,
      // A download is in UTF-8, which a spreadsheet takes for the old encoding unless it is marked.
      needsMark: isMarked || (Boolean(encoding) && !this.#isJSON),
    };
  }
}
