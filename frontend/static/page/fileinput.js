// The controls for one file or folder. The page has a copy for each side, and one for uploads.

import { clearError, Problem, refusalOf, showError } from "./alert.js";
import { announceInput, byId, fillFrom } from "./dom.js";
import { filesIn } from "./folder.js";
import { plural, size } from "./format.js";
import { isBinaryTable, Preview } from "./preview.js";
import { asKeyRules } from "./reading.js";

/** @import { SetmeetError } from "../peer/error.js" */
/** @import { Options } from "../setmeet.js" */
/** @import { Member } from "./folder.js" */
/** @import { Reading } from "./preview.js" */

/**
 * @typedef {object} Keys
 * @property {Blob | Member[]} keys
 * @property {string} name What a result calls them.
 * @property {boolean} [isGenerated]
 * @property {HTMLElement} [panel] It holds the controls that say how to read them.
 */

/** @typedef {Keys & Reading} Side */

const readHere = { file: "It is read here, and not uploaded.", folder: "It is read here, and not uploaded." };
const uploaded = { file: "It will be sent to the server, and stored there.", folder: "Only hashes or paths will be sent." };

/**
 * Puts the failure to read a side in terms of that side's controls. Any other error stays as it is.
 * @param {unknown} error
 * @param {Pick<Side, "name" | "panel">} side
 */
export function blame(error, { name, panel }) {
  const { problem } = /** @type {SetmeetError} */ (error);
  // Pasted text has no controls with which to read it as a table.
  if (problem?.code === "needs-key" && !panel) {
    return new Problem(`${name} is a table.`, "Paste only the key's column, or save the table as a file and choose that.");
  }
  const isOfTheSession = /^(peer-left|no-elements|room-)/.test(problem?.code ?? "");
  return problem && !isOfTheSession ? refusalOf(problem, panel ?? byId("mine"), name) : error;
}

/**
 * Returns the module's options for a side.
 * @param {Side} side
 * @param {Options} options
 * @param {Record<string, string>} [rules] For the side that decides them.
 * @returns {Options}
 */
export function optionsFor(side, options, rules) {
  return { ...options, blobs: true, keyRules: asKeyRules({ ...side.options, ...rules }) };
}

export class FileInput {
  /** @type {File | Member[] | undefined} */
  #chosen;
  name = "";
  /** Counts the choices, so that a folder that is slow to list does not replace a later one. */
  #choices = 0;
  /** @type {Promise<void>} */
  #listed = Promise.resolve();
  #prefix;
  #isForUpload;
  #preview;
  #onTake;

