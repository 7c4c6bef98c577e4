// A random stream and several random patterns: the topology that matches them all, and what it must emit.
#pragma once

#include "tests/joins/support.hpp"
#include "tests/patterns/brute_force.hpp"

namespace bora::test {

class Scene {
 public:
  /// Events come up to 8 units out of order, and many share a time. The watermark trails by `delay` units, so with less
  /// than 8 some are late.
  Scene(unsigned seed, int patterns, std::int64_t length, int delay = 8) {
    std::mt19937 random{seed};
    const nanoseconds unit = seed % 2 == 0 ? 1ns : 1s;
    const auto keys = static_cast<unsigned>(length) / 25 + random() % 4;
    Time clock{-20 * unit};
    for (std::int64_t serial = 0; serial < length; ++serial) {
      if (random() % keys < 2) clock += unit * (random() % 30 == 0 ? 10 : static_cast<int>(random() % 2));
      const auto value = static_cast<std::int64_t>(random() % kValues);
      Event event{true, random() % keys, value * kIdsPerValue + serial, clock - unit * static_cast<int>(random() % 9),
                  clock - unit * delay};
      if (event.key == 0) event.key.reset();
      events_.push_back(event);
    }
    while (std::ssize(recipes_) < patterns) recipes_.push_back(randomRecipe(random, unit));
  }

  /// Matches the stream "left" of `source`, which `builder` has.
  void addMatchers(TopologyBuilder& builder, std::string_view source, int tasks, BoltDeclarer sink) const {
    for (std::size_t number = 0; number < recipes_.size(); ++number) {
      const auto selector = [number, recipe = recipes_[number]](const Match& match, BasicCollector& out) {
        out.emit(number, textOf(recipe, match));
      };
      PatternMatcher matcher{patternOf(recipes_[number])};
      matcher.groupBy({"key"}).maxPartialMatches(kMostPartialMatches);
      matcher.select({"pattern", "events"}, selector).selectPartial({"pattern", "events"}, selector);
      const std::string id = "pattern" + std::to_string(number);
      builder.setBolt(id, matcher, tasks).fieldsGrouping(source, "left", {"key"});
      sink.globalGrouping(id).globalGrouping(id, kTimedOutStream).globalGrouping(id, kLateStream);
    }
  }

  [[nodiscard]] TopologyBuilder topology(int spouts, int tasks, Outcome& outcome, Pace pace = {}) const {
    TopologyBuilder builder;
    builder.setSpout("events", EventSpout{events_, pace}, spouts);
    addMatchers(builder, "events", tasks, builder.setBolt("sink", RowSink{outcome}));
    return builder;
  }

  [[nodiscard]] Rows expected() const {
    Rows rows;
    std::map<std::optional<std::int64_t>, std::vector<TimedId>> byKey;
    for (const Event& event : events_) {
      if (event.time >= event.watermark) {
        byKey[event.key].push_back({event.time, event.id});
        continue;
      }
      for (std::size_t i = 0; i < recipes_.size(); ++i) {
        rows.insert(rowOf(kLateStream, {event.key, event.id}, event.time));
      }
    }
    for (std::size_t number = 0; number < recipes_.size(); ++number) {
      for (const auto& [key, events] : byKey) {
        for (const Finding& found : bruteForce(recipes_[number], events)) {
          rows.insert(rowOf(found.isMatch ? kDefaultStream : kTimedOutStream, {number, found.text}, found.time));
        }
      }
    }
    return rows;
  }

  [[nodiscard]] const Events& events() const { return events_; }

 private:
  /// More than any scene needs, and few enough that a matcher which keeps too many fails soon.
  static constexpr std::int64_t kMostPartialMatches = 20'000;

  Events events_;
  std::vector<Recipe> recipes_;
};

/// The scene of `pattern_job` and `pattern_topology`.
inline Scene sceneOfJob() {
  return Scene{7, 6, 300};
}

}  // namespace bora::test
