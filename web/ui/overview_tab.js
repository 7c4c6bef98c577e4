// A topology at a glance: its figures, its graph, and its charts.

import { MAX_SERIES, chart } from "./chart.js";
import { h } from "./dom.js";
import { estimatorCard } from "./estimates.js";
import * as format from "./format.js";
import { topologyGraph } from "./graph.js";
import { badge, card, figures, mishaps } from "./widgets.js";

/** @typedef {import("./topology_page.js").Scene} Scene */

/** The page's margins and the card's padding, in pixels. */
const AROUND_GRAPH = 80;
/** Lines below this would only crowd the axis. */
const NOTABLY_BUSY = 0.03;

/** @returns {import("./topology_page.js").Tab} */
export function overviewTab() {
  /** @type {Map<string, string>} */
  const chosenSeries = new Map();
  return {
    draw: (scene) => [
      headline(scene.view),
      card("Flow", verdict(scene.view),
        topologyGraph(scene.view, (document.querySelector("main")?.clientWidth ?? 0) - AROUND_GRAPH)),
      h("section.card.charts", { "aria-label": "Charts" }, throughput(scene), latency(scene), busiest(scene)),
      scene.view.components.map((component) => estimatorCard(scene, component, chosenSeries)),
    ],
  };
}

/** @param {LiveView} view */
export function hasEnded({ status }) {
  return status === "FINISHED" || status === "FAILED";
}

/** @param {LiveView} view */
function headline({ flow, components, workers }) {
  const spouts = components.filter(({ isSpout }) => isSpout);
  /** @type {<Item>(items: Item[], figure: (item: Item) => number) => number} */
  const sum = (items, figure) => items.reduce((total, item) => total + figure(item), 0);
  const inAll = (/** @type {number} */ total) => `${format.count(total)} in all`;
  return figures([
    { label: "Input", value: format.rate(sum(spouts, ({ rates }) => rates.emitted)),
      note: inAll(sum(spouts, ({ totals }) => totals.emitted)) },
    { label: "Acked", value: format.rate(flow.rates.acked), note: inAll(flow.totals.acked) },
    { label: "Failed", value: mishaps(flow.rates.failed, format.rate),
      note: [inAll(flow.totals.failed),
        flow.totals.timedOut > 0 && `, ${format.count(flow.totals.timedOut)} timed out`] },
    { label: "Complete latency", value: format.latency(flow.completeLatency?.p50),
      note: flow.completeLatency ? `median; p99 ${format.latency(flow.completeLatency.p99)}` : "no tree was timed" },
    { label: "CPU", value: format.cores(sum(workers, ({ cores }) => cores)), note: "cores" },
    { label: "Memory", value: format.bytes(sum(workers, ({ residentBytes }) => residentBytes)), note: "resident" },
  ]);
}

/** @param {LiveView} view */
function verdict(view) {
  if (hasEnded(view)) return "It has ended, so these figures are of the whole run.";
  const { bottleneck, status, isStale, span } = view;
  const canTell = status === "ACTIVE" && !isStale && span > 0;
  return h("div.badges.verdict", {}, bottleneck
    ? [badge("warn", `Bottleneck: ${bottleneck.component}`), h("span", {}, bottleneck.reason)]
    : canTell && badge("good", "No bottleneck"));
}

/** @param {Scene} scene */
function throughput({ view, history }) {
  const spouts = view.components.filter(({ isSpout }) => isSpout);
  return chart({ title: "Throughput", format: format.rate, period: history.period(), series: [
    { label: "input", samples: history.samples(spouts, ({ rates }) => rates.emitted) },
    { label: "acked", samples: history.samples(spouts, ({ rates }) => rates.acked) },
    { label: "failed", samples: history.samples(spouts, ({ rates }) => rates.failed) },
  ] });
}

/**
 * Without acks there is no complete latency, and the slowest bolt's time stands in for it.
 * @param {Scene} scene
 */
function latency(scene) {
  const spouts = scene.view.components.filter(({ isSpout }) => isSpout);
  const bolts = scene.view.components.filter(({ isSpout }) => !isSpout);
  return scene.view.flow.totals.acked > 0
    ? latencyChart(`Complete latency${spouts.length > 1 ? " of the slowest spout" : ""}`, scene.history, spouts)
    : latencyChart("Execute latency of the slowest bolt", scene.history, bolts);
}

/**
 * The worst of the components at each moment.
 * @param {string} title
 * @param {Scene["history"]} history
 * @param {ComponentView[]} components
 */
export function latencyChart(title, history, components) {
  const series = /** @type {const} */ (["p50", "p95", "p99"]).map((label) =>
    ({ label, samples: history.samples(components, (point) => point.latency?.[label], Math.max) }));
  return chart({ title, format: format.latency, period: history.period(), series, whenEmpty: "No tuple was timed" });
}

/**
 * They are picked by their time over the whole chart, and listed in the order of the flow, so that lines seldom swap.
 * @param {Scene} scene
 */
function busiest({ view, history }) {
  const all = view.components.map((component) => {
    const samples = history.samples([component], ({ busy }) => busy);
    return { label: component.id, samples, total: samples.reduce((sum, { value }) => sum + (value ?? 0), 0) };
  });
  const top = [...all].sort((a, b) => b.total - a.total).slice(0, MAX_SERIES)
    .filter(({ samples }, rank) => rank === 0 || samples.some(({ value }) => (value ?? 0) >= NOTABLY_BUSY));
  const series = all.filter((each) => top.includes(each));
  return chart({ title: "Busy time", format: format.share, period: history.period(), top: 1.05, series });
}
