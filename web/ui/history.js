// The last ten minutes of one topology, which each poll adds to.

import * as api from "./api.js";

/** @typedef {import("./chart.js").Sample} Sample */

const KEPT_MS = 600_000;
const SHORTEST_PERIOD_MS = 30_000;
/** The latest points are asked for again, in case the server had not yet heard all of that moment. */
const OVERLAP_MS = 5_000;
const MAX_ESTIMATE_POINTS = 1_200;

export class TopologyHistory {
  /** @type {Map<string, ComponentHistory>} */
  #components = new Map();
  #topologyId = "";
  /** By the server's clock, as are all times here. */
  #now = 0;

  /** @param {LiveView} view */
  async follow(view) {
    const isSame = view.id === this.#topologyId && view.time >= this.#now;
    const since = isSame ? this.#now - OVERLAP_MS : 0;
    const news = await api.history(view.name, since);
    /** @type {<Point extends {time: number}>(points: Point[]) => Point[]} */
    const kept = (points) => points.filter(({ time }) => time > view.time - KEPT_MS && time <= since);
    this.#components = new Map(news.map(({ id, points, estimates }) => {
      const series = new Map(this.estimates(id).map((old) => [seriesKey(old), { ...old, points: kept(old.points) }]));
      for (const added of estimates) {
        const all = [...series.get(seriesKey(added))?.points ?? [], ...added.points];
        series.set(seriesKey(added), { ...added, points: all.slice(-MAX_ESTIMATE_POINTS) });
      }
      const living = [...series.values()].filter((each) => each.points.length > 0);
      return [id, { id, points: [...kept(this.#points(id)), ...points], estimates: living }];
    }));
    this.#topologyId = view.id;
    this.#now = view.time;
  }

  /**
   * What charts show: all that is known, so that they have the same axis.
   * @returns {[number, number]}
   */
  period() {
    const starts = [...this.#components.values()].map(({ points }) => points[0]?.time ?? Infinity);
    return [Math.min(this.#now - SHORTEST_PERIOD_MS, ...starts), this.#now];
  }

  /** @param {string} component */
  estimates(component) {
    return this.#components.get(component)?.estimates ?? [];
  }

  /**
   * One figure over time. Where several components have it at one moment, `combine` makes one of two.
   * @param {{id: string}[]} components
   * @param {(point: ChartPoint) => number | null | undefined} figure
   * @param {(a: number, b: number) => number} [combine]
   * @returns {Sample[]}
   */
  samples(components, figure, combine = (a, b) => a + b) {
    /** @type {Map<number, number | null>} */
    const values = new Map();
    for (const point of components.flatMap(({ id }) => this.#points(id))) {
      const [before, value] = [values.get(point.time) ?? null, figure(point) ?? null];
      values.set(point.time, before !== null && value !== null ? combine(before, value) : before ?? value);
    }
    return [...values].map(([time, value]) => ({ time, value }));
  }

  /** @param {string} component */
  #points(component) {
    return this.#components.get(component)?.points ?? [];
  }
}

/** @param {EstimateSeries} series */
export function seriesKey({ aggregate, group }) {
  return JSON.stringify([aggregate, group]);
}