  /**
   * @param {string} prefix Of the controls' ids. They go into the element PREFIXfile-panel.
   * @param {{onTake: () => void, isForUpload?: boolean}} options
   */
  constructor(prefix, { onTake, isForUpload = false }) {
    this.#prefix = prefix;
    this.#onTake = onTake;
    this.#isForUpload = isForUpload;
    this.panel = byId(`${prefix}file-panel`);
    fillFrom(this.panel, "file-controls", prefix);
    this.#preview = new Preview(this.panel, prefix, (error) => showError(blame(error, this)));
    this.#preview.show();
    this.#part("file-note").textContent = `Lines, a table or files. ${this.#fate.file}`;

    const picker = byId(`${prefix}file`, HTMLInputElement);
    const folderPicker = byId(`${prefix}folder`, HTMLInputElement);
    picker.addEventListener("change", () => this.takeFile(picker.files?.[0]));
    this.#part("choose-folder").addEventListener("click", () => folderPicker.click());
    folderPicker.addEventListener("change", () => {
      const files = [...(folderPicker.files ?? [])];
      const members = files.map((file) => ({ path: file.webkitRelativePath.replace(/^[^/]*\//, ""), file }));
      this.#take(members, files[0]?.webkitRelativePath.split("/")[0] ?? "An empty folder");
    });
    // So that choosing the same one again, once it has changed, counts.
    for (const input of [picker, folderPicker]) input.addEventListener("click", () => (input.value = ""));
  }

  /** @param {string} id */
  #part(id) {
    return byId(this.#prefix + id);
  }

  get #fate() {
    return this.#isForUpload ? uploaded : readHere;
  }

  get isFolder() {
    return Array.isArray(this.#chosen);
  }

  get keyHeadings() {
    return this.#preview.keyHeadings;
  }

  /** @param {string[]} columns The names of the other side's key, which a table that has them starts with. */
  expectKey(columns) {
    this.#preview.expectedKey = columns;
  }

  /** @param {File} [file] */
  takeFile(file) {
    if (file) this.#take(file, file.name);
  }

  /**
   * @param {File | Member[]} chosen
   * @param {string} name
   */
  #take(chosen, name) {
    this.#choices++;
    this.#chosen = chosen;
    this.name = name;
    this.panel.classList.add("taken");
    clearError();
    this.#part("file-name").textContent = name;
    if (Array.isArray(chosen)) {
      const bytes = chosen.reduce((sum, { file }) => sum + file.size, 0);
      this.#part("file-note").textContent = `${plural(chosen.length, "file")}, ${size(bytes)}. ${this.#fate.folder}`;
    } else {
      this.#part("file-note").textContent = `${size(chosen.size)}. ${this.#fate.file}`;
    }
    const refusal = this.#refusal();
    this.#preview.show(Array.isArray(chosen) || refusal ? undefined : chosen);
    this.#onTake();
    announceInput(this.panel);
    if (refusal) showError(refusal);
  }

  /** Returns why the choice cannot be used, if its kind already shows that. */
  #refusal() {
    const picker = this.#part("file");
    if (!this.#chosen) return new Problem("There is no file yet.", "Drop one here, or choose one.", picker);
    if (Array.isArray(this.#chosen)) {
      return this.#chosen.length === 0 ? new Problem("That folder has no files.", "Choose another.", picker) : undefined;
    }
    if (this.#isForUpload || !isBinaryTable(this.name)) return undefined;
    const kind = /\.parquet/i.test(this.name) ? "a Parquet file" : "a workbook";
    return new Problem(`${this.name} is ${kind}, which a browser cannot read.`, "Save it as CSV, and choose that.", picker);
  }

  /** @param {DataTransfer} dropped */
  takeDropped({ files, items }) {
    const entry = items[0]?.webkitGetAsEntry();
    if (files.length > 1) showError(new Problem("That is more than one thing.", "Drop one file, or one folder."));
    else if (entry?.isDirectory) this.#listed = this.#takeFolder(/** @type {FileSystemDirectoryEntry} */ (entry));
    else this.takeFile(files[0]);
  }

  /** @param {FileSystemDirectoryEntry} folder */
  async #takeFolder(folder) {
    this.#take([], folder.name);
    clearError();
    this.#part("file-note").textContent = "Listing its files…";
    const choice = this.#choices;
    try {
      const members = await filesIn(folder);
      if (choice === this.#choices) this.#take(members, folder.name);
    } catch (error) {
      this.#part("file-note").textContent = "It cannot be listed.";
      showError(new Problem(`${folder.name} cannot be read.`, /** @type {Error} */ (error).message));
    }
  }

  /**
   * Returns the file or the folder, with how to read it.
   * @returns {Promise<Side>}
   */
  async side() {
    await this.#listed;
    const refusal = this.#refusal();
    if (refusal) throw refusal;
    const keys = /** @type {File | Member[]} */ (this.#chosen);
    const { name, panel } = this;
    if (Array.isArray(keys)) return { keys, name, panel, options: {}, key: plural(keys.length, "file") };
    try {
      return { keys, name, panel, ...(await this.#preview.reading()) };
    } catch (error) {
      throw blame(error, this);
    }
  }
}
