// The JSON names of the views' members, for live_json.cpp. The web UI and users' scripts read them: never rename one.
#pragma once

#include "coordination/json_traits.hpp"
#include "monitor/live_view.hpp"

namespace bora::internal {

template <class Base, class T>
auto& asBase(T& value) {
  return static_cast<std::conditional_t<std::is_const_v<T>, const Base, Base>&>(value);
}

// Each calls `visit(name, member)` for all members. One list serves both writing (const) and reading.

void liveMembers(OneOf<Traffic> auto& value, const auto& visit) {
  visit("emitted", value.emitted);
  visit("transferred", value.transferred);
  visit("executed", value.executed);
  visit("acked", value.acked);
  visit("failed", value.failed);
  visit("timedOut", value.timedOut);
}

void liveMembers(OneOf<Rates> auto& value, const auto& visit) {
  visit("emitted", value.emitted);
  visit("transferred", value.transferred);
  visit("executed", value.executed);
  visit("acked", value.acked);
  visit("failed", value.failed);
  visit("timedOut", value.timedOut);
}

void liveMembers(OneOf<Percentiles> auto& value, const auto& visit) {
  visit("mean", value.mean);
  visit("p50", value.p50);
  visit("p95", value.p95);
  visit("p99", value.p99);
}

void liveMembers(OneOf<Flow> auto& value, const auto& visit) {
  visit("totals", value.totals);
  visit("counts", value.counts);
  visit("rates", value.rates);
  visit("completeLatency", value.completeLatency);
  visit("executeLatency", value.executeLatency);
  visit("processLatency", value.processLatency);
}

void liveMembers(OneOf<StreamView> auto& value, const auto& visit) {
  liveMembers(asBase<Flow>(value), visit);
  visit("component", value.component);
  visit("stream", value.stream);
  visit("grouping", value.grouping);
}

void liveMembers(OneOf<Work> auto& value, const auto& visit) {
  liveMembers(asBase<Flow>(value), visit);
  visit("inputs", value.inputs);
  visit("outputs", value.outputs);
  visit("capacity", value.capacity);
  visit("busy", value.busy);
  visit("blocked", value.blocked);
  visit("idle", value.idle);
  visit("cores", value.cores);
  visit("errors", value.errors);
  visit("late", value.late);
  visit("queueBytes", value.queueBytes);
  visit("queueDelay", value.queueDelay);
  visit("pending", value.pending);
  visit("watermark", value.watermark);
}

void liveMembers(OneOf<ExecutorView> auto& value, const auto& visit) {
  liveMembers(asBase<Work>(value), visit);
  visit("firstTask", value.firstTask);
  visit("lastTask", value.lastTask);
  visit("worker", value.worker);
  visit("uptime", value.uptime);
}

void liveMembers(OneOf<OwnMetricView> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("kind", value.kind);
  visit("value", value.value);
  visit("percentiles", value.percentiles);
}

void liveMembers(OneOf<GoalView> auto& value, const auto& visit) {
  visit("goal", value.goal);
  visit("errorGoal", value.errorGoal);
  visit("latencyGoal", value.latencyGoal);
  visit("cpuGoal", value.cpuGoal);
  visit("latency", value.latency);
  visit("backlog", value.backlog);
  visit("cpu", value.cpu);
  visit("latencyShare", value.latencyShare);
  visit("missed", value.missed);
  visit("reason", value.reason);
}

void liveMembers(OneOf<SamplingView> auto& value, const auto& visit) {
  visit("rate", value.rate);
  visit("error", value.error);
  visit("goal", value.goal);
}

void liveMembers(OneOf<ComponentView> auto& value, const auto& visit) {
  liveMembers(asBase<Work>(value), visit);
  visit("id", value.id);
  visit("isSpout", value.isSpout);
  visit("executorCount", value.executorCount);
  visit("taskCount", value.taskCount);
  visit("maxExecutors", value.maxExecutors);
  visit("executors", value.executors);
  visit("skew", value.skew);
  visit("watermarkLag", value.watermarkLag);
  visit("lagRecords", value.lagRecords);
  visit("lagBytes", value.lagBytes);
  visit("metrics", value.metrics);
  visit("sampling", value.sampling);
}

void liveMembers(OneOf<WorkerView> auto& value, const auto& visit) {
  visit("supervisor", value.supervisor);
  visit("host", value.host);
  visit("port", value.port);
  visit("pid", value.pid);
  visit("state", value.state);
  visit("uptime", value.uptime);
  visit("cores", value.cores);
  visit("residentBytes", value.residentBytes);
  visit("age", value.age);
}

void liveMembers(OneOf<CheckpointView> auto& value, const auto& visit) {
  visit("committed", value.committed);
  visit("failed", value.failed);
  visit("rollbacks", value.rollbacks);
  visit("lastId", value.lastId);
  visit("lastBytes", value.lastBytes);
  visit("lastTime", value.lastTime);
  visit("lastAt", value.lastAt);
}

void liveMembers(OneOf<Bottleneck> auto& value, const auto& visit) {
  visit("component", value.component);
  visit("reason", value.reason);
}

void liveMembers(OneOf<ScalingStep> auto& value, const auto& visit) {
  visit("time", value.time);
  visit("component", value.component);
  visit("from", value.from);
  visit("to", value.to);
  visit("reason", value.reason);
}

void liveMembers(OneOf<LiveView> auto& value, const auto& visit) {
  visit("name", value.name);
  visit("id", value.id);
  visit("status", value.status);
  visit("problem", value.problem);
  visit("time", value.time);
  visit("uptime", value.uptime);
  visit("span", value.span);
  visit("isStale", value.isStale);
  visit("restarts", value.restarts);
  visit("flow", value.flow);
  visit("components", value.components);
  visit("workers", value.workers);
  visit("checkpoints", value.checkpoints);
  visit("bottleneck", value.bottleneck);
  visit("scaling", value.scaling);
}

void liveMembers(OneOf<ChartPoint> auto& value, const auto& visit) {
  visit("time", value.time);
  visit("rates", value.rates);
  visit("latency", value.latency);
  visit("busy", value.busy);
  visit("blocked", value.blocked);
  visit("queueBytes", value.queueBytes);
  visit("executorCount", value.executorCount);
  visit("sampling", value.sampling);
}

void liveMembers(OneOf<EstimatePoint> auto& value, const auto& visit) {
  visit("time", value.time);
  visit("windowEnd", value.windowEnd);
  visit("value", value.value);
  visit("low", value.low);
  visit("high", value.high);
  visit("isReliable", value.isReliable);
}

void liveMembers(OneOf<EstimateSeries> auto& value, const auto& visit) {
  visit("aggregate", value.aggregate);
  visit("group", value.group);
  visit("points", value.points);
}

void liveMembers(OneOf<ComponentHistory> auto& value, const auto& visit) {
  visit("id", value.id);
  visit("points", value.points);
  visit("estimates", value.estimates);
}

}  // namespace bora::internal
