#include "sql/lowering/steered_spout.hpp"

#include <bora/board.hpp>

#include "streams/stages/forwarding_spout.hpp"

namespace bora::sql {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kLookPeriod{5};
/// A restart may forget a note.
constexpr std::chrono::minutes kLongestWait{10};

class SteeredSpout final : public internal::ForwardingSpout {
 public:
  SteeredSpout(std::unique_ptr<Spout> spout, Steering steering)
      : ForwardingSpout(std::move(spout)), steering_(std::move(steering)) {}

  void open(TaskContext& context) override {
    board_ = &context.board();
    startBy_ = Clock::now() + kLongestWait;
    // A task that waited would count as idle, and its rows could then be late.
    mayGoIdle_ = context.config().contains("topology.watermark.idle.ms");
    if (mayGoIdle_) steering_.startsAfter.clear();
    spout_->open(context);
  }

  void nextTuple(SpoutCollector& out) override {
    look();
    if (isUnwanted_) return out.finish();
    if (steering_.startsAfter.empty() && steering_.needs.empty()) return spout_->nextTuple(out);
    if (mayGoIdle_) out.watermark(Time::min());  // a sign of life
    out.wakeAfter(kLookPeriod);
  }

 private:
  void look() {
    const Clock::time_point now = Clock::now();
    if (isUnwanted_ || now < nextLook_) return;
    nextLook_ = now + kLookPeriod;
    const auto hasNote = [&](const std::string& topic) { return !board_->read(topic).empty(); };
    isUnwanted_ = std::ranges::any_of(steering_.endsAt, hasNote);
    std::erase_if(steering_.startsAfter, [&](const std::string& topic) { return now >= startBy_ || hasNote(topic); });
    std::erase_if(steering_.needs, hasNote);
  }

  Steering steering_;  // `startsAfter` and `needs` have only those that are still awaited
  Board* board_ = nullptr;
  Clock::time_point nextLook_;
  Clock::time_point startBy_;
  bool mayGoIdle_ = false;
  bool isUnwanted_ = false;
};

}  // namespace

detail::Factory<Spout> steered(detail::Factory<Spout> spout, std::shared_ptr<const Steering> steering) {
  return [spout = std::move(spout), steering = std::move(steering)]() -> std::unique_ptr<Spout> {
    if (steering->endsAt.empty() && steering->startsAfter.empty() && steering->needs.empty()) return spout();
    return std::make_unique<SteeredSpout>(spout(), *steering);
  };
}

}  // namespace bora::sql
