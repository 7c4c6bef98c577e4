// One topology: its heading, its actions, and the tab that the address names.

import { actionButtons } from "./actions.js";
import * as api from "./api.js";
import { componentsTab } from "./components_tab.js";
import { h } from "./dom.js";
import { errorsTab } from "./errors_tab.js";
import * as format from "./format.js";
import { TopologyHistory } from "./history.js";
import { logsTab } from "./logs_tab.js";
import { hasEnded, overviewTab } from "./overview_tab.js";
import { peekTab } from "./peek_tab.js";
import { CLUSTER_LINK, topologyLink } from "./routes.js";
import { autoscalingTab, checkpointsTab, workersTab } from "./runtime_tabs.js";
import { empty, notice, statusBadge } from "./widgets.js";

/**
 * What a tab is drawn from.
 * @typedef {object} Scene
 * @property {LiveView} view
 * @property {TopologyHistory} history
 * @property {Overview} overview
 * @property {URLSearchParams} options Those of the address.
 * @property {() => void} redraw
 */
/**
 * A tab keeps its state until the address changes. `poll` fetches what the scene lacks.
 * @typedef {{draw: (scene: Scene) => import("./dom.js").Content, poll?: (scene: Scene) => Promise<void>}} Tab
 */

/** @type {{path: string, title: string, open: () => Tab, needs?: "isAdmin" | "isCluster"}[]} */
const TABS = [
  { path: "", title: "Overview", open: overviewTab },
  { path: "components", title: "Components", open: componentsTab },
  { path: "workers", title: "Workers", open: workersTab },
  { path: "peek", title: "Peek", open: peekTab, needs: "isAdmin" },
  { path: "errors", title: "Errors", open: errorsTab, needs: "isAdmin" },
  { path: "logs", title: "Logs", open: logsTab, needs: "isAdmin" },
  { path: "checkpoints", title: "Checkpoints", open: checkpointsTab },
  { path: "autoscaling", title: "Autoscaling", open: autoscalingTab, needs: "isCluster" },
];

/** A tab's own requests may take seconds, or fail, without holding up the rest of the page. */
class OpenTab {
  #isPolling = false;
  problem = "";

  /** @param {import("./routes.js").Route} route */
  constructor({ tab, options }) {
    this.kind = TABS.find(({ path }) => path === tab);
    this.tab = this.kind?.open();
    this.options = options;
  }

  /** @param {Scene} scene */
  async poll(scene) {
    if (this.#isPolling || !this.tab?.poll || !isOffered(this.kind, scene.overview)) return;
    this.#isPolling = true;
    this.problem = await this.tab.poll(scene).then(() => "", api.messageOf);
    this.#isPolling = false;
    scene.redraw();
  }
}

export class TopologyPage {
  #frame;
  #history = new TopologyHistory();
  #open = new OpenTab({ topology: null, tab: "", options: new URLSearchParams() });
  /** @type {LiveView | null} */
  #view = null;
  /** The window that the view is of. */
  #window = "";
  #isGone = false;

  /**
   * @param {string} name
   * @param {import("./app.js").Frame} frame
   */
  constructor(name, frame) {
    this.name = name;
    this.#frame = frame;
  }

  get isStale() {
    return this.#view?.isStale ?? false;
  }

  /** @param {import("./routes.js").Route} route */
  show(route) {
    this.#open = new OpenTab(route);
  }

  /** @param {Overview} overview */
  async poll(overview) {
    const window = this.#wantedWindow();
    try {
      const view = await api.view(this.name, window);
      await this.#history.follow(view);
      [this.#view, this.#window, this.#isGone] = [view, window, false];
      this.#open.poll(this.#scene(view, overview));
    } catch (error) {
      if (!(error instanceof api.ApiError && error.status === 404)) throw error;
      [this.#view, this.#isGone] = [null, true];
    }
  }

  /**
   * Null until the first answer.
   * @param {Overview} overview
   */
  draw(overview) {
    const view = this.#view;
    if (this.#isGone) {
      return empty(`There is no topology “${this.name}”`,
        ["It may have been killed. ", h("a", { href: CLUSTER_LINK }, "See what is running")]);
    }
    if (!view) return null;
    return [
      h("div.heading", {},
        h("h1", {}, view.name),
        statusBadge(view.status),
        h("span.faint", {}, summary(view)),
        overview.isAdmin && actionButtons(view, overview.isCluster, this.#frame.announce)),
      view.problem && notice(["FAILED", "BROKEN"].includes(view.status) ? "bad" : "warn", "Problem:", view.problem),
      view.isStale && notice("warn", "Stale data.", ["A worker has not been heard from, so its figures are old. ",
        h("a", { href: topologyLink(view.name, "workers") }, "See the workers")]),
      this.#tabLinks(view, overview),
      this.#open.problem && notice("warn", "This tab is not up to date.", this.#open.problem),
      h("div.tab", { key: this.#open.kind?.path, "aria-busy": this.#window !== this.#wantedWindow() },
        this.#tabContent(view, overview)),
    ];
  }

  /**
   * @param {LiveView} view
   * @param {Overview} overview
   */
  #tabLinks(view, overview) {
    const errors = view.components.reduce((sum, component) => sum + component.errors, 0);
    return h("nav.tabs", { "aria-label": "Topology" }, TABS.map((kind) => isOffered(kind, overview) &&
      h("a", { href: topologyLink(view.name, kind.path), "aria-current": kind === this.#open.kind && "page" },
        kind.title, kind.path === "errors" && errors > 0 && h("span.count", {}, format.amount(errors)))));
  }

  /**
   * @param {LiveView} view
   * @param {Overview} overview
   */
  #tabContent(view, overview) {
    const { kind, tab } = this.#open;
    if (kind?.needs === "isAdmin" && !overview.isAdmin) {
      return empty("This needs the admin token", "A read-only token shows no tuples, errors or logs.");
    }
    if (!tab || !isOffered(kind, overview)) return empty("There is no such page");
    return tab.draw(this.#scene(view, overview));
  }

  /** The last seconds of a topology that has ended would be all zeros, so its overview is of the whole run. */
  #wantedWindow() {
    if (this.#open.kind?.path === "" && this.#view && hasEnded(this.#view)) return ":all-time";
    return this.#open.options.get("window") ?? "";
  }

  /**
   * @param {LiveView} view
   * @param {Overview} overview
   * @returns {Scene}
   */
  #scene(view, overview) {
    return { view, overview, history: this.#history, options: this.#open.options, redraw: this.#frame.draw };
  }
}

/**
 * @param {typeof TABS[number] | undefined} kind
 * @param {Overview} overview
 */
function isOffered(kind, overview) {
  return kind !== undefined && (!kind.needs || overview[kind.needs]);
}

/** @param {LiveView} view */
function summary(view) {
  const { uptime, workers, components, restarts } = view;
  return [
    !hasEnded(view) && `Up ${format.duration(uptime)}`,
    format.plural(workers.length, "worker"),
    format.plural(components.reduce((sum, { executorCount }) => sum + executorCount, 0), "executor"),
    restarts > 0 && format.plural(restarts, "restart"),
  ].filter(Boolean).join(" · ");
}
