// A topology as a graph: dagre places the components, and the streams between them carry their rates.

import { h } from "./dom.js";
import * as format from "./format.js";
import { componentLink } from "./routes.js";
import { loadBar, mark } from "./widgets.js";

/** @typedef {{from: number, to: number, input: StreamView}} Edge */
/**
 * @typedef {object} Layout
 * @property {number} width
 * @property {number} height
 * @property {dagre.Point[]} nodes Their centres.
 * @property {(dagre.Point & {path: string})[]} edges The centres of their labels, and their courses.
 * @property {boolean} isAcross Whether it runs from left to right.
 */

const NODE = { width: 168, height: 92 };
const LABEL = { width: 60, height: 36 };
/** Between one rank and the next, besides the labels. */
const GAPS = { wide: 110, tight: 36 };
/** Below this the text is too small, so the graph is turned, or else scrolls. */
const SMALLEST_SCALE = 0.75;

/**
 * The last that was worked out, since shapes seldom change.
 * @type {{key: string, layout: Layout} | null}
 */
let cached = null;

/**
 * @param {LiveView} view
 * @param {number} room The width that there is for it, in pixels.
 */
export function topologyGraph(view, room) {
  const edges = edgesOf(view.components);
  const layout = fittingLayout(view.components.length, edges, room);
  const fastest = Math.max(1, ...edges.map(({ input }) => input.rates.executed));
  const style = { maxWidth: `${layout.width}px`, minWidth: `${layout.width * SMALLEST_SCALE}px` };
  return h("div.scroller.graph", {},
    h("svg", { viewBox: `0 0 ${layout.width} ${layout.height}`, style, role: "group", "aria-label": "Components" },
      h("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 9, markerHeight: 9,
        markerUnits: "userSpaceOnUse", orient: "auto" }, h("path", { d: "M0 0L8 4L0 8z" })),
      edges.map((edge, index) => drawEdge(edge, layout, index, fastest)),
      view.components.map((component, index) => drawNode(view, component, layout.nodes[index]))));
}

/**
 * @param {ComponentView[]} components
 * @returns {Edge[]}
 */
function edgesOf(components) {
  const places = new Map(components.map(({ id }, index) => [id, index]));
  return components.flatMap(({ inputs }, to) => inputs.flatMap((input) => {
    const from = places.get(input.component);
    return from === undefined ? [] : { from, to, input };
  }));
}

/**
 * From left to right, unless that is too wide and top to bottom is narrower.
 * @param {number} nodeCount
 * @param {Edge[]} edges
 * @param {number} room
 */
function fittingLayout(nodeCount, edges, room) {
  const key = JSON.stringify([nodeCount, room, edges.map(({ from, to }) => [from, to])]);
  if (cached?.key !== key) {
    const wide = layOut(nodeCount, edges, true, GAPS.wide);
    const across = wide.width > room ? layOut(nodeCount, edges, true, GAPS.tight) : wide;
    const down = across.width * SMALLEST_SCALE > room ? layOut(nodeCount, edges, false, GAPS.tight) : across;
    cached = { key, layout: down.width < across.width ? down : across };
  }
  return cached.layout;
}

/**
 * dagre keeps names as keys of plain objects, so it is given numbers and not the user's ids.
 * @param {number} nodeCount
 * @param {Edge[]} edges
 * @param {boolean} isAcross
 * @param {number} ranksep
 * @returns {Layout}
 */
function layOut(nodeCount, edges, isAcross, ranksep) {
  const graph = new dagre.graphlib.Graph({ multigraph: true });
  graph.setGraph({ rankdir: isAcross ? "LR" : "TB", nodesep: 20, edgesep: 12, ranksep, marginx: 4, marginy: 4 });
  const nodes = Array.from({ length: nodeCount }, (_, index) => `n${index}`);
  for (const node of nodes) graph.setNode(node, { ...NODE });
  edges.forEach(({ from, to }, index) => graph.setEdge(`n${from}`, `n${to}`, { ...LABEL, labelpos: "c" }, `e${index}`));
  dagre.layout(graph);
  return {
    width: graph.graph().width,
    height: graph.graph().height,
    nodes: nodes.map((node) => graph.node(node)),
    edges: edges.map(({ from, to }, index) => {
      const { x, y, points } = graph.edge(`n${from}`, `n${to}`, `e${index}`);
      const [source, target] = [graph.node(`n${from}`), graph.node(`n${to}`)];
      const isForward = isAcross && source.x < target.x;
      return { x, y, path: isForward ? levelPath(source, points.slice(1, -1), target, x) : roundedPath(points) };
    }),
    isAcross,
  };
}

