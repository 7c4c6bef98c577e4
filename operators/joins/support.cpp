#include "operators/joins/support.hpp"

#include <fmt/format.h>

#include <bora/state.hpp>

#include "operators/window_shapes.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {

std::string originOf(std::string_view component, std::string_view stream) {
  if (stream == kDefaultStream) return internal::quoted(component);
  return fmt::format("stream {} of {}", internal::quoted(stream), internal::quoted(component));
}

std::string listOf(const Fields& fields) {
  return printable(fmt::format("({})", fmt::join(fields, ", ")));
}

bool keepSettings(TaskContext& context, const std::string& settings) {
  std::string& saved = *context.state().broadcast<std::string>("bora.settings");
  if (!saved.empty() && saved != settings) {
    throw StateError{fmt::format("the state of {} was saved for {}, and does not fit {}",
                                 internal::quoted(context.componentId()), printable(saved), printable(settings))};
  }
  return !std::exchange(saved, settings).empty();
}

Time eventTimeOf(const Tuple& tuple, std::chrono::nanoseconds margin) {
  if (!tuple.hasEventTime()) {
    throw TopologyError{
        fmt::format("a tuple from {} has no event time; emit it with at(time), or have its spout "
                    "useIngestionTime()",
                    originOf(tuple.sourceComponent(), tuple.sourceStream()))};
  }
  const Time time = tuple.eventTime();
  if (time <= Time::min() + margin || time >= Time::max() - margin) {
    throw ValueError{fmt::format("the event time {} is too close to the first or last time that Bora can hold",
                                 Value{time}.toJson())};
  }
  return time;
}

void divertLate(TaskContext& context, const Tuple& tuple, std::string_view stream, Collector& out) {
  context.reportLate(tuple);
  out.anchored(tuple).stream(stream).emitValues(tuple);
}

Window firstWindowEndingAfter(const Sliding& shape, Time time) {
  const WideInt earliestStart = WideInt{time.time_since_epoch().count()} - shape.size.count() + 1;
  const std::int64_t slide = shape.slide.count();
  const WideInt start = floorDivide(earliestStart - shape.offset.count() + slide - 1, slide) * slide;
  return {clampedTime(start + shape.offset.count()), clampedTime(start + shape.offset.count() + shape.size.count())};
}

void expectList(Decoder& in, std::size_t size) {
  if (in.readListSize() != size) in.reject("holds a list of the wrong length");
}

}  // namespace bora::internal
