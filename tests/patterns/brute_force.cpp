#include "tests/patterns/brute_force.hpp"

#include <set>

namespace bora::test {
namespace {

using Link = Recipe::Link;
using Skip = Recipe::Skip;

struct Pick {
  std::size_t event = 0;
  std::size_t step = 0;

  friend auto operator<=>(const Pick&, const Pick&) = default;
};
using Picks = std::vector<Pick>;

struct Candidate {
  Picks picks;
  bool isMatch = false;
  Time time;
  bool isAtDeadline = false;
};

/// When it is decided, and among equals which is preferred.
auto rankOf(const Candidate& candidate) {
  Picks picks = candidate.picks;
  picks.push_back({SIZE_MAX, 0});  // so that one comes after those that extend it
  const std::size_t decidingEvent = candidate.isAtDeadline ? 0 : 1 + candidate.picks.back().event;
  return std::tuple{candidate.time, decidingEvent, !candidate.isMatch, picks};
}

class Search {
 public:
  Search(const Recipe& recipe, const std::vector<TimedId>& events)
      : recipe_(recipe), steps_(recipe.steps), events_(events) {}

  std::vector<Candidate> run() {
    for (std::size_t event = 0; event < events_.size(); ++event) {
      for (std::size_t step = 0; step < steps_.size(); ++step) {
        if (!isNegative(step) && mayLeaveOut(0, step) && fits({}, event, step)) explore({{event, step}});
      }
    }
    std::ranges::sort(found_, {}, rankOf);
    return found_;
  }

 private:
  void explore(const Picks& picks) {
    const std::size_t end = endOfTime(picks);
    bool isExtended = false;
    bool isWaiting = false;
    for (std::size_t step = picks.back().step; step < steps_.size(); ++step) {
      if (!mayComeNext(picks, step)) continue;
      isWaiting = isWaiting || allowsGap(picks, end, step);
      for (std::size_t event = picks.back().event + 1; event < end; ++event) {
        if (!fits(picks, event, step) || !allowsGap(picks, event, step)) continue;
        Picks longer = picks;
        longer.push_back({event, step});
        explore(longer);
        isExtended = true;
      }
    }

    const std::size_t last = picks.back().step;
    const bool isWhole = countOf(picks, last) >= steps_[last].least && mayLeaveOut(last + 1, steps_.size());
    bool endsInNegative = false;
    for (std::size_t step = last + 1; step < steps_.size(); ++step) endsInNegative = endsInNegative || isNegative(step);
    if (isWhole && !endsInNegative) {
      found_.push_back({picks, true, events_[picks.back().event].time, false});
    } else if (isWhole && !isRuledOut(picks, end, steps_.size())) {
      found_.push_back({picks, true, deadlineOf(picks), true});
    } else if (recipe_.within && isWaiting && !isExtended) {
      found_.push_back({picks, false, deadlineOf(picks), true});
    }
  }

  [[nodiscard]] bool mayComeNext(const Picks& picks, std::size_t step) const {
    const std::size_t last = picks.back().step;
    if (step == last) return countOf(picks, last) < steps_[last].most;
    return !isNegative(step) && countOf(picks, last) >= steps_[last].least && mayLeaveOut(last + 1, step);
  }

  /// Whether `step` may pass over the events between the last pick and `event`.
  [[nodiscard]] bool allowsGap(const Picks& picks, std::size_t event, std::size_t step) const {
    const bool isStrict = step == picks.back().step ? steps_[step].isConsecutive : steps_[step].link == Link::Next;
    if (isStrict) return event == picks.back().event + 1;
    return !anyFits(picks, event, step) && !isRuledOut(picks, event, step);
  }

  [[nodiscard]] bool isRuledOut(const Picks& picks, std::size_t event, std::size_t step) const {
    for (std::size_t between = picks.back().step + 1; between < step; ++between) {
      if (isNegative(between) && anyFits(picks, event, between)) return true;
    }
    return false;
  }

  [[nodiscard]] bool anyFits(const Picks& picks, std::size_t end, std::size_t step) const {
    for (std::size_t event = picks.back().event + 1; event < end; ++event) {
      if (fits(picks, event, step)) return true;
    }
    return false;
  }

  [[nodiscard]] bool fits(const Picks& picks, std::size_t event, std::size_t step) const {
    const std::int64_t value = valueOf(event);
    if ((steps_[step].values >> value & 1U) == 0) return false;
    std::int64_t sum = value;
    switch (steps_[step].relation) {
      case Recipe::Relation::AtLeastPrevious:
        return picks.empty() || value >= valueOf(picks.back().event);
      case Recipe::Relation::UnlikeFirst:
        return picks.empty() || value != valueOf(picks.front().event);
      case Recipe::Relation::OwnSumBelowFive:
        for (const Pick& pick : picks) sum += pick.step == step ? valueOf(pick.event) : 0;
        return sum < 5;
      case Recipe::Relation::None:
        break;
    }
    return true;
  }

  [[nodiscard]] bool mayLeaveOut(std::size_t from, std::size_t to) const {
    for (std::size_t step = from; step < to; ++step) {
      if (!isNegative(step) && !steps_[step].isOptional) return false;
    }
    return true;
  }

  /// The first event that is too late for these picks.
  [[nodiscard]] std::size_t endOfTime(const Picks& picks) const {
    std::size_t end = 0;
    while (end < events_.size() && (!recipe_.within || events_[end].time < deadlineOf(picks))) ++end;
    return end;
  }

  [[nodiscard]] Time deadlineOf(const Picks& picks) const {
    return events_[picks.front().event].time + recipe_.within.value();
  }
  [[nodiscard]] std::int64_t valueOf(std::size_t event) const { return events_[event].id / kIdsPerValue; }
  [[nodiscard]] bool isNegative(std::size_t step) const { return steps_[step].link == Link::NotFollowedBy; }
  static std::ptrdiff_t countOf(const Picks& picks, std::size_t step) {
    return std::ranges::count(picks, step, &Pick::step);
  }

  const Recipe& recipe_;
  const std::vector<Recipe::Step>& steps_;
  const std::vector<TimedId>& events_;
  std::vector<Candidate> found_;
};

/// Adds the events at which nothing may begin, once this match has been emitted.
void addSkipped(const Recipe& recipe, const Picks& match, std::set<std::size_t>& skipped) {
  if (recipe.skip == Skip::Nothing) return;
  std::vector<std::size_t> ofTarget;
  for (const Pick& pick : match) {
    if (pick.step == recipe.skipTarget) ofTarget.push_back(pick.event);
  }
  skipped.insert(match.front().event);
  for (std::size_t event = 0; event <= match.back().event; ++event) {
    if (recipe.skip == Skip::PastLastEvent || (recipe.skip == Skip::ToFirst && event < ofTarget.front()) ||
        (recipe.skip == Skip::ToLast && event < ofTarget.back())) {
      skipped.insert(event);
    }
  }
}

}  // namespace

std::vector<Finding> bruteForce(const Recipe& recipe, std::vector<TimedId> events) {
  std::ranges::sort(events);
  std::vector<Finding> findings;
  std::set<std::size_t> skipped;
  for (const Candidate& candidate : Search{recipe, events}.run()) {
    if (skipped.contains(candidate.picks.front().event)) continue;
    std::string text;
    for (const Pick& pick : candidate.picks) text += stepName(pick.step) + std::to_string(events[pick.event].id) + " ";
    findings.push_back({candidate.isMatch, text, candidate.time});
    if (candidate.isMatch) addSkipped(recipe, candidate.picks, skipped);
  }
  return findings;
}

}  // namespace bora::test
