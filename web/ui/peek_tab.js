// A sample of the tuples that a component emits, newest first.

import * as api from "./api.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { topologyLink } from "./routes.js";
import { card, empty, pauseButton, select, table } from "./widgets.js";

/** @typedef {import("./topology_page.js").Scene} Scene */
/** @typedef {PeekedTuple & {key: number, fields: Map<string, string>}} Row */

const MAX_ROWS = 100;

/** @returns {import("./topology_page.js").Tab} */
export function peekTab() {
  /** @type {Row[]} */
  let rows = [];
  let cursor = "";
  let seen = 0;
  let isPaused = false;
  return {
    async poll(scene) {
      const { component, stream } = target(scene);
      if (isPaused || !component) return;
      const page = await api.peek(scene.view.name, { component: component.id, stream, cursor });
      if (isPaused) return;
      const added = page.items.slice(-MAX_ROWS).map((tuple) =>
        ({ ...tuple, key: seen++, fields: tuple.isCut ? new Map() : fieldsOf(tuple.json) }));
      rows = [...added.reverse(), ...rows].slice(0, MAX_ROWS);
      cursor = page.cursor;
    },

    draw(scene) {
      const { component } = target(scene);
      if (!component) return empty("There is no such component");
      const pause = pauseButton(isPaused, () => {
        isPaused = !isPaused;
        scene.redraw();
      });
      return card("Peek", [choices(scene, component), pause], rows.length > 0
        ? h("div.tuples", { "data-hold": true }, tupleTable(rows))
        : empty(isPaused ? "Paused" : "Waiting for tuples",
          "This is a sample of what the component emits from now on. It holds up no task."));
    },
  };
}

/** @param {Scene} scene */
function target({ view: { components }, options }) {
  const id = options.get("component");
  const component = id === null ? components[0] : components.find((each) => each.id === id);
  return { component, stream: options.get("stream") ?? "" };
}

/**
 * @param {Scene} scene
 * @param {ComponentView} component
 */
function choices(scene, component) {
  const { name, components } = scene.view;
  const go = (/** @type {Record<string, string>} */ options) => location.replace(topologyLink(name, "peek", options));
  const emitters = components.filter((each) => each === component || each.outputs.length > 0);
  /** @type {[string, string][]} */
  const streams = component.outputs.map(({ stream }) => [stream, stream]);
  return [
    select("Component", emitters.map(({ id }) => [id, id]), component.id, (id) => go({ component: id })),
    select("Stream", [["", "All"], ...streams], target(scene).stream,
      (stream) => go({ component: component.id, stream })),
  ];
}

/** @param {Row[]} rows */
function tupleTable(rows) {
  const names = new Set([...rows].reverse().flatMap(({ fields }) => [...fields.keys()]));
  /** @type {import("./widgets.js").Column<Row>[]} */
  const values = [...names].map((name) =>
    ({ title: name, isText: true, cell: ({ fields }) => h("code.prose", {}, fields.get(name)) }));
  return table("Tuples", [
    { title: "Time", isText: true, cell: ({ time }) => format.moment(time) },
    { title: "Task", isText: true, cell: ({ task }) => String(task) },
    { title: "Stream", isText: true, cell: ({ stream }) => stream },
    ...values,
    rows.some(({ isCut }) => isCut) &&
      { title: "Cut short", isText: true, cell: ({ isCut, json }) => isCut && h("code.prose", {}, `${json}…`) },
  ], rows, ({ key }) => key);
}

/**
 * The members of a JSON object, each as it is written. `JSON.parse` would round 64-bit integers, and reorder fields.
 * @param {string} json
 */
function fieldsOf(json) {
  /** @type {Map<string, string>} */
  const fields = new Map();
  let [depth, start, name] = [0, -1, ""];
  for (const { 0: token = "", index = 0 } of json.matchAll(/"(?:[^"\\]|\\.)*"|[[\]{}:,]/g)) {
    if (depth === 1 && start < 0) {
      if (token === ":") start = index + 1;
      else if (token.startsWith('"')) name = JSON.parse(token);
    } else if (depth === 1 && (token === "," || token === "}")) {
      fields.set(name, json.slice(start, index).trim());
      start = -1;
    }
    if (token === "{" || token === "[") depth += 1;
    if (token === "}" || token === "]") depth -= 1;
  }
  return fields;
}
