// Generated from internal/records by "go generate ./frontend". Do not edit.

/**
 * @typedef {object} KeyRules The command's key flags. The set's own rules are adopted, and
 *   one that contradicts them is an error.
 * @property {boolean} [ignoreCase] Ignore the difference between upper and lower case.
 * @property {boolean} [noIgnoreCase] Tell upper case from lower, even when replacing a set that did not.
 * @property {boolean} [trim] Ignore white space around a key (the default, except in paths).
 * @property {boolean} [noTrim] Keep white space and invisible marks around a key.
 * @property {boolean} [raw] Compare the exact bytes of a line or a cell, as grep does.
 * @property {boolean} [zero] Records end in NUL, not in a line end.
 * @property {string} [encoding] The encoding of text that has no byte-order mark, such as windows-1252.
 * @property {boolean} [lines] Match whole lines, although the file is named as a table.
 * @property {string | number | (string | number)[]} [key] Read the input as a table, and match on these columns, by name or by number.
 * @property {boolean} [header] The table's first row is a header.
 * @property {boolean} [noHeader] The table's first row is data.
 * @property {number} [skip] Leave out this many lines above the table.
 * @property {string} [delimiter] What separates the table's cells, or tab, where the file does not show it.
 * @property {"double" | "none"} [quote] Whether double quotes enclose cells, where the table can be read both ways.
 * @property {boolean} [ragged] Let a row have more cells than the header.
 * @property {string} [sheet] The workbook's sheet, by name or by number, where several hold data.
 * @property {"content" | "path" | "both"} [by] What identifies a directory's files; by default their content.
 * @property {boolean} [follow] Follow the links in a directory.
 * @property {string | string[]} [exclude] Leave out the files and folders that match; a glob with no slash matches a name at any depth.
 * @property {boolean} [cache] Keep the hashes of files between runs, and read only the files that show a change.
 */

export const keyRuleNames = [
  "ignoreCase",
  "noIgnoreCase",
  "trim",
  "noTrim",
  "raw",
  "zero",
  "encoding",
  "lines",
  "key",
  "header",
  "noHeader",
  "skip",
  "delimiter",
  "quote",
  "ragged",
  "sheet",
  "by",
  "follow",
  "exclude",
  "cache",
];

/** @type {Record<string, string>} The media type that each extension stands for. */
export const mediaTypes = {
  ".csv": "text/csv",
  ".psv": "text/csv",
  ".tsv": "text/tab-separated-values",
  ".tab": "text/tab-separated-values",
  ".jsonl": "application/jsonl",
  ".ndjson": "application/jsonl",
  ".json": "application/jsonl",
  ".parquet": "application/vnd.apache.parquet",
  ".xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  ".xlsm": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  ".tar": "application/x-tar",
  ".tgz": "application/x-tar",
  ".tbz2": "application/x-tar",
  ".txz": "application/x-tar",
  ".tzst": "application/x-tar",
};
