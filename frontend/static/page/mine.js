import { Problem } from "./alert.js";
import { byId, checked, onDrop } from "./dom.js";
import { count, size } from "./format.js";
import { chore, showProgress } from "./task.js";
import { chosenSet } from "./theirs.js";

const sizes = [100, 200, 500, 1e3, 2e3, 5e3, 1e4, 2e4, 5e4, 1e5, 2e5, 5e5, 1e6];
// Finer at the ends, where the methods differ most.
const percents = [0, 0.1, 1, 5, 10, 25, 50, 75, 90, 95, 98, 99, 99.9, 99.99, 100];

const picker = byId("file", HTMLInputElement);
/** @type {File | undefined} */
let file;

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

/** @param {File | undefined} chosen */
function take(chosen) {
  if (!chosen) return;
  file = chosen;
  byId("file-name").textContent = file.name;
  byId("file-note").textContent = `${size(file.size)}. It is read here, and not uploaded.`;
  /** @type {HTMLElement | null} */ (document.querySelector("input[name=source][value=file]"))?.click();
  picker.dispatchEvent(new Event("input", { bubbles: true }));
}
picker.addEventListener("change", () => take(picker.files?.[0]));
// So that choosing the same file again, once it has changed, counts.
picker.addEventListener("click", () => (picker.value = ""));
onDrop(document.body, ({ files }) => take(files[0]));

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Blob>}
 */
export async function myKeys(signal) {
  if (isGenerated()) {
    showProgress("Generating keys");
    return chore("generate", wanted(), signal);
  }
  if (checked("source") === "file") {
    if (!file) throw new Problem("There is no file yet.", "Drop one on this page, or choose one.", picker);
    return file;
  }
  const text = byId("text", HTMLTextAreaElement);
  if (!text.value.trim()) throw new Problem("There are no keys yet.", "Paste some, one a line.", text);
  return new Blob([text.value]);
}
