#include <fmt/format.h>

#include <bora/bernoulli_sampler.hpp>
#include <bora/print_bolt.hpp>

#include "streams/counting_spout.hpp"
#include "streams/graph.hpp"
#include "topology-api/text.hpp"
#include "topology-api/topology.hpp"

namespace bora::detail {
namespace {

using internal::StepHost;
using internal::Subscribing;

/// Tuples for a bolt that looks at none of their fields or passes them all on, and the step that reads them.
struct Handover {
  std::vector<StepHost::Input> inputs;
  const Step& entry;
};

/// Where no step has run yet, the tuples can go as they are. That leaves a spout alone, for a sampler to be pushed in.
Handover handOver(const UntypedStream& stream, const Crossing& crossing) {
  if (const Tap& tap = stream.taps().front(); stream.taps().size() == 1 && tap.step == 0) {
    const Step& entry = *tap.host->plan.nodes.front().prototype;
    if (tap.host->draft == nullptr) return {tap.host->inputs, entry};
    if (tap.host->plan.keepsInput) return {{{tap.host, std::string{kDefaultStream}}}, entry};
  }
  return {stream.graph().addExits(stream, crossing.exit, stream.fields()), crossing.entry};
}

Subscribing groupedBy(const Fields& keys, const Fields& fields) {
  for (const std::string& key : keys) {
    if (std::ranges::count(fields, key) > 0) continue;
    throw TopologyError{fmt::format("the stream has no field {} to group by{}", internal::quoted(key),
                                    internal::suggestion(key, fields))};
  }
  return {keys.empty() ? Grouping::Shuffle : Grouping::Fields, keys};
}

StepHost& addNamedBolt(const UntypedStream& stream, std::string_view id, Factory<Component> bolt, const ExitStep& exit,
                       const Fields& groupBy, std::optional<int> executors) {
  const Subscribing subscribing = groupedBy(groupBy, stream.fields());
  StepHost host = internal::closedHost(std::move(bolt), stream.graph().addExits(stream, exit, stream.fields()));
  host.isNamed = true;
  return stream.graph().addBolt(id, std::move(host), subscribing, executors);
}

StepHost spoutHost(Factory<Spout> spout, const Step& entry, bool keepsInput) {
  const auto make = [spout = std::move(spout)](const StepHost& host) {
    return host.plan.nodes.size() == 1 ? spout : fuseIntoSpout(spout, stageOf(host.plan));
  };
  StepHost host{.make = make, .plan = internal::planFrom(entry), .isNamed = true};
  host.plan.keepsInput = keepsInput;
  return host;
}

}  // namespace

Fields chooseFields(Fields own, Fields given) {
  if (given.empty()) return own;
  if (given.size() == own.size()) return given;
  throw TopologyError{fmt::format("the stream's elements have {} field{} ({}), but {} named", own.size(),
                                  own.size() == 1 ? "" : "s",
                                  internal::printable(fmt::format("{}", fmt::join(own, ", "))),
                                  given.size() == 1 ? "1 was" : fmt::format("{} were", given.size()))};
}

UntypedSources::UntypedSources(TopologyBuilder& builder) : graph_(std::make_shared<internal::StreamGraph>(builder)) {}

UntypedStream UntypedSources::spout(std::string_view id, Factory<Spout> spout, int executors,
                                    const Reading& reading) const {
  StepHost& host = graph_->addSpout(id, spoutHost(std::move(spout), reading.entry, true), executors);
  return {graph_, {{&host, 0}}, reading.fields};
}

UntypedStream UntypedSources::indexes(std::string_view id, std::uint64_t count, int executors,
                                      const Reading& reading) const {
  Factory<Spout> spout = toFactory<Spout>(internal::CountingSpout{count});
  StepHost& host = graph_->addSpout(id, spoutHost(std::move(spout), reading.entry, false), executors);
  return {graph_, {{&host, 0}}, reading.fields};
}

UntypedStream UntypedSources::existing(std::string_view component, std::string_view stream,
                                       const Reading& reading) const {
  StepHost& reader = graph_->addReader({{nullptr, std::string{stream}, std::string{component}}}, reading.entry, false);
  return {graph_, {{&reader, 0}}, reading.fields};
}

UntypedStream::UntypedStream(std::shared_ptr<internal::StreamGraph> graph, std::vector<Tap> taps, Fields fields)
    : graph_(std::move(graph)), taps_(std::move(taps)), fields_(std::move(fields)) {}
UntypedStream::UntypedStream(const UntypedStream& other) = default;
UntypedStream& UntypedStream::operator=(const UntypedStream& other) = default;
UntypedStream::~UntypedStream() = default;

UntypedStream UntypedStream::startingAt(StepHost& host, Fields fields) const {
  return {graph_, {{&host, 0}}, std::move(fields)};
}

UntypedStream UntypedStream::resultsOf(StepHost& bolt, const Reading& reading) const {
  return startingAt(graph_->addReader({{&bolt, std::string{kDefaultStream}}}, reading.entry, true), reading.fields);
}

UntypedStream UntypedStream::appended(const internal::ChainNode& node, Fields fields) const {
  std::vector<Tap> taps;
  taps.reserve(taps_.size());
  for (const Tap& tap : taps_) taps.push_back(graph_->append(tap, node));
  return {graph_, std::move(taps), std::move(fields)};
}

UntypedStream UntypedStream::then(const Step& step, Fields fields) const {
  return appended({.prototype = step.clone()}, std::move(fields));
}

UntypedStream UntypedStream::timedBy(const Step& step, std::optional<std::chrono::milliseconds> delay) const {
  Config config;
  if (delay) config.set("topology.watermark.delay.ms", delay->count());
  for (const Tap& tap : taps_) {
    if (!tap.host->plan.setsTimes()) continue;
    throw TopologyError{
        fmt::format("{} has only one watermark, and so only one eventTime(); call shuffle() before this one",
                    internal::quoted(tap.host->draft->id))};
  }
  UntypedStream timed = appended({.prototype = step.clone(), .isTimed = true}, fields_);
  timed.configure(config);
  return timed;
}

std::vector<UntypedStream> UntypedStream::split(const Step& step, std::size_t ways) const {
  const UntypedStream fork = appended({.prototype = step.clone(), .splits = true}, fields_);
  std::vector<UntypedStream> streams;
  while (streams.size() < ways) streams.push_back(fork.appended({}, fields_));
  return streams;
}

void UntypedStream::checkSameBuilder(const UntypedStream& other) const {
  if (graph_ != other.graph_)
    throw TopologyError{"streams can be merged or joined only if one StreamBuilder made both"};
}

UntypedStream UntypedStream::merged(const UntypedStream& other) const {
  checkSameBuilder(other);
  UntypedStream both = *this;
  both.taps_.insert(both.taps_.end(), other.taps_.begin(), other.taps_.end());
  // Panes have further fields if they come from a window with a trigger.
  for (std::size_t i = fields_.size(); i < other.fields_.size(); ++i) addField(both.fields_, other.fields_[i]);
  return both;
}

UntypedStream UntypedStream::renamed(Fields fields) const {
  // The mark keeps `handOver` from passing on tuples with the old names.
  return appended({}, chooseFields(fields_, std::move(fields)));
}

void UntypedStream::endWith(const Step& step) const {
  // It must see every element, so no goal may put its sampler above it.
  then(step, {}).configure(Config{}.set("sampling.barrier", true));
}

StepHost& UntypedStream::componentOf(const Tap& tap) const {
  StepHost& host = *tap.host;
  if (host.standsForInput && tap.step == 0) return *host.inputs.front().host;
  graph_->require(host);
  return host;
}

void UntypedStream::setName(std::string_view id) const {
  StepHost& host = componentOf(taps_.front());
  if (!std::ranges::all_of(taps_, [&](const Tap& tap) { return &componentOf(tap) == &host; })) {
    throw TopologyError{
        fmt::format("the step to be named {} runs in each of the components that were merged; call "
                    "shuffle() to begin one of its own",
                    internal::quoted(id))};
  }
  graph_->rename(host, id);
}

void UntypedStream::setParallelism(int executors) const {
  for (const Tap& tap : taps_) {
    ComponentDraft& draft = *componentOf(tap).draft;
    if (executors < 1 || executors > internal::kMaxTasks) {
      throw TopologyError{fmt::format("{} needs from 1 to {} executors, not {}", internal::quoted(draft.id),
                                      internal::kMaxTasks, executors)};
    }
    draft.executors = executors;
  }
}

void UntypedStream::configure(const Config& config) const {
  for (const Tap& tap : taps_) componentOf(tap).draft->config.merge(config);
}

void UntypedStream::keepOrder() const {
  taps_.front().host->keepsOrder = true;
}

void UntypedStream::useIngestionTime() const {
  for (const Tap& tap : taps_) {
    ComponentDraft& draft = *componentOf(tap).draft;
    if (!draft.isSpout) {
      throw TopologyError{fmt::format("ingestionTime() is for a source, and {} is none", internal::quoted(draft.id))};
    }
    SpoutDeclarer{draft}.useIngestionTime();
  }
}

UntypedStream UntypedStream::shuffled(const Crossing& crossing) const {
  Handover handover = handOver(*this, crossing);
  StepHost& reader = graph_->addReader(std::move(handover.inputs), handover.entry, false);
  graph_->addToTopology(reader, "shuffle", Grouping::Shuffle);
  return startingAt(reader, fields_);
}

UntypedStream UntypedStream::sampled(Factory<Component> sampler, const Crossing& crossing) const {
  Handover handover = handOver(*this, crossing);
  StepHost& host = graph_->addBolt(graph_->freeId("sample"),
                                   internal::closedHost(std::move(sampler), std::move(handover.inputs)), {});
  return resultsOf(host, {handover.entry, fields_});
}

UntypedStream UntypedStream::sampled(double rate, const Crossing& crossing) const {
  return sampled(toFactory<Component>(BernoulliSampler{rate}), crossing);
}

UntypedStream UntypedStream::through(std::string_view id, Factory<Component> bolt, const ExitStep& exit,
                                     const Fields& groupBy, const Reading& output) const {
  return resultsOf(addNamedBolt(*this, id, std::move(bolt), exit, groupBy, std::nullopt), output);
}

BoltDeclarer UntypedStream::to(std::string_view id, Factory<Component> bolt, const ExitStep& exit, int executors,
                               const Fields& groupBy) const {
  return BoltDeclarer{*addNamedBolt(*this, id, std::move(bolt), exit, groupBy, executors).draft};
}

void UntypedStream::print(const ExitStep& exit) const {
  StepHost host = internal::closedHost(toFactory<Component>(PrintBolt{}), graph_->addExits(*this, exit, fields_));
  graph_->addBolt(graph_->freeId("print"), std::move(host), {Grouping::Global}, 1);
}

std::string UntypedStream::publish(std::string_view stream, const ExitStep& exit) const {
  internal::checkName("stream name", stream);
  if (taps_.size() > 1) return graph_->addFunnel(graph_->addExits(*this, exit, fields_), stream).component();
  const Tap tap =
      graph_->append(taps_.front(), {.prototype = exit.clone(), .stream = std::string{stream}, .fields = fields_});
  tap.host->isNamed = true;  // subscribers will know it by this id
  return tap.host->draft->id;
}

}  // namespace bora::detail
