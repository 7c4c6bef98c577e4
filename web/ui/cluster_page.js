// The cluster: its topologies, supervisors and Nimbuses.

import { h } from "./dom.js";
import * as format from "./format.js";
import { topologyLink } from "./routes.js";
import { badge, card, empty, figures, loadBar, mishaps, notice, statusBadge, table } from "./widgets.js";

/** @param {Overview} overview */
export function clusterPage({ version, isCluster, leads, cluster, topologies }) {
  if (!isCluster) return empty("The run is starting");
  const workers = topologies.flatMap((view) => view.workers);
  const active = topologies.filter(({ status }) => status === "ACTIVE");
  return [
    h("div.heading", {}, h("h1", {}, "Cluster"), h("span.faint", {}, `Bora ${version}`)),
    !leads && notice("warn", "This Nimbus is a standby.",
      ["Only the leader knows the topologies. ", h("code", {}, "bora ui"), " prints a link to it."]),
    leads && figures([
      { label: "Topologies", value: format.count(topologies.length), note: `${active.length} active` },
      { label: "Supervisors", value: format.count(cluster.supervisors.length),
        note: `on ${format.plural(new Set(cluster.supervisors.map(({ host }) => host)).size, "host")}` },
      { label: "Free slots", value: format.count(cluster.slotsFree), note: `of ${format.count(cluster.slotsTotal)}` },
      { label: "CPU", value: format.cores(workers.reduce((sum, { cores }) => sum + cores, 0)), note: "cores in use" },
      { label: "Memory", value: format.bytes(workers.reduce((sum, { residentBytes }) => sum + residentBytes, 0)),
        note: `in ${format.plural(workers.length, "worker")}` },
    ]),
    leads && card("Topologies", null, topologies.length > 0
      ? topologyTable(topologies)
      : empty("No topologies", ["Start one with ", h("code", {}, "bora submit my.so --name NAME"), "."])),
    h("div.columns", {},
      leads && card("Supervisors", null, supervisorTable(cluster.supervisors)),
      card("Nimbuses", null, table("Nimbuses", [
        { title: "Address", isText: true, cell: format.address },
        { title: "Role", isText: true,
          cell: (nimbus) => (nimbus.leads ? badge("good", "Leader") : badge("quiet", "Standby")) },
      ], cluster.nimbuses))),
  ];
}

/** @param {LiveView[]} topologies */
function topologyTable(topologies) {
  return table("Topologies", [
    { title: "Name", isText: true, cell: ({ name }) => h("a", { href: topologyLink(name) }, name) },
    { title: "Status", isText: true, cell: ({ status }) => statusBadge(status) },
    { title: "Needs attention", isText: true, cell: concerns },
    { title: "Executed", cell: ({ flow }) => format.rate(flow.rates.executed) },
    { title: "Acked", cell: ({ flow }) => format.rate(flow.rates.acked) },
    { title: "Failed", cell: ({ flow }) => mishaps(flow.rates.failed, format.rate) },
    { title: "Latency p99", cell: ({ flow }) => format.latency(flow.completeLatency?.p99) },
    { title: "Workers", cell: ({ workers }) => format.count(workers.length) },
    { title: "Uptime", cell: ({ uptime }) => format.duration(uptime) },
  ], topologies, ({ id }) => id);
}

/** @param {LiveView} view */
function concerns({ problem, isStale, bottleneck, components }) {
  const errors = components.reduce((sum, component) => sum + component.errors, 0);
  const all = [
    problem !== "" && h("span.prose", {}, problem),
    isStale && badge("warn", "Stale"),
    bottleneck && badge("warn", `Bottleneck: ${bottleneck.component}`),
    components.some(({ sampling }) => sampling?.goal?.missed.length) && badge("warn", "Goal missed"),
    errors > 0 && badge("bad", format.plural(errors, "error")),
  ];
  return all.some(Boolean) ? h("span.badges", {}, all) : h("span.faint", {}, format.UNKNOWN);
}

/** @param {Overview["cluster"]["supervisors"]} supervisors */
function supervisorTable(supervisors) {
  if (supervisors.length === 0) {
    return empty("No supervisors", ["Topologies wait until ", h("code", {}, "bora supervisor"), " runs somewhere."]);
  }
  return table("Supervisors", [
    { title: "Address", isText: true, cell: format.address },
    { title: "Id", isText: true, cell: ({ id }) => h("code", { title: id }, id.slice(0, 8)) },
    { title: "Slots in use", cell: ({ slotsUsed, slotsTotal }) =>
      [`${slotsUsed} of ${slotsTotal}`, loadBar({ busy: slotsUsed / (slotsTotal || 1), blocked: 0 })] },
  ], supervisors, ({ id }) => id);
}
