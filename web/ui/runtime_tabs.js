// The tabs on how a topology is being run: its workers, its checkpoints, and the autoscaler's steps.

import { h } from "./dom.js";
import * as format from "./format.js";
import { componentLink } from "./routes.js";
import { card, empty, figures, mishaps, statusBadge, table } from "./widgets.js";

/** @typedef {import("./topology_page.js").Tab} Tab */

/** @returns {Tab} */
export function workersTab() {
  return { draw: ({ view }) => card("Workers", null, view.workers.length === 0
    ? empty("No workers", "The topology has ended, or waits for slots.")
    : table("Workers", [
      { title: "Worker", isText: true, cell: format.address },
      { title: "State", isText: true, cell: ({ state }) => statusBadge(state) },
      { title: "Executors", isText: true, cell: (worker) => executorsOf(view, view.workers.indexOf(worker)) },
      { title: "Pid", cell: ({ pid }) => (pid ? String(pid) : format.UNKNOWN) },
      { title: "Cores", cell: ({ cores }) => format.cores(cores) },
      { title: "Memory", cell: ({ residentBytes }) => format.bytes(residentBytes) },
      { title: "Uptime", cell: ({ uptime }) => format.duration(uptime) },
      { title: "Last heard", cell: ({ age }) => (age === null ? "never" : `${format.duration(age)} ago`) },
    ], view.workers)) };
}

/**
 * @param {LiveView} view
 * @param {number} worker
 */
function executorsOf({ name, components }, worker) {
  return h("span.badges", {}, components.map(({ id, executors }) => {
    const here = executors.filter((executor) => executor.worker === worker).length;
    return here > 0 && h("span", {}, h("a", { href: componentLink(name, id) }, id), h("span.faint", {}, ` ×${here}`));
  }));
}

/** @returns {Tab} */
export function checkpointsTab() {
  return {
    draw({ view: { checkpoints, time } }) {
      if (!checkpoints) {
        return card("Checkpoints", null, empty("This topology takes no checkpoints",
          ["They need managed state or exactly-once, and a ", h("code", {}, "state.dir"), "."]));
      }
      const { committed, failed, rollbacks, lastId, lastAt, lastBytes, lastTime } = checkpoints;
      return figures([
        { label: "Last checkpoint", value: lastId > 0 ? `#${lastId}` : "None yet",
          note: lastAt !== null && `${format.duration(Math.max(0, time - lastAt) / 1000)} ago` },
        lastId > 0 && { label: "Its size", value: format.bytes(lastBytes) },
        lastId > 0 && { label: "It took", value: format.latency(lastTime) },
        { label: "Committed", value: format.count(committed) },
        { label: "Failed", value: mishaps(failed) },
        { label: "Rollbacks", value: mishaps(rollbacks) },
      ]);
    },
  };
}

/** @returns {Tab} */
export function autoscalingTab() {
  return { draw: ({ view: { name, scaling } }) => card("Autoscaling steps", null, scaling.length === 0
    ? empty("No steps", ["Autoscaling is off unless ", h("code", {}, "topology.autoscale.max.executors"), " is set."])
    : table("Autoscaling steps", [
      { title: "Time", isText: true, cell: ({ time }) => format.moment(time) },
      { title: "Component", isText: true,
        cell: ({ component }) => h("a", { href: componentLink(name, component) }, component) },
      { title: "Executors", isText: true, cell: ({ from, to }) => `${from} → ${to}` },
      { title: "Reason", isText: true, cell: ({ reason }) => h("span.prose", {}, reason) },
    ], [...scaling].reverse(), ({ time, component }) => `${time}/${component}`)) };
}
