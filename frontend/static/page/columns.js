// The text in the field “Key columns”, which is written as for the flag --key.

/** @typedef {{text: string, quoted: boolean}} Column */

/**
 * @param {string} list
 * @returns {Column[]}
 */
export function parseColumns(list) {
  const cells = [...list.matchAll(/\s*(?:"((?:[^"]|"")*)"\s*|([^,]+))(?:,|$)/g)];
  const columns = cells.map(([, quoted, bare]) => ({
    text: (quoted?.replaceAll('""', '"') ?? bare ?? "").trim(),
    quoted: quoted !== undefined,
  }));
  return columns.filter(({ text }) => text);
}

/** @param {Column[]} columns */
export function spellColumns(columns) {
  return columns.map(({ text, quoted }) => (quoted ? `"${text.replaceAll('"', '""')}"` : text)).join(",");
}

/**
 * Returns the column at a place. It goes by name where the header has one for it alone,
 * so that it matches a stored set's columns in any order.
 * @param {number} place From 0.
 * @param {string[]} names
 * @returns {Column}
 */
export function columnAt(place, names) {
  const name = names[place] ?? "";
  const isOwn = name && names.indexOf(name) === names.lastIndexOf(name);
  // A text field cannot hold a line end.
  if (!isOwn || /[\r\n]/.test(name)) return { text: `#${place + 1}`, quoted: false };
  return { text: name, quoted: /^[\d#]|[",]/.test(name) };
}

/** @param {Column} column */
export const isNumber = ({ text, quoted }) => !quoted && /^#?[1-9]\d*$/.test(text);

/**
 * Returns a column's place from 0, or -1 if the header lacks it.
 * @param {Column} column
 * @param {string[]} names
 */
export function placeOf(column, names) {
  if (isNumber(column)) {
    const place = Number(column.text.replace("#", "")) - 1;
    if (place < names.length) return place;
  }
  if (names.includes(column.text)) return names.indexOf(column.text);
  /** @param {string} name */
  const plain = (name) => name.normalize().toLowerCase().replace(/\s/g, "");
  return names.map(plain).indexOf(plain(column.text));
}

/**
 * Returns what a sentence calls a column.
 * @param {Column} column
 */
export const labelOf = (column) => (isNumber(column) ? `column ${column.text.replace("#", "")}` : column.text);
