// The server's routes for runs, and the rules for buttons that call them.

import { request, respond } from "../../peer/server.js";
import { clearError, showError } from "../alert.js";
import { byId } from "../dom.js";

/** @typedef {string | {sets?: string[], mine?: number, theirs?: number, common?: number}} Workload */

/**
 * @typedef {object} RunRequest
 * @property {string} [kind]
 * @property {string} [suite]
 * @property {Workload[]} [workloads]
 * @property {string[]} [methods]
 * @property {string[]} [links]
 * @property {number} [trials]
 * @property {string} [commit]
 * @property {string} [branch]
 * @property {string} [testbed]
 */

/**
 * A run, as the server lists it.
 * @typedef {object} Run
 * @property {string} id
 * @property {string} status It is queued, running, done, failed or cancelled.
 * @property {number} progress From 0 to 1.
 * @property {string} [doing]
 * @property {string} [error]
 * @property {string} [label]
 * @property {string} created
 * @property {string} [measured] When a run that was made elsewhere began.
 * @property {RunRequest} request
 */

/** This run comes with the server, and cannot be deleted. */
export const publishedID = "published";
/** The two clicks of a double click are at most this many milliseconds apart. */
const doubleClickTime = 700;
/** A request for a status that takes longer than this many milliseconds has failed. */
const statusPatience = 15_000;

export const token = () => byId("token", HTMLInputElement).value.trim();

/** @param {Run} run */
export const isActive = (run) => run.status === "queued" || run.status === "running";

/** @param {Run} run */
export const dateOf = (run) => new Date(run.measured ?? run.created);

/** @param {string} id */
export const runPath = (id) => `v1/runs/${encodeURIComponent(id)}`;

/**
 * Fetches JSON that the server has at hand, and gives up on a connection that hangs.
 * @param {string} url
 */
export const fetchStatus = (url) => request(url, token(), { signal: AbortSignal.timeout(statusPatience) });

/** @param {string} url */
export async function fetchDocument(url) {
  const response = await respond(url, token());
  return response.blob();
}

/**
 * Returns the HTTP status of a refusal, or 0 for any other failure.
 * @param {unknown} error
 */
export function statusOf(error) {
  return error instanceof Error && "status" in error ? Number(error.status ?? 0) : 0;
}

/**
 * Carries out what the user has asked for, and shows any failure.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  clearError();
  try {
    await action();
  } catch (error) {
    showError(error);
  }
}

/** @type {WeakMap<Element, number>} */
const holds = new WeakMap();

/**
 * Keeps a button from acting until some work has ended, and for the time of a double click
 * at least. Unlike a disabled button, it keeps the keyboard's focus.
 * @param {Element} button
 * @param {Promise<unknown>} [work]
 */
export async function hold(button, work) {
  holds.set(button, (holds.get(button) ?? 0) + 1);
  button.ariaDisabled = "true";
  await Promise.allSettled([work, new Promise((resolve) => setTimeout(resolve, doubleClickTime))]);
  const left = (holds.get(button) ?? 1) - 1;
  holds.set(button, left);
  if (left === 0) button.ariaDisabled = null;
}

/**
 * Has a button carry out an action once for a click, and once for a double click.
 * @param {HTMLElement} button
 * @param {() => unknown} action
 */
export function onPress(button, action) {
  button.addEventListener("click", (event) => {
    event.preventDefault();
    const isRepeat = event.detail > 1;
    if (!isRepeat && button.ariaDisabled !== "true") hold(button, attempt(action));
  });
}
