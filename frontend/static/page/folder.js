/** @typedef {{path: string, file: File}} Member */

/**
 * Lists the files in a dropped folder. One that cannot be read is an error.
 * @param {FileSystemDirectoryEntry} folder
 * @param {string} [prefix]
 * @param {Member[]} [members]
 */
export async function filesIn(folder, prefix = "", members = []) {
  const reader = folder.createReader();
  // It gives them a hundred at a time.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return members;
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.isDirectory) await filesIn(/** @type {FileSystemDirectoryEntry} */ (entry), `${path}/`, members);
      else
        members.push({
          path,
          file: await new Promise((resolve, reject) => /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject)),
        });
    }
  }
}
