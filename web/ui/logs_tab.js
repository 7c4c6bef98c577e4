// The workers' logs, which it follows for as long as it is scrolled to their end.

import * as api from "./api.js";
import { h, valueOf } from "./dom.js";
import * as format from "./format.js";
import { card, empty, loading, pauseButton } from "./widgets.js";

/** @typedef {{key: number, worker: string, text: string}} Line */

const MAX_LINES = 2_000;
const MAX_LINE_LENGTH = 4_000;

/** @returns {import("./topology_page.js").Tab} */
export function logsTab() {
  /** @type {Line[] | null} */
  let lines = null;
  let cursor = "";
  let seen = 0;
  let filter = "";
  let isPaused = false;
  return {
    async poll({ view }) {
      if (isPaused) return;
      const page = await api.logs(view.name, cursor);
      if (isPaused) return;
      const added = page.items.flatMap(linesOf).sort((a, b) => a.time - b.time);
      lines = [...lines ?? [], ...added.map((line) => ({ ...line, key: seen++ }))].slice(-MAX_LINES);
      cursor = page.cursor;
    },

    draw({ redraw }) {
      const oninput = (/** @type {Event} */ event) => {
        filter = valueOf(event).toLowerCase();
        redraw();
      };
      const pause = pauseButton(isPaused, () => {
        isPaused = !isPaused;
        redraw();
      });
      const search = h("label.field", {}, h("span", {}, "Filter"), h("input", { type: "search", oninput }));
      return card("Logs", [search, pause], lines ? drawLines(lines, filter) : loading());
    },
  };
}

/**
 * Their times interleave the workers of a page. A line that has none, or an earlier one, stays after the line before.
 * @param {LogPiece} piece
 */
function linesOf(piece) {
  const worker = piece.host && format.address(piece);
  let time = 0;
  return piece.text.replace(/\n$/, "").split("\n").map((text) => {
    time = Math.max(time, Date.parse(/^\d{4}-\d\d-\d\dT\S+/.exec(text)?.[0] ?? "") || 0);
    return { time, worker, text: text.length > MAX_LINE_LENGTH ? `${text.slice(0, MAX_LINE_LENGTH)}…` : text };
  });
}

/**
 * @param {Line[]} lines
 * @param {string} filter In lower case.
 */
function drawLines(lines, filter) {
  const shown = lines.filter(({ worker, text }) => `${worker} ${text}`.toLowerCase().includes(filter));
  if (shown.length === 0) return empty(filter ? "No line matches" : "Nothing has been logged");
  return h("div.log", { role: "group", "aria-label": "Log lines", tabindex: 0, "data-follow": true, "data-hold": true },
    shown.map(({ key, worker, text }) => h("div", { key }, worker && h("span.faint", {}, `${worker}  `), text)));
}
