// Times a run in one process as flink/Meter.java does: from when half the events have been made to the end.
#pragma once

#include <atomic>

#include <bora/window_aggregate.hpp>

#include "bench/topologies/support.hpp"

namespace bora::bench {

/// Shared by all tasks.
class Meter {
 public:
  /// Tasks report once for this many events.
  static constexpr std::int64_t kStep = 1024;

  explicit Meter(std::int64_t total) : total_(total) {
    if (total < 16 * kStep) throw TopologyError{"there are too few events to time"};
  }

  void step() {
    const std::int64_t seen = seen_ += kStep;
    if (seen < total_ / 2 || seen - kStep >= total_ / 2) return;
    untimed_ = seen;
    startNanos_ = nowNanos();
  }

  /// For when the last result has arrived.
  [[nodiscard]] double eventsPerSecond() const {
    return 1e9 * static_cast<double>(total_ - untimed_) / static_cast<double>(nowNanos() - startNanos_);
  }

 private:
  std::int64_t total_;
  std::atomic<std::int64_t> seen_{0};
  std::atomic<std::int64_t> untimed_{0};
  std::atomic<std::int64_t> startNanos_{0};
};

/// Adds up a term for each result. Once the clock has stopped, it works out what the sum should have been,
/// unless the harness knows that.
class Checksum : public BasicBolt {
 public:
  using Term = std::function<std::uint64_t(const Tuple&)>;

  Checksum(std::shared_ptr<const Meter> meter, Term term, std::function<std::uint64_t()> expected = {})
      : meter_(std::move(meter)), term_(std::move(term)), expected_(std::move(expected)) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare({"events_per_second", "peak_rss_kb", "results", "checksum", "expected"});
  }

  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    ++results_;
    sum_ += term_(in);
  }

  void finish(BasicCollector& out) override {
    const double speed = meter_->eventsPerSecond();
    const std::int64_t peak = peakResidentKiB();
    const auto expected = expected_ ? std::optional{static_cast<std::int64_t>(expected_())} : std::nullopt;
    out.emit(speed, peak, results_, static_cast<std::int64_t>(sum_), expected);
  }

 private:
  std::shared_ptr<const Meter> meter_;
  Term term_;
  std::function<std::uint64_t()> expected_;
  std::int64_t results_ = 0;
  std::uint64_t sum_ = 0;
};

}  // namespace bora::bench
