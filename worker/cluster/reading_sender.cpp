#include "worker/cluster/reading_sender.hpp"

#include <pthread.h>

#include <fmt/core.h>

#include "coordination/protocol.hpp"
#include "metrics/reading_wire.hpp"

namespace bora::internal {
namespace {

constexpr std::chrono::seconds kPeriod{1};
constexpr std::chrono::seconds kPatience{1};

static_assert(kMaxReadingBytes <= kMaxRpcBytes);

}  // namespace

ReadingSender::ReadingSender(const Secret& secret, std::function<WorkerReading()> read, std::function<void()> tried)
    : secret_(secret),
      read_(std::move(read)),
      tried_(std::move(tried)),
      thread_([this](const std::stop_token& stop) { run(stop); }) {}

void ReadingSender::aimAt(std::optional<Address> nimbus) {
  const std::lock_guard lock{mutex_};
  nimbus_ = std::move(nimbus);
}

void ReadingSender::hurry() {
  const std::lock_guard lock{mutex_};
  ++hurried_;
  overdueAt_ = Clock::now() + kPatience;
  changed_.notify_all();
}

bool ReadingSender::hasCaughtUp() {
  const std::lock_guard lock{mutex_};
  return served_ == hurried_ || Clock::now() >= overdueAt_;
}

void ReadingSender::flush() {
  hurry();
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, kPatience, [this] { return served_ == hurried_; });
}

void ReadingSender::run(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "bora-readings");
  std::unique_lock lock{mutex_};
  for (Periodic routine{kPeriod, Clock::now()};;) {
    const bool isHurried = changed_.wait_until(lock, stop, routine.next(), [this] { return served_ != hurried_; });
    if (stop.stop_requested()) return;
    const std::uint64_t serving = hurried_;
    const std::optional<Address> nimbus = nimbus_;
    lock.unlock();
    if (nimbus) send(*nimbus);
    if (!isHurried) routine.advance(Clock::now());
    lock.lock();
    served_ = serving;
    changed_.notify_all();
    if (isHurried) tried_();
  }
}

void ReadingSender::send(const Address& nimbus) {
  const Logger log{"worker"};
  const FittedReading reading = encodeReadingWithin(read_());
  if (std::exchange(lastLeftOut_, reading.leftOut) != reading.leftOut && !reading.leftOut.empty()) {
    log.warn(fmt::format("its metrics are over the limit of {} bytes, and go to Nimbus without: {}", kMaxReadingBytes,
                         reading.leftOut));
  }
  try {
    if (!client_ || client_->server() != nimbus) client_.emplace(secret_, nimbus);
    client_->call(nimbus_rpc::kReading, reading.bytes, kPatience);
  } catch (const Error& error) {
    log.debug(fmt::format("Nimbus did not take its metrics: {}", error.what()));
  }
}

}  // namespace bora::internal
