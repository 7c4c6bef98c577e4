#include <bora/streams/slices.hpp>

#include "sql/lowering/group_keys.hpp"
#include "sql/lowering/grouping.hpp"

namespace bora::sql {
namespace {

constexpr Time kLastTime = Time::max() - Time::duration{1};
constexpr std::size_t kMostCells = 65'536;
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
      : runner_(withoutStamps(steps)), plan_(std::move(plan)), stamps_(steps.has<Steps::Stamp>()), keys_(plan_.keys) {
    if (std::ranges::all_of(plan_.calls, &Accumulation::isCompact)) slices_ = detail::Slices::of(plan_.windows);
  }

  void declare(const Fields& /*input*/, OutputDeclarer& out) override {
    Fields fields = plan_.keyFields();
    fields.emplace_back("rows");
    std::ranges::move(plan_.callFields(), std::back_inserter(fields));
    out.declare(std::move(fields));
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
    const Row key = row.first(plan_.keys.size());
    const Row arguments = row.subspan(plan_.keys.size(), plan_.calls.size());
    if (!slices_ || rowsToPass_ > 0) return pass(key, arguments, time, out);

    const std::size_t group = groupOf(key, time);
    for (std::size_t call = 0; call < arguments.size(); ++call) {
      plan_.calls[call].add(cells_[(group * arguments.size()) + call], arguments[call]);
    }
    if (keys_.isFull() || cells_.size() >= kMostCells) drain(out);
  }

  void drain(BasicCollector& out) override {
    auto cell = cells_.begin();
    for (std::size_t index = 0; index < groups_.size(); ++index) {
      const Group& group = groups_[index];
      Encoder values;
      keys_.write(index, values);
      values.writeInt(group.rows);
      for (std::size_t call = 0; call < plan_.calls.size(); ++call) Codec<Cell>::encode(values, *cell++);
      emit(values, group.latest, out);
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
    Time latest;
    std::int64_t rows = 0;
  };

  /// Counts a row in its group, and returns the group's index.
  std::size_t groupOf(Row key, Time time) {
    if (time < span_.start || time >= span_.end) span_ = slices_->spanOf(time);
    const std::size_t index = keys_.numberOf(key, span_.start);
    if (index == groups_.size()) {
      groups_.push_back({time, 0});
      cells_.resize(cells_.size() + plan_.calls.size());
    }
    Group& group = groups_[index];
    ++group.rows;
    group.latest = std::max(group.latest, time);
    return index;
  }

  [[gnu::noinline]] void pass(Row key, Row arguments, Time time, const BasicCollector& out) {
    Encoder values;
    for (std::size_t index = 0; index < key.size(); ++index) encode(values, key[index], plan_.keys[index]);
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

  GroupKeys keys_;
  std::vector<Group> groups_;
  std::vector<Cell> cells_;  // for each group, one for each call

  std::int64_t rowsIn_ = 0;
  std::int64_t rowsOut_ = 0;
  std::int64_t rowsToPass_ = 0;
};

}  // namespace

std::unique_ptr<detail::Stage> combiningStage(const Steps& steps, GroupPlan plan) {
  return std::make_unique<CombiningStage>(steps, std::move(plan));
}

}  // namespace bora::sql
