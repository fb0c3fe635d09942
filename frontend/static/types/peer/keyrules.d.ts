export type KeyRules = {
    /**
     * Ignore the difference between upper and lower case.
     */
    ignoreCase?: boolean;
    /**
     * Tell upper case from lower, even when replacing a set that did not.
     */
    noIgnoreCase?: boolean;
    /**
     * Ignore white space around a key (the default, except in paths).
     */
    trim?: boolean;
    /**
     * Keep white space and invisible marks around a key.
     */
    noTrim?: boolean;
    /**
     * Compare the exact bytes of a line or a cell, as grep does.
     */
    raw?: boolean;
    /**
     * Records end in NUL, not in a line end.
     */
    zero?: boolean;
    /**
     * The encoding of text that has no byte-order mark, such as windows-1252.
     */
    encoding?: string;
    /**
     * Match whole lines, although the file is named as a table.
     */
    lines?: boolean;
    /**
     * Read the input as a table, and match on these columns, by name or by number.
     */
    key?: string | number | (string | number)[];
    /**
     * The table's first row is a header.
     */
    header?: boolean;
    /**
     * The table's first row is data.
     */
    noHeader?: boolean;
    /**
     * Leave out this many lines above the table.
     */
    skip?: number;
    /**
     * What separates the table's cells, or tab, where the file does not show it.
     */
    delimiter?: string;
    /**
     * Whether double quotes enclose cells, where the table can be read both ways.
     */
    quote?: "double" | "none";
    /**
     * Let a row have more cells than the header.
     */
    ragged?: boolean;
    /**
     * The workbook's sheet, by name or by number, where several hold data.
     */
    sheet?: string;
    /**
     * What identifies a directory's files; by default their content.
     */
    by?: "content" | "path" | "both";
    /**
     * Follow the links in a directory.
     */
    follow?: boolean;
    /**
     * Leave out the files and folders that match; a glob with no slash matches a name at any depth.
     */
    exclude?: string | string[];
    /**
     * Keep the hashes of files between runs, and read only the files that show a change.
     */
    cache?: boolean;
};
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
export declare const keyRuleNames: string[];
/** @type {Record<string, string>} The media type that each extension stands for. */
export declare const mediaTypes: Record<string, string>;