/**
 * From the side of one node to that of the next, and level beneath its label.
 * @param {dagre.Point} source
 * @param {dagre.Point[]} bends
 * @param {dagre.Point} target
 * @param {number} labelX
 */
function levelPath(source, bends, target, labelX) {
  /** @type {(node: dagre.Point, side: number, bend?: dagre.Point) => dagre.Point} */
  const port = (node, side, bend = node) =>
    ({ x: node.x + side * NODE.width / 2, y: node.y + NODE.height / 3 * Math.tanh((bend.y - node.y) / NODE.height) });
  const middle = bends.flatMap(({ x, y }) =>
    (x === labelX ? [{ x: x - LABEL.width / 2, y }, { x: x + LABEL.width / 2, y }] : { x, y }));
  return [port(source, 1, bends[0]), ...middle, port(target, -1, bends.at(-1))].map(({ x, y }, index, all) => {
    const last = all[index - 1];
    return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
  }).join("");
}

/**
 * Straight at both ends, and rounded at each bend.
 * @param {dagre.Point[]} points
 */
function roundedPath(points) {
  return points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x} ${y}`;
    return next ? `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}` : `L${x} ${y}`;
  }).join("");
}

/**
 * @param {Edge} edge
 * @param {Layout} layout
 * @param {number} index
 * @param {number} fastest
 */
function drawEdge({ input }, { edges, isAcross }, index, fastest) {
  const place = edges[index];
  const rate = input.rates.executed;
  const name = input.stream === "default" ? input.grouping : input.stream;
  return place && h("g.edge", { class: rate === 0 && "still" },
    h("title", {}, `Stream ${input.stream} of ${input.component}, by ${input.grouping} grouping`),
    h("path", { d: place.path, "stroke-width": (1.2 + 1.8 * Math.sqrt(rate / fastest)).toFixed(1),
      "marker-end": "url(#arrow)" }),
    h("text.rate", { x: place.x, y: place.y - (isAcross ? 7 : 2) }, format.rate(rate)),
    h("text.name", { x: place.x, y: place.y + (isAcross ? 16 : 11) },
      name.length > 14 ? `${name.slice(0, 13)}…` : name));
}

/**
 * @param {LiveView} view
 * @param {ComponentView} component
 * @param {dagre.Point | undefined} centre
 */
function drawNode(view, component, centre) {
  if (!centre) return null;
  const { id, isSpout, errors } = component;
  const isBottleneck = view.bottleneck?.component === id;
  const latency = isSpout ? component.completeLatency : component.executeLatency;
  const props = { href: componentLink(view.name, id), title: id, "data-component": id,
    class: isBottleneck && "bottleneck" };
  return h("foreignObject", { key: id, x: centre.x - NODE.width / 2, y: centre.y - NODE.height / 2, ...NODE },
    h("a.node", props,
      h("span.line", {}, h("strong", {}, id), h("span.faint", {}, `×${component.executorCount}`)),
      h("span.line", {},
        isBottleneck ? h("b.warn", {}, mark("warn"), "Bottleneck") : h("span.faint", {}, format.kindOf(component)),
        errors > 0 && h("span.bad", {}, errors < 100 ? format.plural(errors, "error") : "99+ errors")),
      h("span.line", {},
        h("span", {}, component.blocked > Math.max(component.busy, 0.1)
          ? `${format.share(component.blocked)} blocked` : `${format.share(component.busy)} busy`),
        latency && h("span.faint", {}, format.latency(latency.mean))),
      loadBar(component)));
}
