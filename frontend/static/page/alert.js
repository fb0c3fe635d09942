import { byId } from "./dom.js";
import { adviceFor } from "./reading.js";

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
 */
export function refusalOf(problem, panel) {
  const { text, control } = adviceFor(problem, panel);
  return new Problem(
    problem.code === "key-rules" ? "These keys do not suit that set." : "That cannot be read as it is.",
    text,
    control,
  );
}

/**
 * @param {Error & {code?: string, status?: number, problem?: import("../peer/error.js").Problem}} error
 * @returns {Problem}
 */
function explain(error) {
  if (error instanceof Problem) return error;
  const said = error.message.replace(/^\w/, (letter) => letter.toUpperCase()).replace(/(?<![.?])$/, ".");
  const token = byId("token", HTMLInputElement);
  if (error.problem?.code === "no-elements") {
    return new Problem(
      "This method needs the server's keys, and it does not give them out.",
      "Choose a method that sends none, or enter the full token.",
      token,
    );
  }
  if (error.problem && !error.status) return refusalOf(error.problem, byId("mine"));
  switch (error.status ?? error.code) {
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
