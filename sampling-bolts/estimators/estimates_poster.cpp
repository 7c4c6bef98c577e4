#include "sampling-bolts/estimators/estimates_poster.hpp"

#include <algorithm>
#include <cmath>

#include "metrics/watching.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;

/// A little under a second, so that windows of one second each get a note.
constexpr std::chrono::milliseconds kPeriod = 800ms;
constexpr double kClockReadsPerPeriod = 16;
constexpr double kLongestStride = 1'024;
/// An aggregate's value, low, high and error.
constexpr std::size_t kFieldsPerAggregate = 4;

std::string shortened(std::string_view text) {
  return abbreviated(text, Estimates::kMaxTextBytes - 8);  // room for the sign that it was cut
}

std::string textOf(std::span<const Encoded> group) {
  std::string text;
  for (const Encoded& value : group) {
    if (&value != group.data()) text += ", ";
    if (value.type() == ValueType::String) {
      text += Decoder{value.bytes}.readString();
    } else {
      value.appendJson(text);
    }
  }
  return shortened(text);
}

}  // namespace

EstimatesPoster::EstimatesPoster(const detail::Query& query, bool endsInTime, TaskContext& context)
    : board_(context.board()), topic_(context.componentId()), endsInTime_(endsInTime) {
  for (const detail::Query::Aggregate& aggregate : query.aggregates) {
    if (note_.aggregates.size() < Estimates::kMaxAggregates) note_.aggregates.push_back(shortened(nameOf(aggregate)));
  }
}

void EstimatesPoster::sawRow(const PaneName& pane, const Values& results, double population, double error,
                             bool isReliable) {
  const Time end = endsInTime_ ? pane.window.end : Time{};
  std::optional<LastRows>& last = note_.lastRows;
  if (!last || (endsInTime_ ? end > last->windowEnd : !hasNewRows())) last = LastRows{.windowEnd = end};
  if (end == last->windowEnd) last->worstError = std::max(last->worstError, std::isnan(error) ? HUGE_VAL : error);

  Held* const held = placeFor(pane, population);
  if (held == nullptr) return;
  EstimateRow& row = held->row;
  if (row.windowEnd > end) return;  // a late correction to an older window
  if (endsInTime_) row.windowEnd = end;
  row.population = population;
  row.isReliable = isReliable;
  row.results.assign(note_.aggregates.size(), std::nullopt);
  for (std::size_t i = 0; i < row.results.size(); ++i) {
    const auto field = [&](std::size_t offset) -> const Value& { return results.at(i * kFieldsPerAggregate + offset); };
    if (!field(0).isNull())
      row.results[i] = {{field(0).as<double>()}, {field(1).as<double>()}, {field(2).as<double>()}};
  }
}

EstimatesPoster::Held* EstimatesPoster::placeFor(const PaneName& pane, double population) {
  key_.clear();
  for (const Encoded value : pane.group) key_ += value.bytes;
  auto place = std::ranges::find(largest_, key_, &Held::key);
  if (place != largest_.end()) return &*place;
  if (largest_.size() < Estimates::kMaxRows) {
    place = largest_.emplace(largest_.end());
  } else {
    place = std::ranges::min_element(largest_, {}, [](const Held& held) { return held.row.population; });
    if (population <= place->row.population) return nullptr;
  }
  *place = {key_, {.group = textOf(pane.group)}};
  return &*place;
}

void EstimatesPoster::forgetRows() {
  largest_.clear();
  note_.lastRows.reset();
}

bool EstimatesPoster::isWatched() const {
  return !board_.read(kWatchedTopic).empty();
}

bool EstimatesPoster::isDue() {
  // The first period has none before it to go by, and must not read the clock for each input either.
  const double inputs = std::max(kept_, note_.kept);
  untilClockRead_ = static_cast<std::int64_t>(std::clamp(inputs / kClockReadsPerPeriod, 1.0, kLongestStride));
  return std::chrono::steady_clock::now() >= dueAt_;
}

void EstimatesPoster::post() {
  dueAt_ = std::chrono::steady_clock::now() + kPeriod;
  if (kept_ > 0) {
    note_.kept = std::exchange(kept_, 0);
    note_.represented = std::exchange(represented_, 0);
  }
  if (hasNewRows()) {
    note_.rows.clear();
    for (Held& held : largest_) note_.rows.push_back(std::move(held.row));
    largest_.clear();
  }
  topic_.post(board_, note_);
}

}  // namespace bora::internal
