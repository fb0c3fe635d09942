// The form that stores a file or a folder as a set.

import { mediaTypeOf } from "../peer/options.js";
import { request } from "../peer/server.js";
import { packingOf } from "../peer/unpack.js";
import { intersect, serve } from "../setmeet.js";
import { Problem } from "./alert.js";
import { byId, enterPresses } from "./dom.js";
import { blame, FileInput } from "./fileinput.js";
import { plural, size } from "./format.js";
import { Matching } from "./matching.js";
import { asKeyRules } from "./reading.js";
import { addSets, chosenSet, setURL, token } from "./sets.js";
import { perform, showNotice, showProgress } from "./task.js";

/** @import { Member } from "./folder.js" */

/** @typedef {{body: Blob, headers: Record<string, string>, options?: Record<string, string>}} Content */

const panel = byId("upload-panel", HTMLDetailsElement);
const nameField = byId("upload-name", HTMLInputElement);
const replace = byId("upload-replace", HTMLInputElement);
const isPublic = byId("upload-public", HTMLInputElement);
const sharesKeys = byId("upload-share-keys", HTMLInputElement);
const matching = new Matching("upload-");

export const uploadInput = new FileInput("upload-", { isForUpload: true, onTake });

function onTake() {
  panel.open = true;
  matching.showFor(uploadInput.isFolder);
  if (replace.checked) return;
  const stem = uploadInput.isFolder ? uploadInput.name : uploadInput.name.replace(/\.[^.]*(\.gz|\.zst)?$/i, "");
  nameField.value = stem
    .normalize("NFD")
    .replace(/\p{M}/gu, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^[^A-Za-z0-9]+/, "")
    .slice(0, 100);
}

/**
 * @param {Blob} file
 * @param {string} name
 * @returns {Content}
 */
function contentOfFile(file, name) {
  const packing = packingOf(name);
  return { body: file, headers: { "Content-Type": mediaTypeOf(name), ...(packing && { "Content-Encoding": packing }) } };
}

/**
 * Returns the list of a folder's keys, which is all that a server stores of one. They are what
 * a side that has no keys finds that only the folder has.
 * @param {Member[]} members
 * @param {Record<string, string>} options
 * @param {AbortSignal} signal
 * @returns {Promise<Content>}
 */
async function contentOfFolder(members, options, signal) {
  const { port1, port2 } = new MessageChannel();
  const shared = { keyRules: asKeyRules(options), signal, timeout: 0 };
  const [, { onlyTheirs = [] }] = await Promise.all([
    serve(members, port1, { ...shared, shareKeys: true, onProgress: (at) => showProgress("Hashing the files", at.fraction) }),
    intersect(/** @type {string[]} */ ([]), port2, { ...shared, onlyTheirs: true }),
  ]);
  // A path may hold a line end, but never a NUL.
  const body = new Blob(onlyTheirs.map((key) => `${key}\0`));
  return { body, headers: { "Content-Type": "text/plain" }, options: { zero: "true" } };
}

/** @param {AbortSignal} signal */
async function upload(signal) {
  const name = nameField.value.trim();
  const side = await uploadInput.side();
  if (!/^[A-Za-z0-9][\w.-]*$/.test(name)) {
    const advice = "Use letters, digits, dots, dashes and underscores, starting with a letter or digit.";
    throw new Problem("The set needs a name.", advice, nameField);
  }
  const options = { ...side.options, ...matching.options() };
  const content = Array.isArray(side.keys)
    ? await contentOfFolder(side.keys, options, signal)
    : contentOfFile(side.keys, side.name);
  const query = new URLSearchParams({ ...options, ...content.options });
  if (isPublic.checked) query.set("public", "true");
  if (sharesKeys.checked) query.set("share-keys", "true");
  const headers = { ...content.headers, ...(!replace.checked && { "If-None-Match": "*" }) };

  // A request would report a file that has gone as a fault of the network.
  await content.body.slice(0, 1).arrayBuffer();
  showProgress(`Uploading ${size(content.body.size)} as ${name}`);
  /** @type {import("./sets.js").SetInfo} */
  const stored = await request(`${setURL(name)}?${query}`, token(), { method: "PUT", body: content.body, headers, signal }).catch(
    (error) => {
      if (error.status !== 412) throw blame(error, side);
      const advice = "Give this one another name, or tick “Replace the set of this name”.";
      throw new Problem(`There is already a set named ${name}.`, advice, nameField);
    },
  );
  addSets([stored], name);
  panel.open = false;
  // The next upload must not replace a set, or publish one, because this one did.
  for (const box of [replace, isPublic, sharesKeys]) box.checked = false;
  const leftOut = stored.keyless_rows ? ` Left out: ${plural(stored.keyless_rows, "row")} with an empty key.` : "";
  showNotice(`Stored ${name}, with ${plural(stored.count, "key")}.${leftOut}`);
  byId("set").focus();
}

byId("upload").addEventListener("click", ({ detail: clicks }) => {
  if (clicks <= 1) perform(upload, { isWrite: true });
});
for (const id of ["upload-name", "upload-key", "upload-sheet", "upload-skip"]) enterPresses(byId(id), byId("upload"));

byId("replace-set").addEventListener("click", () => {
  const set = chosenSet();
  if (!set) return;
  panel.open = true;
  nameField.value = set.name;
  replace.checked = true;
  isPublic.checked = set.public;
  sharesKeys.checked = Boolean(set.share_keys);
  if (!set.error) matching.adopt(set.key_rules);
  byId("upload-file").focus();
});
