#include "sampling-bolts/manager/prior.hpp"

#include <algorithm>
#include <cmath>

#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

/// What a field, or one of its keys, must have had for the sketches to be believed.
constexpr double kLeastTuples = 1'000;

const FieldSummary* summaryOf(std::span<const FieldSummary> fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &FieldSummary::field);
  return found != fields.end() && static_cast<double>(found->tuples) >= kLeastTuples ? &*found : nullptr;
}

/// The mean square over the squared mean, if values lie evenly between the quantiles. That overrates the tails.
double relativeSquare(const std::vector<FieldSummary::Quantile>& quantiles) {
  double mean = 0;
  double meanSquare = 0;
  for (std::size_t upper = 1; upper < quantiles.size(); ++upper) {
    const double share = quantiles[upper].rank - quantiles[upper - 1].rank;
    const double low = quantiles[upper - 1].value.estimate;
    const double high = quantiles[upper].value.estimate;
    mean += share * (low + high) / 2;
    meanSquare += share * (low * low + low * high + high * high) / 3;
  }
  return meanSquare / (mean * mean);
}

}  // namespace

std::optional<Prior> priorFrom(std::span<const FieldSummary> fields, const Fields& groupBy, Design::Value value,
                               std::string_view valueField) {
  Prior prior{.spread = 1};
  if (value != Design::Value::Unseen) {
    const FieldSummary* const values = summaryOf(fields, valueField);
    if (values == nullptr) return std::nullopt;
    prior.spread = relativeSquare(values->quantiles) - (value == Design::Value::Mean ? 1 : 0);
    if (!std::isfinite(prior.spread)) return std::nullopt;
  }
  if (groupBy.empty()) return prior;

  double groups = 1;
  const FieldSummary* keys = nullptr;
  for (const std::string& field : groupBy) {
    keys = summaryOf(fields, field);
    if (keys == nullptr) return std::nullopt;
    groups *= keys->distinct.high;
  }
  if (groups * kLeastTuples <= static_cast<double>(keys->tuples)) return prior;
  if (groupBy.size() > 1) return std::nullopt;
  prior.groups.emplace();
  for (const FieldSummary::HotKey& hot : keys->hotKeys) {
    if (hot.count.low >= kLeastTuples) prior.groups->push_back(hashOfKey(hot.key.encoded().bytes));
  }
  return prior;
}

}  // namespace bora::internal
