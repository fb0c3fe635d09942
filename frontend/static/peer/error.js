/**
 * @typedef {"unreachable" | "refused" | "unreadable" | "session" | "unsupported" | "lost"} Code
 *   The server cannot be reached or is gone; it said no; the file cannot be read;
 *   the two sides could not finish; this browser or Node lacks something;
 *   a lock cannot be kept.
 */

/** A failure other than a wrong argument or an abort. */
export class SetmeetError extends Error {
  /**
   * @param {Code} code
   * @param {string} message
   * @param {number} [status] Of HTTP, for a refusal.
   */
  constructor(code, message, status) {
    super(message);
    this.name = "SetmeetError";
    this.code = code;
    this.status = status;
  }
}
