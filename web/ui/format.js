// Figures as text, with three significant digits where they are not exact. What is unknown is a dash.

/** @typedef {number | null | undefined} Figure */

export const UNKNOWN = "–";

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const rough = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const fine = new Intl.NumberFormat("en", { maximumSignificantDigits: 5 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const shortFine = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 5 });

/**
 * @param {(value: number) => string} format
 * @returns {(value: Figure) => string}
 */
function orUnknown(format) {
  return (value) => (typeof value === "number" && Number.isFinite(value) ? format(value) : UNKNOWN);
}

/**
 * In the first unit that keeps it under 1,000.
 * @param {number} value In the first unit.
 * @param {string[]} units Each a thousand times the last.
 * @returns {string}
 */
function scaled(value, [unit, ...larger]) {
  return Math.abs(value) < 999.5 || larger.length === 0
    ? `${rough.format(value)} ${unit}`
    : scaled(value / 1000, larger);
}

export const count = orUnknown((value) => whole.format(value));
export const amount = orUnknown((value) => short.format(Number(value.toFixed(2))));
export const rate = orUnknown((value) => `${amount(value)}/s`);
export const bytes = orUnknown((value) => scaled(value, ["B", "kB", "MB", "GB", "TB"]));
export const cores = orUnknown((value) => value.toFixed(2));
export const share = orUnknown((value) => `${Math.round(value * 100)}%`);
/** For shares that may be tiny, such as an error or a sampling rate. */
export const percent = orUnknown((value) => `${rough.format(Number((value * 100).toPrecision(value < 0.1 ? 2 : 3)))}%`);

/** A value of the user's, of any size. */
export const measure = orUnknown((value) => {
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(3);
  return (size >= 1e6 ? shortFine : size >= 1e4 ? whole : fine).format(value);
});

/** Of seconds, as are all spans. */
export const duration = orUnknown((seconds) => {
  const total = Math.floor(seconds);
  if (total < 60) return `${total} s`;
  if (total < 3600) return `${Math.floor(total / 60)} min ${total % 60} s`;
  if (total < 86400) return `${Math.floor(total / 3600)} h ${Math.floor(total / 60) % 60} min`;
  return `${Math.floor(total / 86400)} d ${Math.floor(total / 3600) % 24} h`;
});

export const latency = orUnknown((seconds) => {
  if (seconds === 0) return "0";
  return seconds >= 120 ? duration(seconds) : scaled(seconds * 1e9, ["ns", "µs", "ms", "s"]);
});

/** Of milliseconds since 1970, in the browser's zone. The date is left out if it is today's. */
export const moment = orUnknown((milliseconds) => {
  const date = new Date(milliseconds);
  const time = date.toLocaleTimeString("en-GB");
  if (date.toDateString() === new Date().toDateString()) return time;
  return `${date.toLocaleDateString("en-GB", { dateStyle: "medium" })} ${time}`;
});

/**
 * @param {number} number
 * @param {string} noun
 */
export function plural(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string} word */
export function capitalized(word) {
  return word.charAt(0).toUpperCase() + word.slice(1).toLowerCase();
}

/** @param {ComponentView} component */
export function kindOf({ isSpout, sampling }) {
  return isSpout ? "Spout" : sampling ? "Estimator" : "Bolt";
}

/** @param {{host: string, port: number}} place */
export function address({ host, port }) {
  if (!host) return "this process";
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}
