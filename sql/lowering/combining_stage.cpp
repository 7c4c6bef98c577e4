#include <bora/streams/slices.hpp>

#include "sql/lowering/grouping.hpp"
#include "topology-api/key_groups.hpp"

namespace bora::sql {
namespace {

constexpr Time kLastTime = Time::max() - Time::duration{1};
constexpr std::size_t kMostGroups = 16'384;
constexpr std::size_t kMostCells = 65'536;
constexpr std::size_t kMostKeyBytes = std::size_t{1} << 20U;
/// Combining is judged after this many rows, and has to have halved them...
constexpr std::int64_t kRowsOnTrial = 65'536;
/// ...or else this many pass as they are before it gets another try.
constexpr std::int64_t kRowsPassed = 32 * kRowsOnTrial;

/// The stage works out each time by itself.
Steps withoutStamps(Steps steps) {
  std::erase_if(steps.list, [](const auto& step) { return std::holds_alternative<Steps::Stamp>(step); });
  return steps;
}

class CombiningStage final : public detail::Stage {
 public:
  CombiningStage(const Steps& steps, GroupPlan plan)
      : runner_(withoutStamps(steps)), plan_(std::move(plan)), stamps_(steps.has<Steps::Stamp>()) {
    if (std::ranges::all_of(plan_.calls, &Accumulation::isCompact)) slices_ = detail::Slices::of(plan_.windows);
  }

  void declare(const Fields& /*input*/, OutputDeclarer& out) override {
    Fields fields = plan_.keyFields();
    fields.emplace_back("rows");
    std::ranges::move(plan_.callFields(), std::back_inserter(fields));
    out.declare(std::move(fields));
  }
  void prepare(TaskContext& /*context*/) override {
    if (gathers()) slots_.resize(2 * kMostGroups);
  }
  [[nodiscard]] bool setsTimes() const override { return stamps_; }
  [[nodiscard]] bool gathers() const override { return slices_.has_value(); }

  void push(const Tuple& in, BasicCollector& out) override {
    if (!runner_.run(in)) return;
    const Row row = runner_.row();
    Time time{};
    if (plan_.lead) {
      const Datum& value = row.back();
      if (value.isNull && plan_.needsTime) return;
      time = value.isNull ? kLastTime : internal::clampedSum(Time{Time::duration{value.integer}}, *plan_.lead);
    }
    Encoder key;
    for (std::size_t index = 0; index < plan_.keys.size(); ++index) encode(key, row[index], plan_.keys[index]);
    const Row arguments = row.subspan(plan_.keys.size(), plan_.calls.size());
    if (!slices_ || rowsToPass_ > 0) return pass(key, arguments, time, out);

    const std::size_t group = groupOf(key.bytes(), time);
    for (std::size_t call = 0; call < arguments.size(); ++call) {
      plan_.calls[call].add(cells_[(group * arguments.size()) + call], arguments[call]);
    }
    if (groups_.size() == kMostGroups || cells_.size() >= kMostCells || keys_.size() >= kMostKeyBytes) drain(out);
  }

  void drain(BasicCollector& out) override {
    auto cell = cells_.begin();
    for (const Group& group : groups_) {
      Encoder values;
      values.writeEncoded(keyOf(group));
      values.writeInt(group.rows);
      for (std::size_t call = 0; call < plan_.calls.size(); ++call) Codec<Cell>::encode(values, *cell++);
      emit(values, group.latest, out);
      slots_[group.slot] = 0;
      rowsIn_ += group.rows;
    }
    rowsOut_ += static_cast<std::int64_t>(groups_.size());
    groups_.clear();
    cells_.clear();
    keys_.clear();
    if (rowsIn_ < kRowsOnTrial) return;
    if (2 * rowsOut_ > rowsIn_) rowsToPass_ = kRowsPassed;
    rowsIn_ = rowsOut_ = 0;
  }

 private:
  struct Group {
    std::uint64_t hash = 0;
    std::int64_t slice = 0;
    Time latest;
    std::int64_t rows = 0;
    std::uint32_t keyStart = 0;
    std::uint32_t keySize = 0;
    std::uint32_t slot = 0;
  };

  [[nodiscard]] std::string_view keyOf(const Group& group) const { return {&keys_[group.keyStart], group.keySize}; }

  /// Counts a row in its group, and returns the group's index.
  std::size_t groupOf(std::string_view key, Time time) {
    constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
    if (time < span_.start || time >= span_.end) span_ = slices_->spanOf(time);
    const std::int64_t slice = span_.start.time_since_epoch().count();
    const std::uint64_t hash = internal::hashOfKey(key) + (static_cast<std::uint64_t>(slice) * kOddMultiplier);
    std::size_t slot = (hash >> 32U) % (2 * kMostGroups);
    for (; slots_[slot] != 0; slot = (slot + 1) % (2 * kMostGroups)) {
      Group& group = groups_[slots_[slot] - 1U];
      if (group.hash != hash || group.slice != slice || keyOf(group) != key) continue;
      ++group.rows;
      group.latest = std::max(group.latest, time);
      return slots_[slot] - 1U;
    }
    groups_.push_back({hash, slice, time, 1, static_cast<std::uint32_t>(keys_.size()),
                       static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(slot)});
    slots_[slot] = static_cast<std::uint16_t>(groups_.size());
    keys_ += key;
    cells_.resize(cells_.size() + plan_.calls.size());
    return groups_.size() - 1;
  }

  /// `values` has the key already.
  void pass(Encoder& values, Row arguments, Time time, const BasicCollector& out) {
    --rowsToPass_;
    values.writeNull();
    for (std::size_t call = 0; call < arguments.size(); ++call) {
      encode(values, arguments[call], plan_.calls[call].argumentType());
    }
    emit(values, time, out);
  }

  void emit(const Encoder& values, Time time, const BasicCollector& out) const {
    const std::size_t count = plan_.keys.size() + 1 + plan_.calls.size();
    plan_.lead ? emitEncoded(out.at(time), values.bytes(), count) : emitEncoded(out, values.bytes(), count);
  }

  StepRunner runner_;
  GroupPlan plan_;
  bool stamps_;
  std::optional<detail::Slices> slices_;  // unset if rows are never combined
  Window span_{};                         // the slice of the last row

  std::vector<std::uint16_t> slots_;  // open addressing: 0, or 1 + an index into `groups_`
  std::vector<Group> groups_;
  std::vector<Cell> cells_;  // for each group, one for each call
  std::string keys_;

  std::int64_t rowsIn_ = 0;
  std::int64_t rowsOut_ = 0;
  std::int64_t rowsToPass_ = 0;
};

}  // namespace

std::unique_ptr<detail::Stage> combiningStage(const Steps& steps, GroupPlan plan) {
  return std::make_unique<CombiningStage>(steps, std::move(plan));
}

}  // namespace bora::sql
