// The controls for one file of a diff, and for picking columns.

import { launch } from "../peer/launch.js";
import { mediaTypeOf, scriptName } from "../peer/options.js";
import { byId, make, onDrop } from "./dom.js";
import { size } from "./format.js";
import { optionsIn } from "./reading.js";

/** @import { DiffFile } from "../peer/diff.js" */
/** @import { KeyRules } from "../setmeet.js" */

/** @typedef {{label: string, spelled: string}} Column It is spelled as an item of a list of columns. */

const columnsShownMax = 1000;

/** A file, with the options that say how it is written. */
export class DiffInput {
  /** @type {Column[]} */
  columns = [];
  isTable = false;
  /** @type {Promise<unknown>} It settles once the columns are those of the file. */
  previewed = Promise.resolve();
  /** @type {File | undefined} */
  #file;
  #loading = new AbortController();

  /**
   * @param {HTMLElement} card It gets the controls.
   * @param {(input: DiffInput) => Promise<void>} onChange
   */
  constructor(card, onChange) {
    this.card = card;
    card.append(byId("file-controls", HTMLTemplateElement).content.cloneNode(true));
    const picker = /** @type {HTMLInputElement} */ (card.querySelector("input[type=file]"));
    /** @param {File | undefined} file */
    const take = (file) => {
      if (file) {
        this.#file = file;
        card.querySelector(".drop strong")?.replaceChildren(file.name);
        card.querySelector(".drop span")?.replaceChildren(size(file.size));
      }
      this.previewed = onChange(this);
    };
    onDrop(card, (dropped) => take(dropped.files[0]));
    card.addEventListener("change", (event) => {
      take(event.target === picker ? picker.files?.[0] : undefined);
      // Then the same file can be chosen again once it has been edited.
      picker.value = "";
    });
  }

  get name() {
    return this.#file?.name ?? "";
  }

  /** @returns {KeyRules} */
  get #rules() {
    return Object.fromEntries(Object.entries(optionsIn(this.card)).map(([name, value]) => [scriptName(name), value]));
  }

  /** Finds the file's columns. */
  async preview() {
    this.#loading.abort();
    this.#loading = new AbortController();
    const { signal } = this.#loading;
    this.columns = [];
    this.isTable = mediaTypeOf(this.name) !== "text/plain";
    if (!this.#file) return;
    const rules = this.#rules;
    // The header is only guessed while the number of lines above it is not given.
    const keyRules = { ...rules, noHeader: rules.noHeader || rules.skip !== undefined };
    try {
      /** @type {{rows: string[][], delimiter: string}} */
      const { rows, delimiter } = await launch(
        { kind: "preview", blob: this.#file, name: this.name, keyRules },
        signal,
        () => {},
      );
      this.isTable ||= Boolean(delimiter);
      this.columns = (rows[0] ?? []).slice(0, columnsShownMax).map((cell, place) => {
        const name = rules.noHeader ? "" : cell.trim();
        if (name) return { label: name, spelled: `"${name.replaceAll('"', '""')}"` };
        return { label: `column ${place + 1}`, spelled: `#${place + 1}` };
      });
    } catch (error) {
      if (!signal.aborted) throw error;
    }
  }

  /**
   * Returns the file as a job has it, if one has been chosen.
   * @param {KeyRules} shared
   * @param {string} key It is empty to read the file as lines.
   * @returns {DiffFile | undefined}
   */
  describe(shared, key) {
    if (!this.#file) return undefined;
    const rules = this.#rules;
    const own = key ? { ...rules, key, header: !rules.noHeader } : { encoding: rules.encoding, lines: true };
    return { blob: this.#file, name: this.name, keyRules: { ...shared, ...own } };
  }
}

/** A row of boxes, one for each column, that remembers the order in which they were ticked. */
export class Ticks {
  /** @type {Column[]} */
  #offered = [];
  /** @type {string[]} */
  #ticked = [];
  #row;

  /** @param {HTMLElement} row */
  constructor(row) {
    this.#row = row;
  }

  /** The ticked columns that are on offer, as a list. */
  get list() {
    return this.#ticked.filter((spelled) => this.#offered.some((column) => column.spelled === spelled)).join();
  }

  /** @param {Column[]} columns */
  offer(columns) {
    this.#offered = columns;
    const labels = columns.map(({ label, spelled }) => {
      const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: this.#ticked.includes(spelled) });
      box.addEventListener("change", () => {
        this.#ticked = this.#ticked.filter((other) => other !== spelled);
        if (box.checked) this.#ticked.push(spelled);
      });
      return make("label", "check", box, label.slice(0, 100));
    });
    this.#row.replaceChildren(...labels);
  }

  /**
   * Ticks the first column that passes a test, if any does.
   * @param {(label: string) => boolean} test
   */
  tick(test) {
    const found = this.#offered.find(({ label }) => test(label));
    if (found) this.#ticked = [found.spelled];
    this.offer(this.#offered);
  }
}
