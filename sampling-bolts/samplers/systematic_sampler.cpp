#include <bora/samplers.hpp>
#include <bora/state.hpp>

#include "operators/joins/support.hpp"
#include "sampling-bolts/mix.hpp"
#include "sampling-bolts/samplers/support.hpp"
#include "sampling-bolts/series.hpp"

namespace bora {
namespace internal {
namespace {

constexpr std::int64_t kMaxPeriod = 1'000'000'000;

/// How far one task has got.
struct Cursor {
  std::uint64_t salt = 0;
  std::uint64_t position = 0;
  /// How many are yet to be kept of the current block.
  std::uint64_t owed = 0;
  std::uint64_t lastUnit = 0;
  bool keptLast = false;
};

}  // namespace
}  // namespace internal

template <>
struct Codec<internal::Cursor> {
  static constexpr std::string_view kStateType = "bora.sampler.cursor.1";

  static void encode(Encoder& out, const internal::Cursor& cursor) {
    out.beginList(5);
    for (const std::uint64_t number : {cursor.salt, cursor.position, cursor.owed, cursor.lastUnit}) {
      out.writeUnsigned(number);
    }
    out.writeBool(cursor.keptLast);
  }

  static internal::Cursor decode(Decoder& in) {
    internal::expectList(in, 5);
    return {in.readUnsigned(), in.readUnsigned(), in.readUnsigned(), in.readUnsigned(), in.readBool()};
  }
};

namespace internal {
namespace {

class SystematicBolt final : public BasicBolt {
 public:
  SystematicBolt(std::uint64_t period, bool hasFixedStride)
      : period_(period), block_(period * ((kShortestBlock + period - 1) / period)), hasFixedStride_(hasFixedStride) {}

  void declareOutputFields(OutputDeclarer& out) override { declareSampling(out); }

  void prepare(TaskContext& context) override {
    keepSettings(context, "one in " + std::to_string(period_) + (hasFixedStride_ ? " at a fixed stride" : ""));
    isBelowSampler_ = context.isBelowSampler();
    std::vector<Cursor>& cursors = *context.state().byTask<Cursor>("bora.cursor");
    const auto task = static_cast<std::uint64_t>(context.taskIndex());
    // A block that is given up halfway biases nothing, since each of its places had the same chance.
    cursors.resize(1, {.salt = mixBits(saltOf(context) ^ task)});
    cursor_ = &cursors.front();
  }

  void execute(const Tuple& in, BasicCollector& out) override {
    Lineage lineage = in.lineage();
    lineage.stratum = {.design = hasFixedStride_ ? Stratum::Design::NotRandom : Stratum::Design::Independent};
    // Its first fate is not known. Dropped, it could bias an estimate unseen; passed on, it marks that as unreliable.
    if (lineage.replayed) return out.weight(in.weight()).lineage(lineage).emitValues(in);
    const bool continuesUnit = std::exchange(cursor_->lastUnit, lineage.unit) == lineage.unit && isBelowSampler_;
    // So that a task that a rescale adds repeats neither the draws nor the series of an earlier one.
    if (cursor_->position == 0) cursor_->salt = mixBits(cursor_->salt ^ lineage.unit);
    if (!continuesUnit) cursor_->keptLast = keepsNext(*cursor_);
    if (!cursor_->keptLast) return;
    // The size of a sample of a sample is as uncertain as that of the first.
    const bool isFirstDraw = !isBelowSampler_ && in.weight() == 1;
    if (isFirstDraw && !hasFixedStride_) lineage.stratum = drawInSeries(cursor_->salt, drawsSoFar(*cursor_));
    out.weight(in.weight() * static_cast<double>(period_)).lineage(lineage).emitValues(in);
  }

 private:
  [[nodiscard]] std::uint64_t drawsSoFar(const Cursor& cursor) const {
    const std::uint64_t blocksBegun = (cursor.position + block_ - 1) / block_;
    return (blocksBegun * (block_ / period_)) - cursor.owed;
  }

  bool keepsNext(Cursor& cursor) const {
    const std::uint64_t position = cursor.position++;
    if (hasFixedStride_) return position % period_ == cursor.salt % period_;
    // Selection sampling: each place has the chance of what is owed over what is left.
    const std::uint64_t left = block_ - (position % block_);
    if (left == block_) cursor.owed = block_ / period_;
    if (mixBits(mixBits(position) ^ cursor.salt) % left >= cursor.owed) return false;
    --cursor.owed;
    return true;
  }

  std::uint64_t period_;
  std::uint64_t block_;
  bool hasFixedStride_;
  bool isBelowSampler_ = false;
  Cursor* cursor_ = nullptr;
};

}  // namespace
}  // namespace internal

SystematicSampler::SystematicSampler(std::int64_t period)
    : period_(internal::requireCount("a systematic sampler's period", period, 1, internal::kMaxPeriod)) {}

SystematicSampler& SystematicSampler::fixedStride() {
  hasFixedStride_ = true;
  return *this;
}

std::unique_ptr<BasicBolt> SystematicSampler::operator()() const {
  return std::make_unique<internal::SystematicBolt>(static_cast<std::uint64_t>(period_), hasFixedStride_);
}

}  // namespace bora
