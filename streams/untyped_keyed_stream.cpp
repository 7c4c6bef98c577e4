// Adds the bolts that take a stream by key. Their input has the field `key`, and then what the operator needs.
#include <fmt/core.h>

#include <bora/streams/grouped_stream.hpp>

#include "operators/aggregate/query.hpp"
#include "operators/window_shapes.hpp"
#include "streams/graph.hpp"

namespace bora::detail {
namespace {

using internal::StepHost;

const std::string kKey = "key";
const std::string kElement = "element";

StepHost& addByKey(const UntypedStream& stream, std::string_view kind, StepHost host) {
  return stream.graph().addBolt(stream.graph().freeId(kind), std::move(host), {Grouping::Fields, {kKey}});
}

std::string keysOf(const UntypedKeyedStream& keyed) {
  return "keys of the type " + keyed.keyType;
}

/// The exits to a window, with the element as their last field if that may be wanted back.
std::vector<StepHost::Input> addWindowExits(const UntypedKeyedStream& keyed, const ExitStep& exit, Fields fields) {
  if (keyed.late) fields.push_back(kElement);
  return keyed.stream.graph().addExits(keyed.stream, exit, fields);
}

void handleLate(const UntypedKeyedStream& keyed, StepHost& host, std::string_view stream) {
  if (!keyed.late) return;
  StepHost& reader = keyed.stream.graph().addReader({{&host, std::string{stream}}}, *keyed.late->entry, false);
  keyed.late->handle(keyed.stream.startingAt(reader, keyed.stream.fields()));
}

void checkPlainWindow(const UntypedKeyedStream& keyed, std::string_view user) {
  if (keyed.query && (keyed.query->byProcessingTime || internal::showsPanes(*keyed.query))) {
    throw TopologyError{
        fmt::format("{} takes no byProcessingTime(), allowLateness(), trigger() or refine() on its window", user)};
  }
}

StepHost::Input addJoinSide(const UntypedStream& stream, const ExitStep& exit) {
  std::vector<StepHost::Input> inputs = stream.graph().addExits(stream, exit, {kKey, kElement});
  return inputs.size() == 1 ? inputs.front() : stream.graph().addFunnel(std::move(inputs), kDefaultStream);
}

/// A join knows its inputs by their ids, which may still change.
template <class Join>
auto makerOf(Join join, JoinKind kind) {
  return [join = std::move(join), kind](const StepHost& host) {
    Join named = join;
    named.kind(kind)
        .left(host.inputs[0].component(), host.inputs[0].stream, {kKey})
        .right(host.inputs[1].component(), host.inputs[1].stream, {kKey});
    return fuseIntoBolt(std::move(named), stageOf(host.plan));
  };
}

}  // namespace

Fields withoutUnusedTiming(Fields paneFields, const WindowQuery& query) {
  if (!internal::showsPanes(query)) paneFields.resize(paneFields.size() - 2);
  return paneFields;
}

std::optional<Slices> UntypedKeyedStream::slices() const {
  if (late) return std::nullopt;
  if (!query) return Slices::of(GlobalWindow{});
  internal::checkWindows(query->windows);
  // These triggers count tuples. Without any, each late one gives a pane.
  const Trigger trigger = query->trigger.value_or(Trigger{});
  const bool allowsLateness = query->lateness && query->lateness->count() > 0;
  if (trigger.earlyCount || trigger.lateCount || (allowsLateness && !trigger.latePeriod)) return std::nullopt;
  std::optional<Slices> slices = Slices::of(query->windows);
  return slices && query->byProcessingTime ? Slices::of(GlobalWindow{}) : slices;
}

WindowAggregate UntypedKeyedStream::windowAggregate() const {
  WindowAggregate window{query ? query->windows : GlobalWindow{}};
  window.groupBy({kKey});
  if (!query) return window;
  if (query->byProcessingTime) window.byProcessingTime();
  if (query->lateness) window.allowLateness(*query->lateness);
  if (query->trigger) window.trigger(*query->trigger);
  if (query->refinement) window.refine(*query->refinement);
  return window;
}

UntypedStream UntypedKeyedStream::aggregated(std::string_view kind, const WindowAggregate& window, const ExitStep& exit,
                                             const Reading& output) const {
  const auto make = [bolt = toFactory<Bolt>(window)](const StepHost& host) {
    return fuseIntoBolt(bolt, stageOf(host.plan));
  };
  StepHost& host =
      addByKey(stream, kind,
               {make, addWindowExits(*this, exit, {kKey, "partial"}), internal::planFrom(output.entry, keysOf(*this))});
  handleLate(*this, host, kLateStream);
  return stream.startingAt(host, output.fields);
}

UntypedStream UntypedKeyedStream::estimated(Estimator estimator, const ExitStep& exit, const Reading& output) const {
  checkPlainWindow(*this, "an estimate");
  if (late && !query) throw TopologyError{"onLate() needs a window or a join to follow it"};
  estimator.groupBy({kKey});
  if (query) estimator.window(query->windows);
  Fields fields{kKey};
  if (const std::string& field = estimator.query().aggregates.front().field; !field.empty()) fields.push_back(field);
  // No step is fused into it, since the planner of goals has to recognise it.
  StepHost& host = addByKey(
      stream, "estimate",
      internal::closedHost(toFactory<Component>(std::move(estimator)), addWindowExits(*this, exit, std::move(fields))));
  handleLate(*this, host, kLateStream);
  return stream.resultsOf(host, output);
}

UntypedStream UntypedKeyedStream::processed(const ExitStep& exit, const Reading& process) const {
  if (late) throw TopologyError{"process takes late elements too, and no onLate(); compare time() with watermark()"};
  const auto make = [](const StepHost& host) { return processBoltOf(host.plan); };
  StepHost& host = addByKey(stream, "process",
                            {make, stream.graph().addExits(stream, exit, {kKey, kElement}),
                             internal::planFrom(process.entry, keysOf(*this))});
  host.draft->config.set("sampling.barrier", true);  // its state would be another on a sample
  return stream.startingAt(host, process.fields);
}

UntypedStream UntypedKeyedStream::joined(const UntypedKeyedStream& right, const Join& join,
                                         const Reading& output) const {
  stream.checkSameBuilder(right.stream);
  checkPlainWindow(*this, "a join");
  StepHost draft{.make = {},
                 .inputs = {addJoinSide(stream, join.leftExit), addJoinSide(right.stream, join.rightExit)},
                 .plan = internal::planFrom(output.entry, keysOf(*this) + " and pairs of " + join.elementTypes)};
  if (join.interval) {
    draft.make = makerOf(IntervalJoin{join.interval->first, join.interval->second}, join.kind);
  } else {
    draft.make = makerOf(WindowJoin{query->windows}, join.kind);
  }
  StepHost& host = addByKey(stream, "join", std::move(draft));
  handleLate(*this, host, kLateLeftStream);
  handleLate(right, host, kLateRightStream);
  return stream.startingAt(host, output.fields);
}

}  // namespace bora::detail
