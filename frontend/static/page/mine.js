import { clearError, Problem } from "./alert.js";
import { byId, checked, onDrop } from "./dom.js";
import { filesIn } from "./folder.js";
import { count, plural, size } from "./format.js";
import { fileRules, showPreview } from "./preview.js";
import { inBackground, perform, showProgress } from "./task.js";
import { chosenSet } from "./theirs.js";

const sizes = [100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5, 1e6];
// Finer at the ends, where the methods differ most.
const percents = [0, 0.1, 1, 5, 10, 25, 50, 75, 90, 95, 98, 99, 99.9, 99.99, 100];

const picker = byId("file", HTMLInputElement);
const folderPicker = byId("folder", HTMLInputElement);
/** @type {File | import("./folder.js").Member[] | undefined} */
let chosen;

export const isGenerated = () => checked("source") === "generate";

function wanted() {
  const set = chosenSet();
  const keys = sizes[byId("size", HTMLInputElement).valueAsNumber] ?? 0;
  const percent = percents[byId("overlap", HTMLInputElement).valueAsNumber] ?? 0;
  return { keys, percent, common: set?.sample ? Math.round((Math.min(keys, set.count) * percent) / 100) : 0 };
}

export function showMine() {
  for (const panel of byId("mine").querySelectorAll("[data-source]")) {
    panel.toggleAttribute("hidden", panel.getAttribute("data-source") !== checked("source"));
  }
  const { keys, percent, common } = wanted();
  const foreign = chosenSet() !== undefined && !chosenSet()?.sample;
  for (const [id, text] of Object.entries({ size: count(keys), overlap: foreign ? "none" : `${percent}%` })) {
    byId(`${id}-value`).textContent = text;
    byId(id).setAttribute("aria-valuetext", text);
  }
  byId("overlap", HTMLInputElement).disabled = foreign;
  byId("generate-note").textContent = foreign
    ? "Generated keys overlap only with a sample set."
    : `That is ${count(common)} keys: ${percent}% of the smaller side.`;
}

/**
 * @param {NonNullable<typeof chosen>} taken
 * @param {string} name
 */
function take(taken, name) {
  chosen = taken;
  clearError();
  const bytes = Array.isArray(taken) ? taken.reduce((sum, { file }) => sum + file.size, 0) : taken.size;
  byId("file-name").textContent = name;
  byId("file-note").textContent =
    `${Array.isArray(taken) ? `${plural(taken.length, "file")}, ` : ""}${size(bytes)}. It is read here, and not uploaded.`;
  /** @type {HTMLElement | null} */ (document.querySelector("input[name=source][value=file]"))?.click();
  picker.dispatchEvent(new Event("input", { bubbles: true }));
  showPreview(Array.isArray(taken) ? undefined : taken);
}

/** @param {File} [file] */
const takeFile = (file) => file && take(file, file.name);

picker.addEventListener("change", () => takeFile(picker.files?.[0]));
byId("choose-folder").addEventListener("click", () => folderPicker.click());
folderPicker.addEventListener("change", () => {
  const files = [...(folderPicker.files ?? [])];
  const members = files.map((file) => ({ path: file.webkitRelativePath.replace(/^[^/]*\//, ""), file }));
  take(members, files[0]?.webkitRelativePath.split("/")[0] ?? "An empty folder");
});
// So that choosing the same one again, once it has changed, counts.
for (const input of [picker, folderPicker]) input.addEventListener("click", () => (input.value = ""));

onDrop(document.body, ({ files, items }) => {
  const entry = items[0]?.webkitGetAsEntry();
  if (files.length === 1 && !entry?.isDirectory) return void takeFile(files[0]);
  const several = files.length > 1;
  perform(async (signal) => {
    if (several) throw new Problem("That is more than one thing.", "Drop one file, or one folder.");
    showProgress("Listing the folder");
    const members = await filesIn(/** @type {FileSystemDirectoryEntry} */ (entry)).catch((error) => {
      throw Object.assign(new Error(error.message), { code: "unreadable" });
    });
    if (!signal.aborted) take(members, entry?.name ?? "");
  });
});

// A text box takes seconds to lay out a long list.
byId("text").addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain") ?? "";
  if (text.length < 100_000) return;
  event.preventDefault();
  const { value, selectionStart, selectionEnd } = byId("text", HTMLTextAreaElement);
  takeFile(new File([value.slice(0, selectionStart), text, value.slice(selectionEnd)], "pasted.txt"));
});

/**
 * @param {AbortSignal} signal
 * @returns {Promise<{keys: Blob | import("./folder.js").Member[], keyRules?: import("../setmeet.js").KeyRules}>}
 */
export async function myKeys(signal) {
  if (isGenerated()) {
    showProgress("Generating keys");
    return { keys: await inBackground("generate", wanted(), signal) };
  }
  if (checked("source") === "file") {
    if (!chosen) throw new Problem("There is no file yet.", "Drop one on this page, or choose one.", picker);
    if (!Array.isArray(chosen)) return { keys: chosen, keyRules: fileRules() };
    if (chosen.length === 0) throw new Problem("That folder has no files.", "Choose another.", picker);
    return { keys: chosen };
  }
  const text = byId("text", HTMLTextAreaElement);
  if (!text.value.trim()) throw new Problem("There are no keys yet.", "Paste some, one a line.", text);
  return { keys: new Blob([text.value]) };
}
