// <bora-chart>: lines over time, drawn by dygraphs, with a legend that gives the latest values or those pointed at.

import { h, patch } from "./dom.js";
import * as format from "./format.js";

/** @typedef {{time: number, value: number | null | undefined, low?: number | null, high?: number | null}} Sample */
/**
 * A "goal" is a quiet dashed line, and "marks" are rings with no line.
 * @typedef {{label: string, samples: Sample[], kind?: "goal" | "marks"}} Series
 */
/**
 * @typedef {object} ChartSpec
 * @property {string} title
 * @property {Series[]} series
 * @property {(value: format.Figure) => string} format
 * @property {[number, number]} [period] For samples that come steadily, so that a pause in them is shown as a gap.
 * @property {number} [top] Of the axis, for shares.
 * @property {boolean} [hasBands] Whether samples have `low` and `high`. The axis then need not start at 0.
 * @property {string} [whenEmpty]
 */

/** Lines differ in pattern as well as in colour. */
const PATTERNS = [[], [6, 3], [2, 2], [9, 3, 2, 3], [12, 4]];
const GOAL_PATTERN = [4, 4];
const LONGEST_PAUSE_MS = 10_000;

export const MAX_SERIES = PATTERNS.length;

// The legend and title plugins write HTML and inline styles. Without them, dygraphs is given no text but numbers.
Dygraph.PLUGINS.splice(0, Infinity, Dygraph.Plugins.Axes, Dygraph.Plugins.Grid);

/**
 * @param {ChartSpec} spec
 * @param {import("./dom.js").Content} [aside]
 */
export function chart(spec, aside) {
  return h("figure.chart", { "data-chart": spec.title },
    h("figcaption", {}, h("h3", {}, spec.title), aside),
    h("bora-chart", { spec, tabindex: 0, role: "group", "aria-label": `${spec.title}. Arrow keys move in time.` }));
}

class Chart extends HTMLElement {
  #legend = Object.assign(document.createElement("div"), { className: "legend" });
  #plot = Object.assign(document.createElement("div"), { className: "plot", ariaHidden: "true" });
  #resizes = new ResizeObserver(() => this.#graph?.resize());
  /** @type {Dygraph | null} */
  #graph = null;
  /** @type {ChartSpec} */
  #spec = { title: "", series: [], format: format.amount };
  /**
   * Of all samples, ascending.
   * @type {number[]}
   */
  #times = [];
  /**
   * The time that the pointer or the keys have picked.
   * @type {number | null}
   */
  #picked = null;

