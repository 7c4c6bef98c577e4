#include "monitor/bottleneck.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

// Shares of an executor's time.
constexpr double kBusy = 0.8;
/// So busy that it needs no other sign: where a spout's pending trees are few, no queue ever forms.
constexpr double kSaturated = 0.97;
constexpr double kHeldBack = 0.2;
/// In seconds.
constexpr double kLongQueue = 0.05;
/// The busiest task has half as much again as its share.
constexpr double kSkewed = 1.5;
/// The share of a tree's time for which one bolt holds its input.
constexpr double kMostOfTree = 0.5;

/// Null if none has been heard from.
const ExecutorView* busiestOf(const ComponentView& component) {
  const auto busiest = std::ranges::max_element(component.executors, {}, &ExecutorView::busy);
  return busiest == component.executors.end() ? nullptr : &*busiest;
}

/// Among all that feed `bolt`, directly or not, the one that is held back most. Null if none is.
const ComponentView* heldBackBy(const ComponentView& bolt, const std::vector<ComponentView>& components,
                                bool onlySpouts = false) {
  const ComponentView* worst = nullptr;
  std::vector<const ComponentView*> reached{&bolt};
  for (std::size_t next = 0; next < reached.size(); ++next) {
    for (const StreamView& input : reached[next]->inputs) {
      const auto source = std::ranges::find(components, input.component, &ComponentView::id);
      if (source == components.end() || std::ranges::count(reached, &*source) > 0) continue;
      reached.push_back(&*source);
      if (onlySpouts && !source->isSpout) continue;
      if (source->blocked >= (worst != nullptr ? worst->blocked : kHeldBack)) worst = &*source;
    }
  }
  return worst;
}

std::string timeText(double seconds) {
  if (seconds >= 0.9995) return fmt::format("{:.1f} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3) : fmt::format("{:.3g} µs", seconds * 1e6);
}

std::string busyText(const ComponentView& component, const ExecutorView& busiest) {
  const std::string name = internal::quoted(component.id);
  if (component.executors.size() == 1 || component.busy >= kBusy) {
    return fmt::format("{} is busy {:.0f}% of the time", name, 100 * component.busy);
  }
  return fmt::format("The busiest executor of {} is busy {:.0f}% of the time", name, 100 * busiest.busy);
}

std::string heldBackText(const ComponentView& source) {
  return fmt::format("{} is held back {:.0f}% of the time", internal::quoted(source.id), 100 * source.blocked);
}

/// Empty if it keeps up.
std::string reasonForBolt(const ComponentView& bolt, const ExecutorView& busiest, const ComponentView* heldBack) {
  const bool hasQueue = bolt.queueDelay >= kLongQueue;
  if (busiest.busy < kSaturated && !hasQueue && heldBack == nullptr) return {};
  std::string reason = busyText(bolt, busiest);
  if (busiest.executeLatency) reason += fmt::format(", at {} a tuple", timeText(busiest.executeLatency->mean));
  if (hasQueue) reason += fmt::format("; its input waits {}", timeText(bolt.queueDelay));
  if (heldBack != nullptr) reason += "; " + heldBackText(*heldBack);
  if (bolt.skew && *bolt.skew >= kSkewed) {
    reason += fmt::format("; the input is skewed, as one of its {} tasks gets {:.0f}% of it", bolt.taskCount,
                          100 * *bolt.skew / bolt.taskCount);
  }
  return reason + '.';
}

/// A spout that sleeps in `nextTuple` to keep a pace is busy too. So there must be input waiting, or a core in use.
std::string reasonForSpout(const ComponentView& spout, const ExecutorView& busiest) {
  std::string sign;
  if (spout.lagRecords.value_or(0) > 0) {
    sign = fmt::format("{:.0f} records wait at its source", *spout.lagRecords);
  } else if (spout.lagBytes.value_or(0) > 0) {
    sign = fmt::format("{:.0f} bytes wait at its source", *spout.lagBytes);
  } else if (busiest.cores >= kBusy) {
    sign = fmt::format("it uses {:.2f} cores", spout.cores);
  } else {
    return {};
  }
  return fmt::format("{}, and {}; the bolts keep up with it.", busyText(spout, busiest), sign);
}

std::optional<Bottleneck> busiestAmong(const std::vector<ComponentView>& components, bool amongSpouts) {
  std::optional<Bottleneck> found;
  double toBeat = kBusy;
  for (const ComponentView& component : components) {
    const ExecutorView* const busiest = busiestOf(component);
    if (component.isSpout != amongSpouts || busiest == nullptr || busiest->busy < toBeat) continue;
    std::string reason = amongSpouts ? reasonForSpout(component, *busiest)
                                     : reasonForBolt(component, *busiest, heldBackBy(component, components));
    if (reason.empty()) continue;
    found = Bottleneck{component.id, std::move(reason)};
    toBeat = busiest->busy;
  }
  return found;
}

/// A bolt that works on other threads, or in another process, seems idle while a spout waits for its acks.
std::optional<Bottleneck> slowestToAckAmong(const std::vector<ComponentView>& components) {
  std::optional<Bottleneck> found;
  double toBeat = 0;
  for (const ComponentView& bolt : components) {
    if (!bolt.processLatency) continue;
    const double afterExecute = bolt.processLatency->mean - bolt.executeLatency.value_or(Percentiles{}).mean;
    if (afterExecute <= toBeat) continue;
    const ComponentView* const spout = heldBackBy(bolt, components, /*onlySpouts=*/true);
    if (spout == nullptr || !spout->completeLatency || afterExecute < kMostOfTree * spout->completeLatency->mean)
      continue;
    found = Bottleneck{bolt.id, fmt::format("{} acks its inputs {} after it gets them, and a tree takes {}; {}.",
                                            internal::quoted(bolt.id), timeText(bolt.processLatency->mean),
                                            timeText(spout->completeLatency->mean), heldBackText(*spout))};
    toBeat = afterExecute;
  }
  return found;
}

/// The queues of a slow bolt hold few tuples. So with keys, its source waits at a full one while others run dry.
std::optional<Bottleneck> jammedAmong(const std::vector<ComponentView>& components) {
  std::optional<Bottleneck> found;
  double toBeat = 0;
  for (const ComponentView& bolt : components) {
    const bool isAlwaysAtWork = bolt.busy * static_cast<double>(bolt.executors.size()) >= kSaturated;
    if (!isAlwaysAtWork || bolt.blocked >= kHeldBack || bolt.busy <= toBeat) continue;
    for (const StreamView& input : bolt.inputs) {
      const auto source = std::ranges::find(components, input.component, &ComponentView::id);
      if (input.grouping != "fields" || source == components.end() || source->blocked < kBusy) continue;
      found =
          Bottleneck{bolt.id, fmt::format("{} is busy only {:.0f}% of the time, but its input goes by key and waits "
                                          "for one executor or another; {}.",
                                          internal::quoted(bolt.id), 100 * bolt.busy, heldBackText(*source))};
      toBeat = bolt.busy;
    }
  }
  return found;
}

}  // namespace

std::optional<Bottleneck> bottleneckAmong(const std::vector<ComponentView>& components) {
  if (auto bolt = busiestAmong(components, /*amongSpouts=*/false)) return bolt;
  if (auto bolt = slowestToAckAmong(components)) return bolt;
  if (auto bolt = jammedAmong(components)) return bolt;
  return busiestAmong(components, /*amongSpouts=*/true);
}

}  // namespace bora::internal
