#include "operators/aggregate/pane_writer.hpp"

#include <ranges>

#include <fmt/format.h>

#include "operators/aggregate/query.hpp"
#include "topology-api/emit_encoded.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

bool isWholeKey(const std::vector<std::size_t>& places, const Fields& groupedBy) {
  return groupedBy.size() <= places.size() &&
         std::ranges::equal(places, std::views::iota(std::size_t{0}, places.size()));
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
      isKeyTheGroup_(isWholeKey(placesInKey_, context.state().keyFields())),
      watermark_(Time::min()),
      fieldCount_(placesInKey_.size() + (host.showsBounds ? 2 : 0) + aggregates.resultCount() + (showsPanes_ ? 2 : 0)) {
  noteWatermark(context.watermark());
}

void PaneWriter::noteWatermark(Time watermark) {
  if (watermark != Time::max()) watermark_ = watermark;
}

void PaneWriter::write(const GroupWindows& group, const Window& window, Timing timing, const Partial& partial,
                       std::vector<EmittedPane>* emitted) {
  if (host_.onPane) host_.onPane({key_, groupValues(), window});
  Encoder row;
  beginRow(window, row);
  const std::size_t resultsStart = row.bytes().size();
  try {
    aggregates_.writeResults(partial, row);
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
    for (const EmittedPane& pane : *emitted) {
      Encoder retraction;
      beginRow(pane.window, retraction);
      retraction.writeEncoded(pane.results);
      emit(out, retraction, pane.timing, true);
    }
    emitted->resize(1);
    emitted->front() = {window, timing, std::string{row.bytes().substr(resultsStart)}};
  }
  emit(out, row, timing, false);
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

std::span<const Encoded> PaneWriter::groupValues() {
  keyValues_.clear();
  for (Decoder in{key_->encoded()}; !in.atEnd();) keyValues_.push_back({in.readEncoded()});
  groupValues_.clear();
  for (const std::size_t place : placesInKey_) {
    if (place >= keyValues_.size()) rejectSavedState("a group's key lacks a value");
    groupValues_.push_back(keyValues_[place]);
  }
  return groupValues_;
}

void PaneWriter::beginRow(const Window& window, Encoder& row) {
  if (isKeyTheGroup_) {
    row.writeEncoded(key_->encoded());
  } else {
    for (const Encoded value : groupValues()) row.writeEncoded(value.bytes);
  }
  if (host_.showsBounds && bounded_ != window) {
    Encoder bounds;
    writeBounds(window, bounds);
    bounds_ = bounds.bytes();
    bounded_ = window;
  }
  row.writeEncoded(bounds_);
}

void PaneWriter::emit(const Collector& out, Encoder& row, Timing timing, bool retract) {
  static constexpr std::array<std::string_view, 3> kTimings{"early", "on-time", "late"};
  if (showsPanes_) {
    row.writeString(kTimings.at(static_cast<std::size_t>(timing)));
    row.writeBool(retract);
  }
  emitEncoded(out, row.bytes(), fieldCount_);
}

void PaneWriter::escalate(const Window& window, std::string_view cause) {
  Encoder bounds;
  writeBounds(window, bounds);
  const Values shown = Key::fromEncoded(bounds.bytes()).values();
  std::string what = measure_ == WindowMeasure::None
                         ? "the global window"
                         : fmt::format("the window [{}, {})", shown[0].toJson(), shown[1].toJson());
  std::vector<std::string> group;
  group.reserve(placesInKey_.size());
  for (const Encoded value : groupValues()) group.push_back(Value{value}.toJson());
  if (!group.empty()) what += printable(abbreviated(fmt::format(" of the group ({})", fmt::join(group, ", "))));
  context_.escalate(fmt::format("{} has no result: {}", what, cause));
}

}  // namespace bora::internal