  constructor() {
    super();
    this.addEventListener("keydown", (event) => this.#step(event));
    for (const type of ["blur", "mouseleave"]) this.addEventListener(type, () => this.#pick(null));
  }

  connectedCallback() {
    this.append(this.#plot, this.#legend);
    this.#resizes.observe(this);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    this.#graph?.destroy();
    this.#graph = null;
  }

  /** @param {ChartSpec} spec */
  set spec(spec) {
    this.#spec = spec;
    this.#times = timesOf(spec);
    this.#drawLegend();
    const hasValues = spec.series.some(({ samples }) => samples.some(({ value }) => typeof value === "number"));
    if (hasValues) {
      delete this.dataset.empty;
      this.#drawPlot();
    } else {
      this.dataset.empty = spec.whenEmpty ?? "Nothing measured yet";
    }
  }

  #drawPlot() {
    const { series, period, top, hasBands = false } = this.#spec;
    const columns = series.map(({ samples }) => new Map(samples.map((sample) => [sample.time, sample])));
    const rows = this.#times.map((time) => [new Date(time), ...columns.map((at) => cell(at.get(time), hasBands))]);
    const colors = [...this.#legend.querySelectorAll("svg")].map((swatch) => getComputedStyle(swatch).color);
    const gridColor = getComputedStyle(this.#plot).color;
    const options = {
      labels: ["time", ...series.map((_, index) => `s${index}`)],
      series: Object.fromEntries(series.map((each, index) => [`s${index}`, styleOf(each, index, colors[index])])),
      customBars: hasBands,
      fillAlpha: 0.2,
      dateWindow: period ?? null,
      valueRange: hasBands ? null : [0, top ?? (highest(series) * 1.15 || 1)],
      gridLineColor: gridColor,
      gridLineWidth: 1,
      axisLineColor: gridColor,
      axisLabelFontSize: 11,
      axes: {
        x: { drawGrid: false, pixelsPerLabel: 80 },
        y: { axisLabelFormatter: this.#spec.format, axisLabelWidth: 50, pixelsPerLabel: 28 },
      },
      highlightCallback: (/** @type {Event} */ _, /** @type {number} */ time) => this.#pick(time),
    };
    if (this.#graph) this.#graph.updateOptions({ ...options, file: rows });
    else this.#graph = new Dygraph(this.#plot, rows, { ...options, interactionModel: {} });
    if (this.#picked !== null) this.#pick(this.#times.includes(this.#picked) ? this.#picked : null);
  }

  #drawLegend() {
    const { series, format: formatted } = this.#spec;
    const time = this.#picked ?? this.#times.at(-1);
    patch(this.#legend, [
      series.map((each, index) => {
        const sample = each.kind === "marks" ? null : each.samples.find((candidate) => candidate.time === time);
        return h("span.entry", {}, swatch(each, index), h("span.name", {}, each.label),
          sample && h("b", {}, formatted(sample.value)),
          sample?.low !== undefined && h("span.interval", {}, interval(sample.low, sample.high, formatted)));
      }),
      this.#picked !== null && h("time", {}, format.moment(this.#picked)),
    ]);
  }

  /** @param {number | null} time */
  #pick(time) {
    this.#picked = time;
    this.#graph?.setSelection(time === null ? false : this.#times.indexOf(time));
    this.#drawLegend();
  }

  /** @param {KeyboardEvent} event */
  #step(event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction || event.altKey) return;
    event.preventDefault();
    const last = this.#times.length - 1;
    const from = this.#picked === null ? last : this.#times.indexOf(this.#picked);
    this.#pick(this.#times[Math.max(0, Math.min(last, from + direction * (event.shiftKey ? 10 : 1)))] ?? null);
  }
}

customElements.define("bora-chart", Chart);

/**
 * @param {format.Figure} low
 * @param {format.Figure} high
 * @param {ChartSpec["format"]} formatted
 */
export function interval(low, high, formatted) {
  if (typeof low === "number" && low === high) return "exact";
  const [from, to] = [low, high].map((end) => (typeof end === "number" ? formatted(end) : null));
  return `${from ?? "−∞"} to ${to ?? "∞"}`;
}

/**
 * A pause gets a time that no series has, which breaks the lines.
 * @param {ChartSpec} spec
 */
function timesOf({ series, period }) {
  const times = [...new Set(series.flatMap(({ samples }) => samples.map(({ time }) => time)))].sort((a, b) => a - b);
  if (!period) return times;
  return times.flatMap((time, index) => ((times[index + 1] ?? 0) - time > LONGEST_PAUSE_MS ? [time, time + 1] : time));
}

/** @param {Series[]} series */
function highest(series) {
  return Math.max(0, ...series.map(({ samples }) => Math.max(0, ...samples.map(({ value }) => value ?? 0))));
}

/**
 * @param {Sample | undefined} sample
 * @param {boolean} hasBands
 */
function cell(sample, hasBands) {
  if (typeof sample?.value !== "number") return null;
  return hasBands ? [sample.low ?? sample.value, sample.value, sample.high ?? sample.value] : sample.value;
}

/**
 * @param {Series} series
 * @param {number} index
 */
function patternOf({ kind }, index) {
  return kind === "goal" ? GOAL_PATTERN : PATTERNS[index % PATTERNS.length] ?? [];
}

/**
 * @param {Series} series
 * @param {number} index
 * @param {string | undefined} color
 */
function styleOf(series, index, color) {
  const isMarks = series.kind === "marks";
  return {
    color,
    strokeWidth: isMarks ? 0 : 1.6,
    strokePattern: patternOf(series, index),
    drawPoints: isMarks,
    drawPointCallback: isMarks ? drawRing : null,
    pointSize: 2,
  };
}

/** @type {(graph: Dygraph, name: string, canvas: CanvasRenderingContext2D, x: number, y: number) => void} */
const drawRing = (_graph, _name, canvas, x, y) => {
  canvas.lineWidth = 1.4;
  canvas.setLineDash([]);
  canvas.beginPath();
  canvas.arc(x, y, 3.5, 0, 2 * Math.PI);
  canvas.stroke();
};

/**
 * @param {Series} series
 * @param {number} index
 */
function swatch(series, index) {
  return h("svg", { class: series.kind ?? `series-${index}`, viewBox: "0 0 18 10", "aria-hidden": "true" },
    series.kind === "marks"
      ? h("circle", { cx: 9, cy: 5, r: 3.5 })
      : h("path", { d: "M0 5H18", "stroke-dasharray": patternOf(series, index).join(" ") || null }));
}
