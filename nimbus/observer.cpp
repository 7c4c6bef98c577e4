#include "nimbus/observer.hpp"

#include <fmt/core.h>

#include "metrics/reading_wire.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kMaxWaitingBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxWaitingNews = 16'384;
/// A worker of another release would be worth a warning twice a second.
constexpr std::chrono::seconds kWarningInterval{30};

}  // namespace

Moment momentNow() {
  return std::chrono::floor<Moment::duration>(std::chrono::system_clock::now());
}

Observer::Observer(MetricsStore& metrics)
    : metrics_(metrics), thread_([this](const std::stop_token& stop) { run(stop); }) {}

void Observer::follow(Overview overview) {
  const std::lock_guard lock{mutex_};
  if (!waiting_.empty() && std::holds_alternative<Overview>(waiting_.back().content)) waiting_.pop_back();
  waiting_.push_back({std::move(overview), momentNow()});
  arrived_.notify_one();
}

void Observer::hear(std::string_view reading) {
  const std::lock_guard lock{mutex_};
  if (waitingBytes_ + reading.size() > kMaxWaitingBytes || waiting_.size() >= kMaxWaitingNews) {
    throw Error{"Nimbus is behind with the workers' readings"};
  }
  waiting_.push_back({std::string{reading}, momentNow()});
  waitingBytes_ += reading.size();
  arrived_.notify_one();
}

void Observer::run(const std::stop_token& stop) {
  std::unique_lock lock{mutex_};
  while (arrived_.wait(lock, stop, [this] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    News news = std::move(waiting_.front());
    waiting_.pop_front();
    if (const auto* const reading = std::get_if<std::string>(&news.content)) waitingBytes_ -= reading->size();
    lock.unlock();
    try {
      digest(std::move(news));
    } catch (const std::exception& error) {
      if (const TimePoint now = Clock::now(); now >= quietUntil_) {
        quietUntil_ = now + kWarningInterval;
        log_.warn(fmt::format("some metrics are left out: {}", error.what()));
      }
    }
    lock.lock();
  }
}

void Observer::digest(News news) {
  if (const auto* const reading = std::get_if<std::string>(&news.content)) {
    metrics_.hear(decodeReading(*reading), news.time);
  } else {
    metrics_.follow(std::get<Overview>(std::move(news.content)), news.time);
  }
}

}  // namespace bora::internal
