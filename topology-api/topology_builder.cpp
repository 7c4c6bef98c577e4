#include <fmt/core.h>

#include <bora/topology_builder.hpp>

#include "topology-api/blueprint.hpp"
#include "topology-api/text.hpp"
#include "topology-api/topology.hpp"

namespace bora {

using internal::quoted;

namespace detail {

void setNumTasks(ComponentDraft& draft, int tasks) {
  if (tasks < 1 || tasks > internal::kMaxTasks) {
    throw TopologyError{
        fmt::format("{} needs from 1 to {} tasks, not {}", internal::quoted(draft.id), internal::kMaxTasks, tasks)};
  }
  draft.config.set("topology.tasks", tasks);
}

void setTickInterval(ComponentDraft& draft, std::chrono::duration<double> interval) {
  if (!(interval >= std::chrono::microseconds{100})) {
    throw TopologyError{fmt::format("the tick interval of {} must be 100 µs or more", internal::quoted(draft.id))};
  }
  draft.config.set("topology.tick.tuple.freq.secs", interval.count());
}

Config& configOf(ComponentDraft& draft) {
  return draft.config;
}

const Blueprint& blueprintOf(const TopologyBuilder& builder) {
  return *builder.blueprint_;
}

}  // namespace detail

TopologyBuilder::TopologyBuilder()
    : blueprint_(new detail::Blueprint, [](detail::Blueprint* blueprint) { delete blueprint; }) {}

detail::ComponentDraft& TopologyBuilder::add(std::string_view id, bool isSpout, detail::Factory<Component> factory,
                                             int executors) {
  internal::checkName("component id", id);
  if (std::ranges::count(blueprint_->components, id, &detail::ComponentDraft::id) > 0) {
    throw TopologyError{fmt::format("duplicate id: two components are called {}", quoted(id))};
  }
  if (executors < 1 || executors > internal::kMaxTasks) {
    throw TopologyError{
        fmt::format("{} needs from 1 to {} executors, not {}", quoted(id), internal::kMaxTasks, executors)};
  }
  return blueprint_->components.emplace_back(
      detail::ComponentDraft{std::string{id}, isSpout, std::move(factory), executors, {}, {}});
}

BoltDeclarer& BoltDeclarer::subscribe(std::string_view component, std::string_view stream, Grouping grouping,
                                      Fields fields, detail::Factory<CustomGrouping> custom) {
  for (const detail::SubscriptionDraft& input : draft().inputs) {
    if (input.component == component && input.stream == stream) {
      throw TopologyError{fmt::format("bolt {} subscribes twice to stream {} of {}", internal::quoted(draft().id),
                                      quoted(stream), quoted(component))};
    }
  }
  draft().inputs.push_back(
      {std::string{component}, std::string{stream}, grouping, std::move(fields), std::move(custom)});
  return *this;
}

BoltDeclarer& BoltDeclarer::shuffleGrouping(std::string_view component, std::string_view stream) {
  return subscribe(component, stream, Grouping::Shuffle);
}

BoltDeclarer& BoltDeclarer::localOrShuffleGrouping(std::string_view component, std::string_view stream) {
  return subscribe(component, stream, Grouping::LocalOrShuffle);
}

BoltDeclarer& BoltDeclarer::noneGrouping(std::string_view component, std::string_view stream) {
  return subscribe(component, stream, Grouping::None);
}

BoltDeclarer& BoltDeclarer::allGrouping(std::string_view component, std::string_view stream) {
  return subscribe(component, stream, Grouping::All);
}

BoltDeclarer& BoltDeclarer::globalGrouping(std::string_view component, std::string_view stream) {
  return subscribe(component, stream, Grouping::Global);
}

BoltDeclarer& BoltDeclarer::directGrouping(std::string_view component, std::string_view stream) {
  return subscribe(component, stream, Grouping::Direct);
}

BoltDeclarer& BoltDeclarer::fieldsGrouping(std::string_view component, Fields fields) {
  return fieldsGrouping(component, kDefaultStream, std::move(fields));
}

BoltDeclarer& BoltDeclarer::fieldsGrouping(std::string_view component, std::string_view stream, Fields fields) {
  return subscribe(component, stream, Grouping::Fields, std::move(fields));
}

BoltDeclarer& BoltDeclarer::partialKeyGrouping(std::string_view component, Fields fields) {
  return partialKeyGrouping(component, kDefaultStream, std::move(fields));
}

BoltDeclarer& BoltDeclarer::partialKeyGrouping(std::string_view component, std::string_view stream, Fields fields) {
  return subscribe(component, stream, Grouping::PartialKey, std::move(fields));
}

}  // namespace bora
