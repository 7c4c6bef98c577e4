// What the templates of steps share.
#include <fmt/format.h>

#include <bora/streams/combiner.hpp>
#include <bora/streams/process.hpp>

#include "streams/stages/plumbing.hpp"
#include "topology-api/text.hpp"

namespace bora::detail {
namespace {

constexpr std::string_view kEventTimers = "event timers";
constexpr std::string_view kProcessingTimers = "processing timers";

}  // namespace

void EntryStep::check(const Fields& input) const {
  for (const std::string& name : selection_.names) {
    if (std::ranges::count(input, name) > 0) continue;
    throw TopologyError{fmt::format("the stream's elements need a field {}, which its tuples do not have{}",
                                    internal::quoted(name), internal::suggestion(name, input))};
  }
  if (selection_.names.empty() && selection_.count && *selection_.count != input.size()) {
    throw TopologyError{fmt::format("the stream's elements take {} of the fields ({}); name which", *selection_.count,
                                    internal::printable(fmt::format("{}", fmt::join(input, ", "))))};
  }
}

std::string_view EntryStep::select(const Tuple& tuple) {
  if (positions_.empty()) {
    for (const std::string& name : selection_.names) positions_.push_back(tuple.positionOf(name));
    isInOrder_ = selection_.names.empty() || selection_.names == tuple.fields();
    if (isInOrder_) return TupleAccess::payload(tuple);
    values_.resize(std::ranges::max(positions_) + 1);
  }
  Decoder in{TupleAccess::payload(tuple)};
  for (std::string_view& value : values_) value = in.readEncoded();
  if (positions_.size() == 1) return values_.back();
  selected_.clear();
  for (const std::size_t position : positions_) selected_ += values_[position];
  return selected_;
}

void EntryStep::reject(const Tuple& tuple, std::size_t taken, const ValueError& error) const {
  const Fields& names = selection_.names.empty() ? tuple.fields() : selection_.names;
  if (taken == 0 || taken > names.size()) throw error;
  throw ValueError{fmt::format("field {} of {} does not fit the stream's elements: {}",
                               internal::quoted(names[taken - 1]), internal::quoted(tuple.sourceComponent()),
                               error.what())};
}

void ExitStep::open(std::string stream, std::size_t width, bool isOffClock) {
  stream_ = std::move(stream);
  width_ = width;
  isOffClock_ = isOffClock;
}

void ExitStep::emit(std::string_view values, Time time, const Flow& flow) {
  Output& output = internal::outputOf(*flow.out);
  if (!streamIndex_) streamIndex_ = output.findStream(stream_);
  EmitOptions options;
  options.stream = *streamIndex_;
  if (time != kNoTime) {
    options.overrides.flags |= Heritage::kTimed;
    options.overrides.time = time;
  }
  if (flow.unit) {
    options.overrides.flags |= Heritage::kHasUnit;
    options.overrides.unit = *flow.unit;
  }
  output.emit(options, values, width_);
}

void ExitStep::rejectTime() {
  throw TopologyError{
      "elements leave this component both with their own event times and with those from eventTime(), but it has only "
      "one watermark; call shuffle() before eventTime()"};
}

bool CombinerBase::enterSlice(const Flow& flow) {
  checkClock(flow);
  if (!slices_) return false;
  const bool isTimed = flow.time != kNoTime;
  const Window slice = isTimed ? slices_->spanOf(flow.time) : Window{kNoTime, kNoTime + Time::duration{1}};
  // What may be late goes alone, so that the window counts elements.
  if (isTimed && slice.end <= flow.clock->reached()) return false;
  slice_ = slice;
  return true;
}

void checkUnsampled(const OutputDeclarer& out) {
  if (!out.isBelowSampler()) return;
  throw TopologyError{
      "it is an exact aggregate below a sampler, so its results would describe the sample and not the stream; call "
      "estimate() for the stream, or ignoreWeights() for the sample"};
}

void ProcessTimers::open(TaskContext& context, bool hasCallback) {
  context_ = &context;
  if (!hasCallback) return;
  byEventTime_ = context.state().timers(kEventTimers, TimeDomain::Event);
  byProcessingTime_ = context.state().timers(kProcessingTimers, TimeDomain::Processing);
}

const Timers& ProcessTimers::in(TimeDomain domain) const {
  if (!byEventTime_) throw TopologyError{"process uses a timer, but was given no function to call when one is due"};
  return domain == TimeDomain::Event ? *byEventTime_ : *byProcessingTime_;
}

TimeDomain ProcessTimers::domainOf(const Timer& timer) {
  return timer.name == kEventTimers ? TimeDomain::Event : TimeDomain::Processing;
}

}  // namespace bora::detail
