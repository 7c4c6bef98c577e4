// What an estimator says and how sure it is: its estimates with their bands, its sampling rate, and its goals.

import { chart, interval } from "./chart.js";
import { h } from "./dom.js";
import * as format from "./format.js";
import { seriesKey } from "./history.js";
import { componentLink } from "./routes.js";
import { badge, card, notice, select, table } from "./widgets.js";

/** @typedef {import("./dom.js").Content} Content */
/** @typedef {import("./topology_page.js").Scene} Scene */

/**
 * Nothing if the component is no estimator.
 * @param {Scene} scene
 * @param {ComponentView} component
 * @param {Map<string, string>} chosen The key of the series that is shown, by component.
 */
export function estimatorCard(scene, component, chosen) {
  const { view, history } = scene;
  if (!component.sampling && history.estimates(component.id).length === 0) return null;
  const goal = component.sampling?.goal;
  const title = ["Estimates of ", h("a", { href: componentLink(view.name, component.id) }, component.id)];
  return card(title, goal && goalVerdict(goal),
    goal?.missed.length && goal.reason ? notice("warn", "Why:", goal.reason) : null,
    h("div.charts", {}, estimateChart(scene, component, chosen), samplingCharts(history, component)));
}

/** @param {EstimateSeries[]} estimates */
export function latestEstimates(estimates) {
  const rows = estimates.flatMap((series) => series.points.slice(-1).map((point) => ({ ...series, ...point })));
  return rows.length > 0 && card("Latest estimates", "Of the largest groups", table("Latest estimates", [
    { title: "Aggregate", isText: true, cell: ({ aggregate }) => aggregate },
    { title: "Group", isText: true, cell: ({ group }) => group || format.UNKNOWN },
    { title: "Estimate", cell: ({ value, isReliable }) =>
      [!isReliable && [badge("warn", "Unreliable"), " "], format.measure(value)] },
    { title: "Interval", cell: ({ low, high }) => interval(low, high, format.measure) },
    { title: "Window's end", cell: ({ windowEnd }) => format.moment(windowEnd) },
  ], rows, seriesKey));
}

/** @param {GoalView} goal */
function goalVerdict({ goal, missed }) {
  return h("span.badges", {}, h("span", {}, `Goal: ${goal}`),
    missed.length > 0 ? badge("warn", `Missed: ${missed.join(", ")}`) : badge("good", "Met"));
}

/**
 * @param {Scene} scene
 * @param {ComponentView} component
 * @param {Map<string, string>} chosen
 */
function estimateChart({ history, redraw }, { id }, chosen) {
  const all = history.estimates(id);
  const shown = all.find((series) => seriesKey(series) === chosen.get(id)) ?? all[0];
  // A window that is emitted again replaces its earlier row.
  const points = new Map(shown?.points.map((point) => [point.windowEnd ?? point.time, point]));
  const samples = [...points].map(([time, point]) => ({ ...point, time }));
  const doubtful = samples.filter(({ isReliable, low, high }) => !isReliable || low === null || high === null);
  /** @type {import("./chart.js").Series[]} */
  const series = shown ? [{ label: shown.aggregate, samples }] : [];
  if (doubtful.length > 0) {
    const marks = doubtful.map(({ time, value }) => ({ time, value }));
    series.push({ label: "unreliable or unbounded", kind: "marks", samples: marks });
  }
  /** @type {[string, string][]} */
  const options = all.map((each) => [seriesKey(each), [each.aggregate, each.group].filter(Boolean).join(" of ")]);
  return chart({ title: "Estimate", series, format: format.measure, hasBands: true, whenEmpty: "No rows yet" },
    shown && select("Series", options, seriesKey(shown), (key) => {
      chosen.set(id, key);
      redraw();
    }));
}

/**
 * @param {Scene["history"]} history
 * @param {ComponentView} component
 */
function samplingCharts(history, component) {
  /** @typedef {(sampling: SamplingView) => format.Figure} Figure */
  const period = history.period();
  const samples = (/** @type {Figure} */ figure) =>
    history.samples([component], ({ sampling }) => sampling && figure(sampling));
  /** @type {(title: string, formatted: typeof format.percent, actual: Figure, wanted: Figure) => Content} */
  const against = (title, formatted, actual, wanted) => {
    /** @type {import("./chart.js").Series[]} */
    const series = [{ label: "measured", samples: samples(actual) }];
    const goal = samples(wanted);
    if (goal.some(({ value }) => value !== null)) series.push({ label: "goal", kind: "goal", samples: goal });
    return chart({ title, format: formatted, period, series });
  };
  const goal = component.sampling?.goal;
  return [
    against("Worst relative error", format.percent, ({ error }) => error, (each) => each.goal?.errorGoal),
    chart({ title: "Sampling rate", format: format.percent, period, top: 1.05,
      series: [{ label: "kept", samples: samples(({ rate }) => rate) }] }),
    typeof goal?.latencyGoal === "number" &&
      against("Latency", format.latency, (each) => each.goal?.latency, (each) => each.goal?.latencyGoal),
    typeof goal?.cpuGoal === "number" &&
      against("Cores", format.cores, (each) => each.goal?.cpu, (each) => each.goal?.cpuGoal),
  ];
}
