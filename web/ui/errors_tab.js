// The latest errors and crashes, newest first. Repeats of one are counted and shown once.

import * as api from "./api.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { componentLink } from "./routes.js";
import { badge, card, empty, loading } from "./widgets.js";

/** @typedef {ErrorReport & {key: string, repeats: number}} Entry */

/** @returns {import("./topology_page.js").Tab} */
export function errorsTab() {
  /** @type {Entry[] | null} */
  let entries = null;
  return {
    async poll({ view }) {
      entries = folded((await api.errors(view.name)).items);
    },

    draw: ({ view }) => card("Errors", null, entries === null ? loading()
      : entries.length === 0 ? empty("No errors", "What a component throws or reports shows here, as do crashes.")
      : h("ol.errors", { "data-hold": true }, entries.map((entry) => drawEntry(view.name, entry)))),
  };
}

/**
 * In the order in which each was first seen, so that one that keeps recurring does not move about.
 * @param {ErrorReport[]} reports Oldest first.
 */
function folded(reports) {
  /** @type {Map<string, Entry>} */
  const entries = new Map();
  for (const report of reports) {
    const key = JSON.stringify([report.component, report.signal, report.message]);
    entries.set(key, { ...report, key, repeats: (entries.get(key)?.repeats ?? 0) + 1 });
  }
  return [...entries.values()].reverse();
}

/**
 * @param {string} topology
 * @param {Entry} entry
 */
function drawEntry(topology, entry) {
  const { key, time, component, message, signal, stack, repeats } = entry;
  return h("li", { key },
    h("div.badges", {},
      h("strong", {}, component ? h("a", { href: componentLink(topology, component) }, component) : "Worker"),
      signal && badge("bad", signal),
      h("span.faint", {}, repeats > 1 && `${format.count(repeats)} times, last at `, format.moment(time), " in ",
        format.address(entry))),
    h("pre", {}, message),
    stack.length > 0 && h("details", {}, h("summary", {}, "Stack"), h("pre", {}, stack.join("\n"))));
}
