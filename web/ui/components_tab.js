// All components in tables, or one of them with its charts, streams, executors and own metrics.

import { chart } from "./chart.js";
import { h } from "./dom.js";
import { estimatorCard, latestEstimates } from "./estimates.js";
import * as format from "./format.js";
import { latencyChart } from "./overview_tab.js";
import { topologyLink } from "./routes.js";
import { badge, card, empty, figures, loadBar, mark, mishaps, notice, table } from "./widgets.js";

/** @typedef {import("./topology_page.js").Scene} Scene */
/**
 * @template Row
 * @typedef {import("./widgets.js").Column<Row>} Column
 */

/** @type {[window: string, title: string][]} */
const WINDOWS = [["", "Now"], ["600", "10 min"], ["10800", "3 h"], ["86400", "1 day"], [":all-time", "All time"]];

/** @returns {import("./topology_page.js").Tab} */
export function componentsTab() {
  /** @type {Map<string, string>} */
  const chosenSeries = new Map();
  return {
    draw(scene) {
      const id = scene.options.get("component");
      if (id === null) return allComponents(scene);
      const component = scene.view.components.find((each) => each.id === id);
      return component ? oneComponent(scene, component, chosenSeries) : empty(`There is no component “${id}”`);
    },
  };
}

/** @param {Scene} scene */
function allComponents(scene) {
  const { view } = scene;
  /** @type {(title: string, isSpout: boolean) => import("./dom.js").Content} */
  const list = (title, isSpout) => {
    const rows = view.components.filter((component) => component.isSpout === isSpout);
    return rows.length > 0 && card(title, null, table(title, [
      { title: "Component", isText: true, cell: ({ id }) =>
        [link(scene, id), view.bottleneck?.component === id && [" ", badge("warn", "Bottleneck")]] },
      { title: "Executors", cell: ({ executorCount }) => format.count(executorCount) },
      ...workColumns(scene, isSpout),
    ], rows, ({ id }) => id));
  };
  return [h("div.toolbar", {}, windowLinks(scene)), list("Spouts", true), list("Bolts", false)];
}

/**
 * @param {Scene} scene
 * @param {ComponentView} component
 * @param {Map<string, string>} chosenSeries
 */
function oneComponent(scene, component, chosenSeries) {
  const { view, history, overview } = scene;
  const { id, executorCount, taskCount } = component;
  return [
    h("div.toolbar", {},
      h("h2", {}, id),
      h("span.faint", {}, [format.kindOf(component), format.plural(executorCount, "executor"),
        format.plural(taskCount, "task")].join(" · ")),
      overview.isAdmin && component.outputs.length > 0 &&
        h("a", { href: topologyLink(view.name, "peek", { component: id }) }, "Peek at its tuples"),
      windowLinks(scene)),
    view.bottleneck?.component === id && notice("warn", "Bottleneck:", view.bottleneck.reason),
    headline(component),
    h("section.card.charts", { "aria-label": "Charts" }, charts(history, component)),
    estimatorCard(scene, component, chosenSeries),
    latestEstimates(history.estimates(id)),
    card("Executors", null, executorTable(scene, component)),
    streamCards(scene, component),
    component.metrics.length > 0 && card("Its own metrics", null, ownMetricTable(component.metrics)),
  ];
}

/**
 * @param {Scene} scene
 * @param {string} component
 */
function link({ view, options }, component) {
  const href = topologyLink(view.name, "components", { component, window: options.get("window") ?? "" });
  return h("a", { href }, component);
}

/** @param {Scene} scene */
function windowLinks({ view, options }) {
  const component = options.get("component") ?? "";
  return h("nav.segments", { "aria-label": "Window" }, WINDOWS.map(([window, title]) => h("a", {
    href: topologyLink(view.name, "components", { component, window }),
    "aria-current": window === (options.get("window") ?? ""),
  }, title)));
}

