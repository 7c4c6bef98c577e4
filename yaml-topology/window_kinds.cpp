// Windows, and the aggregates and joins that use them.
#include <bora/joins.hpp>
#include <bora/window_aggregate.hpp>

#include "operators/window_shapes.hpp"
#include "topology-api/quantity.hpp"
#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

struct Shape {
  std::string_view name;
  Names parameters;
  Windows (*make)(const Call&);
};

std::chrono::nanoseconds offsetOf(const Call& call) {
  return call.read("offset", &Setting::signedDuration).value_or(std::chrono::nanoseconds{0});
}

std::vector<Shape> shapes() {
  return {
      {"Tumbling",
       {"size", "offset"},
       [](const Call& call) -> Windows { return Tumbling{call["size"].positiveDuration(), offsetOf(call)}; }},
      {"Sliding",
       {"size", "slide", "offset"},
       [](const Call& call) -> Windows {
         return Sliding{call["size"].positiveDuration(), call["slide"].positiveDuration(), offsetOf(call)};
       }},
      {"Session", {"gap"}, [](const Call& call) -> Windows { return Session{call["gap"].positiveDuration()}; }},
      {"CalendarDays", {"zone"}, [](const Call& call) -> Windows { return CalendarDays{call["zone"].text()}; }},
      {"GlobalWindow", {}, [](const Call& /*call*/) -> Windows { return GlobalWindow{}; }},
      {"TumblingCount", {"size"}, [](const Call& call) -> Windows { return TumblingCount{call["size"].integer()}; }},
      {"SlidingCount", {"size", "slide"}, [](const Call& call) -> Windows {
         return SlidingCount{call["size"].integer(), call["slide"].integer()};
       }}};
}

Trigger readTrigger(const Setting& given) {
  return construct<Trigger>(
      given.arguments(), {}, byDefault,
      {{"earlyPeriod", assign<&Trigger::earlyPeriod, &Setting::positiveDuration>},
       {"earlyCount", [](Trigger& trigger, const Setting& value) { trigger.earlyCount = value.integer(); }},
       {"latePeriod", assign<&Trigger::latePeriod, &Setting::positiveDuration>},
       {"lateCount", [](Trigger& trigger, const Setting& value) { trigger.lateCount = value.integer(); }}});
}

Refinement readRefinement(const Setting& value) {
  return value.choice<Refinement>({"Discarding", "Accumulating", "Retracting"});
}

void addAggregates(WindowAggregate& target, const Setting& value) {
  static const std::map<std::string, WindowAggregate& (WindowAggregate::*)(std::string)> kOfField{
      {"sum", &WindowAggregate::sum},
      {"mean", &WindowAggregate::mean},
      {"min", &WindowAggregate::min},
      {"max", &WindowAggregate::max},
      {"variance", &WindowAggregate::variance}};
  Names names{"count", "top"};
  for (const auto& [name, method] : kOfField) names.push_back(name);
  std::ranges::copy(sketchAggregateNames(), std::back_inserter(names));

  for (const Setting& item : value.items()) {
    const Call call = item.oneOf(names);
    if (call.name() == "count") {
      const auto field = call.taking({"field"}).read("field", &Setting::text);
      field ? target.count(*field) : target.count();
    } else if (call.name() == "top") {
      const Call top = call.taking({"k", "field", "carried"});
      target.top(top["k"].integer(), top["field"].text(), top.read("carried", &Setting::texts).value_or(Fields{}));
    } else if (const auto method = kOfField.find(call.name()); method != kOfField.end()) {
      (target.*method->second)(call.taking({"field"})["field"].text());
    } else {
      placingErrors(call.reading(), call.at(), [&] { addSketchAggregate(target, call); });
    }
  }
}

template <class Windowed>
Windowed byWindow(const Call& call) {
  return Windowed{readWindows(call["window"])};
}

WindowAggregate windowAggregate(const Call& given) {
  return construct<WindowAggregate>(given, {"window"}, byWindow,
                                    {{"groupBy", with<&WindowAggregate::groupBy, &Setting::texts>},
                                     {"aggregates", addAggregates},
                                     {"byProcessingTime", ifTrue<&WindowAggregate::byProcessingTime>},
                                     {"allowLateness", with<&WindowAggregate::allowLateness, &Setting::duration>},
                                     {"trigger", with<&WindowAggregate::trigger, readTrigger>},
                                     {"refine", with<&WindowAggregate::refine, readRefinement>}});
}

detail::JoinQuery::Input readSide(const Setting& value) {
  const Call side = value.arguments().taking({"component", "stream", "keys"});
  detail::JoinQuery::Input input;
  input.component = side["component"].text();
  input.stream = side.read("stream", &Setting::text).value_or(std::string{kDefaultStream});
  input.keys = side["keys"].texts();
  return input;
}

template <class Join>
std::vector<Method<Join>> joinMethods() {
  return {{"left",
           [](Join& join, const Setting& value) {
             const auto [component, stream, keys] = readSide(value);
             join.left(component, stream, keys);
           }},
          {"right",
           [](Join& join, const Setting& value) {
             const auto [component, stream, keys] = readSide(value);
             join.right(component, stream, keys);
           }},
          {"kind", [](Join& join, const Setting& value) {
             join.kind(value.choice<JoinKind>({"Inner", "Left", "Right", "Full"}));
           }}};
}

WindowJoin windowJoin(const Call& given) {
  return construct<WindowJoin>(given, {"window"}, byWindow, joinMethods<WindowJoin>());
}

IntervalJoin intervalJoin(const Call& given) {
  return construct<IntervalJoin>(
      given, {"lower", "upper"},
      [](const Call& call) { return IntervalJoin{call["lower"].signedDuration(), call["upper"].signedDuration()}; },
      joinMethods<IntervalJoin>());
}

}  // namespace

Windows readWindows(const Setting& value) {
  if (internal::Quantity::of(value.node().text)) value.reject("a shape with its size, such as {Tumbling: 1min}");
  const std::vector<Shape> all = shapes();
  Names names;
  names.reserve(all.size());
  for (const Shape& shape : all) names.emplace_back(shape.name);
  const Call call = value.oneOf(names);
  const Shape& shape = *std::ranges::find(all, call.name(), &Shape::name);
  return placingErrors(call.reading(), call.at(), [&] {
    Windows windows = shape.make(call.taking(shape.parameters));
    internal::checkWindows(windows);
    return windows;
  });
}

std::vector<Kind> windowKinds() {
  return {kind<windowAggregate>("WindowAggregate"), kind<windowJoin>("WindowJoin"), kind<intervalJoin>("IntervalJoin")};
}

}  // namespace bora::yaml
