#include "nimbus/observer.hpp"

#include <fmt/core.h>

#include "metrics/reading_wire.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kMaxWaitingBytes = std::size_t{64} << 20U;
constexpr std::size_t kMaxWaitingNews = 16'384;
/// Overviews may come more often, and would bring no new readings.
constexpr std::chrono::milliseconds kAutoscaleInterval{300};

}  // namespace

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

std::vector<ScalingOrder> Observer::takeOrders() {
  const std::lock_guard lock{mutex_};
  return std::exchange(orders_, {});
}

void Observer::record(const std::string& name, const std::string& id, ScalingStep step) const {
  const std::string subject = fmt::format("autoscaling '{}': {}", name, internal::quoted(step.component));
  if (step.from == step.to) {
    log_.warn(fmt::format("{} stays at {}: {}", subject, step.from, step.reason));
  } else {
    log_.info(fmt::format("{} goes from {} to {} executors: {}", subject, step.from, step.to, step.reason));
  }
  metrics_.record(id, std::move(step));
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
      if (warnings_.isDue()) log_.warn(fmt::format("some metrics are left out: {}", error.what()));
    }
    lock.lock();
  }
}

void Observer::digest(News news) {
  if (const auto* const reading = std::get_if<std::string>(&news.content)) {
    metrics_.hear(decodeReading(*reading), news.time);
  } else {
    metrics_.follow(std::get<Overview>(std::move(news.content)), news.time);
    autoscale(news.time);
  }
}

void Observer::autoscale(Moment time) {
  const TimePoint now = Clock::now();
  if (now < autoscaleAt_) return;
  autoscaleAt_ = now + kAutoscaleInterval;
  const std::shared_ptr<const Overview> overview = metrics_.overview();
  std::erase_if(autoscalers_, [&](const auto& entry) {
    return std::ranges::count(overview->topologies, entry.first, &TopologyReport::id) == 0;
  });
  for (const TopologyReport& report : overview->topologies) {
    if (!asksForAutoscaling(report.graph)) continue;
    const std::optional<LiveView> view = metrics_.view(report.id, Horizon::Now, time);
    if (!view) continue;
    Autoscaler::Decision decision = autoscalers_[report.id].decide(report, *view, now);
    for (ScalingStep& remark : decision.remarks) record(report.name, report.id, std::move(remark));
    if (decision.steps.empty()) continue;
    const std::lock_guard lock{mutex_};
    orders_.push_back({report.name, report.id, report.generation, std::move(decision.steps)});
  }
}

}  // namespace bora::internal
