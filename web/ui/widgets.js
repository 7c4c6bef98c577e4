// The parts that pages are made of.

import { h, valueOf } from "./dom.js";
import * as format from "./format.js";

/** @typedef {import("./dom.js").Content} Content */
/** @typedef {"good" | "warn" | "bad" | "quiet"} Tone */
/**
 * @template Row
 * @typedef {{title: string, hint?: string, isText?: boolean, cell: (row: Row) => Content}} Column
 */

/** Each tone has a shape of its own, so that colour is never the only sign. */
const MARKS = { good: "●", warn: "▲", bad: "■", quiet: "○" };

/** @type {Map<string, Tone>} */
const STATUS_TONES = new Map([
  ["active", "good"], ["rebalancing", "warn"], ["stopping", "warn"], ["starting", "warn"], ["draining", "warn"],
  ["restarted", "warn"], ["silent", "warn"], ["failed", "bad"], ["broken", "bad"], ["crashed", "bad"],
]);

/** @param {Tone} tone */
export function mark(tone) {
  return h("span.mark", { class: tone, "aria-hidden": "true" }, MARKS[tone]);
}

/**
 * @param {Tone} tone
 * @param {string} text
 */
export function badge(tone, text) {
  return h("span.badge", { class: tone }, mark(tone), text);
}

/** @param {string} status Of a topology or of a worker. */
export function statusBadge(status) {
  return badge(STATUS_TONES.get(status.toLowerCase()) ?? "quiet", format.capitalized(status));
}

/**
 * @param {Tone} tone
 * @param {string} title
 * @param {Content} detail
 */
export function notice(tone, title, detail) {
  return h("p.notice", { class: tone }, mark(tone), h("span", {}, h("strong", {}, title), " ", detail));
}

/**
 * @param {string} title
 * @param {Content} [detail]
 */
export function empty(title, detail) {
  return h("div.empty", {}, h("strong", {}, title), detail && h("p", {}, detail));
}

export function loading() {
  return h("div.empty.loading", {}, "Loading…");
}

/**
 * @param {Content} title
 * @param {Content} aside Beside the title: a note, or controls.
 * @param {Content[]} body
 */
export function card(title, aside, ...body) {
  return h("section.card", {}, h("header", {}, h("h2", {}, title), aside && h("div.aside", {}, aside)), body);
}

/** @param {({label: string, value: Content, note?: Content} | false)[]} items */
export function figures(items) {
  return h("dl.figures", {}, items.map((item) => item && h("div", { "data-figure": item.label },
    h("dt", {}, item.label), h("dd.value", {}, item.value), h("dd.note", {}, item.note))));
}

/**
 * The first column heads its row. A table that is too wide scrolls, also by keyboard.
 * @template Row
 * @param {string} label
 * @param {(Column<Row> | false)[]} columns
 * @param {Row[]} rows
 * @param {(row: Row, index: number) => unknown} [keyOf]
 */
export function table(label, columns, rows, keyOf = (_, index) => index) {
  const shown = columns.flatMap((column) => column || []);
  const classOf = (/** @type {Column<Row>} */ column) => (column.isText ? null : "number");
  return h("div.scroller", { role: "group", "aria-label": label, tabindex: 0 }, h("table", {},
    h("thead", {}, h("tr", {}, shown.map((column) =>
      h("th", { scope: "col", class: classOf(column), title: column.hint }, column.title)))),
    h("tbody", {}, rows.map((row, index) => h("tr", { key: keyOf(row, index) }, shown.map((column, place) =>
      h(place ? "td" : "th", { scope: !place && "row", class: classOf(column) }, column.cell(row))))))));
}

/**
 * Busy time is solid, and blocked time hatched.
 * @param {{busy: number, blocked: number}} work
 */
export function loadBar({ busy, blocked }) {
  return h("span.load", { "aria-hidden": "true" },
    h("span.busy", { style: { width: format.share(busy) } }),
    h("span.blocked", { style: { width: format.share(blocked) } }));
}

/**
 * A count of things that should not happen, which stands out unless it is 0.
 * @param {number} number
 * @param {(value: number) => string} [formatted]
 */
export function mishaps(number, formatted = format.count) {
  return h(number > 0 ? "strong.bad" : "span.faint", {}, formatted(number));
}

/**
 * @param {string} label
 * @param {[value: string, text: string][]} options
 * @param {string} value
 * @param {(value: string) => void} choose
 */
export function select(label, options, value, choose) {
  const onchange = (/** @type {Event} */ event) => choose(valueOf(event));
  return h("label.field", {}, h("span", {}, label), h("select", { name: label.toLowerCase(), value, onchange },
    options.map(([option, text]) => h("option", { key: option, value: option }, text))));
}

/**
 * @param {boolean} isPaused
 * @param {() => void} onclick
 */
export function pauseButton(isPaused, onclick) {
  return h("button", { onclick }, isPaused ? "Resume" : "Pause");
}