/**
 * Rates for the last seconds, and counts for a window.
 * @param {Scene} scene
 * @param {(keyof Traffic)[]} kinds
 * @returns {Column<Flow>[]}
 */
function trafficColumns({ options }, kinds) {
  const [source, formatted] = options.has("window")
    ? /** @type {const} */ (["counts", format.count]) : /** @type {const} */ (["rates", format.rate]);
  return kinds.map((kind) => ({
    title: kind === "timedOut" ? "Timed out" : format.capitalized(kind),
    cell: (flow) => (kind === "failed" || kind === "timedOut"
      ? mishaps(flow[source][kind], formatted) : formatted(flow[source][kind])),
  }));
}

/**
 * @param {boolean} isSpout
 * @returns {Column<Flow>[]}
 */
function latencyColumns(isSpout) {
  /** @type {(title: string, hint: string, of: (flow: Flow) => Percentiles | null) => Column<Flow>} */
  const column = (title, hint, of) => ({ title: `${title} p50 / p99`, hint, cell: (flow) =>
    [format.latency(of(flow)?.p50), of(flow) && h("span.faint", {}, ` / ${format.latency(of(flow)?.p99)}`)] });
  return isSpout ? [column("Complete", "From the emit until its tree is complete", (flow) => flow.completeLatency)] : [
    column("Execute", "One call of execute", (flow) => flow.executeLatency),
    column("Process", "From the start of execute to the ack", (flow) => flow.processLatency),
  ];
}

/**
 * @param {Scene} scene
 * @param {boolean} isSpout
 * @returns {(Column<Work> | false)[]}
 */
function workColumns(scene, isSpout) {
  return [
    { title: "Busy", hint: "The share of its time that it works. The bar's hatched part is blocked time.",
      cell: (work) => [format.share(work.busy), loadBar(work)] },
    { title: "Blocked", hint: "Held back by those below it", cell: ({ blocked }) => format.share(blocked) },
    !isSpout && { title: "Capacity", hint: "Executed × execute latency ÷ time. Near 1, it can take no more.",
      cell: ({ capacity }) => capacity.toFixed(2) },
    ...trafficColumns(scene,
      isSpout ? ["emitted", "transferred", "acked", "failed", "timedOut"] : ["executed", "emitted", "acked", "failed"]),
    ...latencyColumns(isSpout),
    isSpout ? { title: "Pending", cell: ({ pending }) => format.count(pending) }
      : { title: "Queue", cell: ({ queueBytes }) => format.bytes(queueBytes) },
    { title: "Errors", cell: ({ errors }) => mishaps(errors) },
  ];
}

/** @param {ComponentView} component */
function headline(component) {
  const { isSpout, rates, totals, skew, watermarkLag, lagRecords, lagBytes, errors } = component;
  const kind = isSpout ? "emitted" : "executed";
  const latency = isSpout ? component.completeLatency : component.executeLatency;
  return figures([
    { label: format.capitalized(kind), value: format.rate(rates[kind]), note: `${format.count(totals[kind])} in all` },
    { label: "Busy", value: format.share(component.busy),
      note: `${format.share(component.blocked)} blocked, ${format.share(component.idle)} idle` },
    { label: isSpout ? "Complete latency" : "Execute latency", value: format.latency(latency?.p50),
      note: latency ? `median; p99 ${format.latency(latency.p99)}` : "no tuple was timed" },
    isSpout ? { label: "Pending", value: format.count(component.pending), note: "trees" }
      : { label: "Queue", value: format.bytes(component.queueBytes),
        note: component.queueDelay > 0 ? `a wait of ${format.latency(component.queueDelay)}` : "no wait" },
    { label: "CPU", value: format.cores(component.cores), note: "cores" },
    skew !== null && { label: "Skew", value: `${skew.toFixed(2)}×`, note: "busiest task ÷ mean" },
    watermarkLag !== null && { label: "Watermark lag", value: format.latency(watermarkLag),
      note: format.plural(component.late, "late tuple") },
    lagRecords !== null && { label: "Source lag", value: format.count(lagRecords), note: "records" },
    lagBytes !== null && { label: "Unread", value: format.bytes(lagBytes), note: "at the source" },
    errors > 0 && { label: "Errors", value: h("span.bad", {}, mark("bad"), format.count(errors)), note: "in all" },
  ]);
}

