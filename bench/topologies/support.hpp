// What the benchmark topologies share: arguments, the clock and pacing.
#pragma once

#include <charconv>
#include <chrono>
#include <cstdio>
#include <fstream>

#include <bora/bora.hpp>

namespace bora::bench {

/// As in flink/FlinkBench.java.
inline constexpr int kParallelism = 2;

/// Throws unless there are `count` arguments.
inline void expectArguments(const std::vector<std::string>& args, std::size_t count, const std::string& usage) {
  if (args.size() != count) throw TopologyError{"this topology takes " + usage};
}

inline std::int64_t wholeNumber(std::string_view text) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || number < 0) {
    throw TopologyError{std::string{"'"}.append(text).append("' is not a whole number")};
  }
  return number;
}

/// CLOCK_MONOTONIC, which all processes of a machine share, the harness too.
inline std::int64_t nowNanos() {
  return std::chrono::nanoseconds{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

/// The hash of flink/FlinkBench.java. No two numbers have the same one, since every step can be undone.
inline std::uint64_t scrambled(std::int64_t number) {
  const std::uint64_t hash = static_cast<std::uint64_t>(number) * 0x9E3779B97F4A7C15U;
  return (hash ^ (hash >> 32)) * 0xBF58476D1CE4E5B9U;
}

template <class Visit>
void forEachWord(std::string_view line, const Visit& visit) {
  for (std::size_t i = 0; i < line.size(); ++i) {
    const std::size_t start = i;
    while (i < line.size() && static_cast<unsigned char>(line[i]) > ' ') ++i;
    if (i > start) visit(std::string_view{line.data() + start, i - start});
  }
}

inline std::int64_t peakResidentKiB() {
  constexpr std::string_view kKey = "VmHWM:";
  std::ifstream status{"/proc/self/status"};
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(kKey)) return std::stoll(line.substr(kKey.size()));
  }
  throw Error{"/proc/self/status does not tell the peak memory"};
}

/// Tells the harness that an endless topology has reached the state that it is to measure.
inline void announceReady() {
  std::puts(R"({"ready":true})");
  std::fflush(stdout);
}

/// Keeps a spout to a fixed schedule: one that falls behind catches up.
class Pacer {
 public:
  /// Zero means flat out.
  explicit Pacer(double perSecond) : gapNanos_(perSecond > 0 ? 1e9 / perSecond : 0) {}

  /// Takes the next turn if it has come, and otherwise asks to be woken for it.
  bool takeTurn(const SpoutCollector& out) {
    if (gapNanos_ == 0) return true;
    if (turns_ == 0) start_ = now_ = nowNanos();
    const std::int64_t due = start_ + static_cast<std::int64_t>(static_cast<double>(turns_) * gapNanos_);
    if (due > now_) now_ = nowNanos();
    if (due > now_) {
      out.wakeAfter(std::chrono::nanoseconds{due - now_});
      return false;
    }
    due_ = due;
    ++turns_;
    return true;
  }

  /// When the turn that was last taken was due.
  [[nodiscard]] std::int64_t dueNanos() const { return due_; }

 private:
  double gapNanos_;
  std::int64_t turns_ = 0;
  std::int64_t start_ = 0;
  std::int64_t now_ = 0;
  std::int64_t due_ = 0;
};

/// Counts from 0 to `total - 1` at `perSecond`, each task through a contiguous share, as Flink's
/// `fromSequence` does. It rewinds, as long as the number of tasks stays.
class SequenceSpout : public Spout {
 public:
  SequenceSpout(std::int64_t total, double perSecond) : total_(total), perSecond_(perSecond) {}

  void open(TaskContext& context) override {
    context_ = &context;
    next_ = total_ * context.taskIndex() / context.taskCount();
    end_ = total_ * (context.taskIndex() + 1) / context.taskCount();
    pacer_ = Pacer{perSecond_ / context.taskCount()};
    share_ = std::to_string(next_) + "-" + std::to_string(end_);
    const SplitProgress& saved = context.savedProgress();
    if (const auto found = saved.find(share_); found != saved.end()) {
      next_ = wholeNumber(found->second);
    } else if (!saved.empty()) {
      throw TopologyError{"the checkpoint is of another sequence, or of another number of tasks"};
    }
  }

  /// Right under at-least-once too, since a failed tuple ends the run.
  void saveProgress(SplitProgress& changes) override { changes[share_] = std::to_string(next_); }
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }

  void nextTuple(SpoutCollector& out) final {
    if (next_ < end_ && pacer_.takeTurn(out)) emitNumber(next_++, pacer_.dueNanos(), out);
    if (next_ == end_) out.finish();
  }

  void fail(MessageId /*id*/) override { context_->escalate("a tuple failed, which voids the measurement"); }

 private:
  virtual void emitNumber(std::int64_t number, std::int64_t dueNanos, SpoutCollector& out) = 0;

  std::int64_t total_;
  double perSecond_;
  TaskContext* context_ = nullptr;
  std::string share_;
  std::int64_t next_ = 0;
  std::int64_t end_ = 0;
  Pacer pacer_{0};
};

}  // namespace bora::bench
