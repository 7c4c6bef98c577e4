#include "operators/aggregate/pane_writer.hpp"

#include <fmt/format.h>

#include "operators/aggregate/query.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

void split(std::string_view encoded, std::vector<Encoded>& values) {
  for (Decoder in{encoded}; !in.atEnd();) values.push_back({in.readEncoded()});
}

}  // namespace

WindowMeasure measureOf(const detail::WindowQuery& query) {
  if (isByCount(query.windows)) return WindowMeasure::Count;
  if (std::holds_alternative<GlobalWindow>(query.windows)) return WindowMeasure::None;
  return query.byProcessingTime ? WindowMeasure::ProcessingTime : WindowMeasure::EventTime;
}

PaneWriter::PaneWriter(const detail::WindowQuery& query, const WindowHost& host, Aggregates& aggregates,
                       TaskContext& context, std::vector<std::size_t> placesInKey)
    : host_(host),
      aggregates_(aggregates),
      context_(context),
      measure_(measureOf(query)),
      showsPanes_(showsPanes(query)),
      weighsRows_(host.weighsRows && context.isBelowSampler()),
      placesInKey_(std::move(placesInKey)),
      watermark_(Time::min()) {
  noteWatermark(context.watermark());
}

void PaneWriter::noteWatermark(Time watermark) {
  if (watermark != Time::max()) watermark_ = watermark;
}

void PaneWriter::write(const GroupWindows& group, const Window& window, Timing timing, const Partial& partial,
                       std::vector<EmittedPane>* emitted) {
  keyValues_.clear();
  split(key_->encoded(), keyValues_);
  groupValues_.clear();
  for (const std::size_t place : placesInKey_) groupValues_.push_back(keyValues_[place]);
  if (host_.onPane) host_.onPane({key_, groupValues_, window});
  Encoder results;
  try {
    aggregates_.writeResults(partial, results);
  } catch (const InputError&) {
    throw;  // which fails the topology, on a cluster too
  } catch (...) {
    return escalate(window, currentExceptionText());
  }
  if (out_ == nullptr) return;

  const bool endsInTime = measure_ == WindowMeasure::EventTime || measure_ == WindowMeasure::ProcessingTime;
  Time time = endsInTime ? window.end - Time::duration{1} : group.latest;
  if (measure_ != WindowMeasure::EventTime) time = std::max(time, watermark_);
  Collector out = endsInTime || time != Time::min() ? out_->at(time) : *out_;
  if (weighsRows_) out = out.weight(1);  // and not that of the tuple that happened to trigger it

  if (emitted != nullptr) {
    std::ranges::sort(*emitted, {}, &EmittedPane::window);
    for (const EmittedPane& pane : *emitted) emit(out, pane.window, pane.timing, pane.results, true);
    emitted->resize(1);
    emitted->front() = {window, timing, std::string{results.bytes()}};
  }
  emit(out, window, timing, results.bytes(), false);
}

void PaneWriter::writeBounds(const Window& window, Encoder& out) const {
  for (const Time bound : {window.start, window.end}) {
    if (measure_ == WindowMeasure::None) {
      out.writeNull();
    } else if (measure_ == WindowMeasure::Count) {
      out.writeInt(std::max<std::int64_t>(nanosOf(bound), 0));
    } else {
      out.writeTime(bound);
    }
  }
}

void PaneWriter::emit(const Collector& out, const Window& window, Timing timing, std::string_view results,
                      bool retract) {
  static constexpr std::array<std::string_view, 3> kTimings{"early", "on-time", "late"};
  Encoder rest;
  if (host_.showsBounds) writeBounds(window, rest);
  rest.writeEncoded(results);
  if (showsPanes_) {
    rest.writeString(kTimings.at(static_cast<std::size_t>(timing)));
    rest.writeBool(retract);
  }
  row_ = groupValues_;
  split(rest.bytes(), row_);
  out.emitValues(row_);
}

void PaneWriter::escalate(const Window& window, std::string_view cause) {
  Encoder bounds;
  writeBounds(window, bounds);
  const Values shown = Key::fromEncoded(bounds.bytes()).values();
  std::string what = measure_ == WindowMeasure::None
                         ? "the global window"
                         : fmt::format("the window [{}, {})", shown[0].toJson(), shown[1].toJson());
  std::vector<std::string> group;
  group.reserve(groupValues_.size());
  for (const Encoded value : groupValues_) group.push_back(Value{value}.toJson());
  if (!group.empty()) what += printable(abbreviated(fmt::format(" of the group ({})", fmt::join(group, ", "))));
  context_.escalate(fmt::format("{} has no result: {}", what, cause));
}

}  // namespace bora::internal