/**
 * @param {Scene["history"]} history
 * @param {ComponentView} component
 */
function charts(history, component) {
  const period = history.period();
  /** @type {(label: string, figure: (point: ChartPoint) => number) => import("./chart.js").Series} */
  const line = (label, figure) => ({ label, samples: history.samples([component], figure) });
  /** @type {(keyof Traffic)[]} */
  const kinds = component.isSpout ? ["emitted", "acked", "failed"] : ["executed", "emitted", "failed"];
  return [
    chart({ title: "Throughput", format: format.rate, period,
      series: kinds.map((kind) => line(kind, ({ rates }) => rates[kind])) }),
    latencyChart(component.isSpout ? "Complete latency" : "Execute latency", history, [component]),
    chart({ title: "Time", format: format.share, period, top: 1.05,
      series: [line("busy", ({ busy }) => busy), line("blocked", ({ blocked }) => blocked)] }),
    !component.isSpout && chart({ title: "Queue", format: format.bytes, period,
      series: [line("waiting", ({ queueBytes }) => queueBytes)] }),
  ];
}

/**
 * @param {Scene} scene
 * @param {ComponentView} component
 */
function executorTable(scene, { executors, isSpout }) {
  if (executors.length === 0) return empty("No executor has been heard from yet");
  return table("Executors", [
    { title: "Tasks", isText: true,
      cell: ({ firstTask, lastTask }) => (firstTask === lastTask ? `${firstTask}` : `${firstTask}–${lastTask}`) },
    scene.overview.isCluster && { title: "Worker", isText: true, cell: ({ worker }) => {
      const place = scene.view.workers[worker];
      return place ? format.address(place) : format.UNKNOWN;
    } },
    ...workColumns(scene, isSpout),
  ], executors, ({ firstTask }) => firstTask);
}

/**
 * @param {Scene} scene
 * @param {ComponentView} component
 */
function streamCards(scene, { inputs, outputs, isSpout }) {
  /** @type {Column<StreamView>} */
  const name = { title: "Stream", isText: true, cell: ({ stream }) => stream };
  return [
    inputs.length > 0 && card("Input streams", null, table("Input streams", [
      { title: "From", isText: true, cell: ({ component }) => link(scene, component) },
      name,
      { title: "Grouping", isText: true, cell: ({ grouping }) => grouping },
      ...trafficColumns(scene, ["executed", "acked", "failed"]),
      ...latencyColumns(false),
    ], inputs)),
    outputs.length > 0 && card("Output streams", null, table("Output streams", [
      name,
      ...trafficColumns(scene, ["emitted", "transferred"]),
      ...(isSpout ? [...trafficColumns(scene, ["acked", "failed", "timedOut"]), ...latencyColumns(true)] : []),
    ], outputs)),
  ];
}

/** @param {OwnMetricView[]} metrics */
function ownMetricTable(metrics) {
  /** @type {Column<OwnMetricView>[]} */
  const spread = /** @type {const} */ (["mean", "p50", "p95", "p99"]).map((title) =>
    ({ title, cell: ({ percentiles }) => format.measure(percentiles?.[title]) }));
  return table("Its own metrics", [
    { title: "Name", isText: true, cell: ({ name }) => name },
    { title: "Kind", isText: true, cell: ({ kind }) => kind },
    { title: "Value", hint: "For a histogram, how many values it has had",
      cell: ({ kind, value }) => (kind === "gauge" ? format.measure(value) : format.count(value)) },
    ...(metrics.some(({ percentiles }) => percentiles) ? spread : []),
  ], metrics, ({ kind, name }) => `${kind}/${name}`);
}
