import { byId } from "./dom.js";
import { adviceFor } from "./reading.js";

/** @type {Record<string, [title: string, advice: string]>} The ways in which a meeting with a person ends early. */
const endings = {
  "peer-left": ["The other side has left.", "They closed their page, cancelled or lost their connection before the end."],
  "room-expired": ["Nobody came in time.", "The link has expired. Get a new one, and send that."],
  "room-limit": ["That is more than this server relays.", "Whoever runs it can raise its limits on a room's bytes and time."],
  "room-closed": ["The server has closed the room.", "Try again with a new link."],
};

/** A failure that the page itself finds, with what to do about it. */
export class Problem extends Error {
  /**
   * @param {string} message
   * @param {string} advice
   * @param {HTMLElement} [remedy] Where to go to put it right.
   */
  constructor(message, advice, remedy) {
    super(message);
    this.advice = advice;
    this.remedy = remedy;
  }
}

/**
 * Explains why a file was refused.
 * @param {import("../peer/error.js").Problem} problem
 * @param {Element} panel It holds the controls that say how to read the file.
 * @param {string} name The file's.
 */
export function refusalOf(problem, panel, name) {
  const { text, control } = adviceFor(problem, panel);
  const title = problem.code === "key-rules" ? "The two sides' keys do not suit each other." : `${name} cannot be read as it is.`;
  return new Problem(title, text, control);
}

/**
 * Turns a message into a sentence, less any advice about flags, which a page's user cannot pass.
 * @param {string} message
 */
function sentenceOf(message) {
  const [cause = "", ...advice] = message.replace(/ \([^()]*--[a-z][^()]*\)/g, "").split("; ");
  const kept = [cause, ...advice.filter((part) => !/(^|[\s(])--[a-z]/.test(part))].join("; ");
  return kept.replace(/^\w/, (letter) => letter.toUpperCase()).replace(/(?<![.?])$/, ".");
}

/**
 * @param {Error & {code?: string, status?: number, problem?: import("../peer/error.js").Problem}} error
 * @returns {Problem}
 */
function explain(error) {
  if (error instanceof Problem) return error;
  const ending = endings[error.problem?.code ?? ""];
  if (ending) return new Problem(...ending);
  const said = sentenceOf(error.message);
  const token = byId("token", HTMLInputElement);
  if (error.problem?.code === "no-elements") {
    return new Problem(
      "This method needs the server's keys, and it does not give them out.",
      "Choose a method that sends none, or enter the full token.",
      token,
    );
  }
  // A browser reports a file that has gone or changed in this way.
  const isUnreadable = error.name === "NotFoundError" || error.name === "NotReadableError";
  switch (isUnreadable ? "unreadable" : (error.status ?? error.code)) {
    case 401:
      return new Problem(
        token.value ? "The server does not accept this token for that." : "The server needs a token for that.",
        "Enter one under “Access token”. Whoever runs the server has it.",
        token,
      );
    case 403:
      return new Problem("The server does not allow that.", said, token);
    case 404:
      return new Problem("That is no longer on the server.", "Choose another.");
    case 413:
      return new Problem("That is more than this server takes.", `${said} Whoever runs the server can raise the limit.`);
    case 429:
    case 503:
      return new Problem("The server is busy.", `${said} Try again in a moment.`);
    case "unreachable":
      return new Problem(
        "The server is not answering.",
        `${said} Check that it is running and that you are online, then try again.`,
      );
    case "unreadable":
      return new Problem("Your file cannot be read.", `${said} If it has been changed or moved, choose it again.`);
    case "unsupported":
      return new Problem("This browser could not do it.", said);
    default:
      return new Problem("That did not work.", said);
  }
}

/** @param {unknown} error */
export function showError(error) {
  const { message, advice, remedy } = explain(error instanceof Error ? error : new Error(String(error)));
  byId("alert").hidden = false;
  byId("alert-title").textContent = message;
  byId("alert-advice").textContent = advice;
  remedy?.closest("details")?.setAttribute("open", "");
  remedy?.focus({ preventScroll: true });
  byId("alert").scrollIntoView({ block: "nearest" });
}

export function clearError() {
  byId("alert").hidden = true;
}
