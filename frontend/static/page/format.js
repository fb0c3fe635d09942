const whole = new Intl.NumberFormat("en");
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });

/** @param {number} n */
export const count = (n) => whole.format(n);

/** @param {number} n */
export const roughly = (n) => rough.format(n);

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes * 1.0005, 1)) / 3), 4);
  return `${roughly(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** @param {number} seconds */
export const time = (seconds) => (seconds < 0.9995 ? `${roughly(seconds * 1000)} ms` : `${roughly(seconds)} s`);

/** @param {Date} date */
export function timeOfDay(date) {
  const isToday = date.toDateString() === new Date().toDateString();
  return date.toLocaleString(undefined, { dateStyle: isToday ? undefined : "medium", timeStyle: "short" });
}
