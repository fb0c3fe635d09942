/**
 * @typedef {"unreachable" | "refused" | "unreadable" | "session" | "unsupported" | "lost"} Code
 *   The server cannot be reached or is gone; it said no; the file cannot be read;
 *   the two sides could not finish; this browser or Node lacks something;
 *   a lock cannot be kept.
 */
export type Code = "unreachable" | "refused" | "unreadable" | "session" | "unsupported" | "lost";
export type Problem = {
    /**
     * Its kind, such as "wide-row". docs/inputs.md lists them.
     */
    code: string;
    /**
     * Where in the input it lies, from 1.
     */
    line?: number;
    /**
     * Which file of a diff was being read.
     */
    side?: "mine" | "theirs";
    /**
     * What is wrong, without the line and without advice.
     */
    cause: string;
};
/**
 * @typedef {object} Problem A failure that the user can put right.
 * @property {string} code Its kind, such as "wide-row". docs/inputs.md lists them.
 * @property {number} [line] Where in the input it lies, from 1.
 * @property {"mine" | "theirs"} [side] Which file of a diff was being read.
 * @property {string} cause What is wrong, without the line and without advice.
 */
/** A failure other than a wrong argument or an abort. */
export declare class SetmeetError extends Error {
    code: Code;
    status: number | undefined;
    problem: Problem | undefined;
    /**
     * @param {Code} code
     * @param {string} message
     * @param {number} [status] Of HTTP, for a refusal.
     * @param {Problem} [problem]
     */
    constructor(code: Code, message: string, status?: number, problem?: Problem);
}
