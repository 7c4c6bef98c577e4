#include "worker/task_routes.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "worker/failures.hpp"

namespace bora::internal {

TaskRoutes::TaskRoutes(Host& host, Outbox& outbox, TaskStats& stats, TaskId task)
    : outbox_(outbox),
      streams_(host.topology().componentOfTask(task).streams.size()),
      maxTupleBytes_(host.configOf(host.topology().componentOfTask(task)).get<std::size_t>("topology.max.tuple.bytes")),
      component_(host.topology().componentOfTask(task)),
      tap_(host.tapOf(component_)),
      task_(task),
      debug_(host.configOf(component_).get<bool>("topology.debug")) {
  for (std::size_t position = 0; position < streams_.size(); ++position) {
    const auto& schema = component_.streams[position];
    if (!schema) continue;
    Stream& stream = streams_[position];
    if (!schema->direct && !debug_) stream.fieldCount = schema->fields.size();
    stream.meter = &stats.output(position);
    tap_.attach(stream.outlet, position);
  }
  for (const Edge& edge : component_.outputs) addRoute(host, edge);
}

void TaskRoutes::addRoute(const Host& host, const Edge& edge) {
  const ComponentSpec& subscriber = host.topology().components()[edge.target];
  std::vector<Target> targets;
  std::vector<std::size_t> nearby;
  for (const TaskId task : subscriber.tasks()) {
    const ExecutorId executor = subscriber.executorOf(task);
    if (host.runs(executor)) nearby.push_back(targets.size());
    targets.push_back({&outbox_.channelTo(executor), batch::address(task_, edge.stream, task)});
  }
  Router router{edge, *component_.streams[edge.stream], subscriber.tasks(), std::move(nearby),
                static_cast<std::size_t>(task_ - component_.firstTask)};
  std::vector<const Channel*> alternatives;
  for (const std::size_t candidate : router.candidates()) {
    alternatives.push_back(targets[candidate].channel);
    if (!router.shuffles()) targets[candidate].channel->avoidable = false;
  }
  if (router.shuffles()) outbox_.addAlternatives(std::move(alternatives));
  Stream& stream = streams_[edge.stream];
  Route& route = stream.routes.emplace_back(outbox_, subscriber, std::move(router), std::move(targets));
  const bool isSole = stream.routes.size() == 1 && route.router.choosesOne() && edge.grouping != Grouping::Direct;
  stream.soleRoute = isSole ? &route : nullptr;
  stream.keyOwners = isSole && route.router.goesByWholeTuple() ? route.targets.size() : 0;
}

void TaskRoutes::checkFully(const EmitOptions& options, std::string_view payload, std::size_t count) {
  const std::size_t position = options.stream == 0 ? component_.findStream(kDefaultStream) : options.stream;
  const StreamSchema& schema = *component_.streams[position];
  const auto name = [&] { return internal::quoted(schema.name); };
  if (count != schema.fields.size()) {
    std::string fields;
    for (const std::string& field : schema.fields) fields += (fields.empty() ? "" : ", ") + field;
    throw TopologyError{fmt::format("emitted {} value{} on stream {}, which has {} field{} ({})", count,
                                    count == 1 ? "" : "s", name(), schema.fields.size(),
                                    schema.fields.size() == 1 ? "" : "s", abbreviated(fields))};
  }
  if (payload.size() > maxTupleBytes_) {
    throw ValueError{fmt::format("emitted a tuple of {} bytes, over the size limit of {} (topology.max.tuple.bytes)",
                                 payload.size(), maxTupleBytes_)};
  }
  if (schema.direct != options.directTask.has_value()) {
    throw TopologyError{schema.direct
                            ? fmt::format("stream {} is direct, so emit needs .direct(task)", name())
                            : fmt::format("stream {} is not direct; declare it with declareDirectStream", name())};
  }
  if (options.directTask && findTarget(position, *options.directTask) == nullptr) {
    throw TopologyError{
        fmt::format("emitted directly to task {}, which does not subscribe to stream {}", *options.directTask, name())};
  }
  Tap::Outlet& outlet = streams_[position].outlet;
  if (!debug_ && !outlet.isOpen()) return;
  const detail::Envelope envelope{&component_.streams[position], &schema, task_, {}, {}};
  Tuple tuple;
  detail::TupleAccess::view(tuple, envelope, payload, 0);
  if (outlet.isOpen()) tap_.offer(outlet, tuple);
  if (debug_) {
    // The log has a limit of its own.
    const std::string text = fmt::format("emits on {}: {}", name(), describeTuple(tuple, SIZE_MAX));
    Logger{fmt::format("{}:{}", component_.id, task_)}.info(text);
  }
}

const TaskRoutes::Target* TaskRoutes::findTarget(std::size_t stream, TaskId task) const {
  for (const Route& route : streams_[stream].routes) {
    if (route.subscriber->hasTask(task))
      return &route.targets[static_cast<std::size_t>(task - route.subscriber->firstTask)];
  }
  return nullptr;
}

std::uint64_t TaskRoutes::sendToEach(const EmitOptions& options, Outgoing tuple) {
  streams_[options.stream].meter->emitted.increment();
  std::uint64_t edges = 0;
  const auto sendTo = [&](const Target& target, TaskId task) {
    streams_[options.stream].meter->transferred.increment();
    edges ^= outbox_.write(*target.channel, target.address, tuple);
    if (options.receivers != nullptr) options.receivers->push_back(task);
  };
  if (options.directTask) {
    sendTo(*findTarget(options.stream, *options.directTask), *options.directTask);
    return edges;
  }
  for (Route& route : streams_[options.stream].routes) {
    route.router.route(
        tuple.payload, route, [&]() -> const Tuple& { return viewOf(options.stream, tuple); },
        [&](std::size_t target) {
          sendTo(route.targets[target], route.subscriber->firstTask + static_cast<TaskId>(target));
        });
  }
  return edges;
}

const Tuple& TaskRoutes::viewOf(std::size_t stream, const Outgoing& tuple) {
  const auto& schema = component_.streams[stream];
  viewedEnvelope_ = {&schema, schema.get(), task_, {}, *tuple.heritage};
  detail::TupleAccess::view(view_, viewedEnvelope_, tuple.payload, 0);
  return view_;
}

}  // namespace bora::internal
