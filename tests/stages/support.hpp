// Stages whose callbacks are lambdas, and what the tests of their hosts share.
#pragma once

#include <bora/streams/stage.hpp>

#include "tests/support/scripted.hpp"

namespace bora::test {

using namespace std::chrono_literals;
using Numbers = std::vector<std::int64_t>;

struct StageScript {
  Fields fields{"n"};
  Callback<const Tuple&, BasicCollector&> push{};
  bool setsTimes = false;
};

inline detail::Factory<detail::Stage> stageOf(StageScript script) {
  struct Scripted : detail::Stage {
    explicit Scripted(StageScript given) : script(std::move(given)) {}
    void declare(const Fields& /*input*/, OutputDeclarer& out) override { out.declare(script.fields); }
    void push(const Tuple& in, BasicCollector& out) override { script.push(in, out); }
    [[nodiscard]] bool setsTimes() const override { return script.setsTimes; }
    StageScript script;
  };
  return [script = std::move(script)] { return std::make_unique<Scripted>(script); };
}

inline std::int64_t numberIn(const Tuple& tuple) {
  return tuple.get<std::int64_t>(0);
}

inline Time millis(std::int64_t count) {
  return Time{std::chrono::milliseconds{count}};
}

/// Gathers what `expand` makes of each input into lists, one for each `slice` of event time. The latest leaves first.
/// With `slice` zero, each number leaves at once in a list of its own.
inline detail::Factory<detail::Stage> listing(std::chrono::milliseconds slice,
                                              const std::function<Numbers(const Tuple&)>& expand = {}) {
  struct Listing : detail::Stage {
    void declare(const Fields& /*input*/, OutputDeclarer& out) override { out.declare({"numbers"}); }
    [[nodiscard]] bool gathers() const override { return slice > 0ms; }
    void push(const Tuple& in, BasicCollector& out) override {
      for (const std::int64_t number : expand ? expand(in) : Numbers{numberIn(in)}) {
        if (!gathers()) {
          out.emit(Numbers{number});
          continue;
        }
        auto& [earliest, list] = lists[in.eventTime().time_since_epoch() / slice];
        earliest = list.empty() ? in.eventTime() : std::min(earliest, in.eventTime());
        list.push_back(number);
      }
    }
    void drain(BasicCollector& out) override {
      for (const auto& [index, partial] : std::exchange(lists, {})) out.at(partial.first).emit(partial.second);
    }
    std::chrono::milliseconds slice{};
    std::function<Numbers(const Tuple&)> expand;
    std::map<std::int64_t, std::pair<Time, Numbers>, std::greater<>> lists;
  };
  return [=] {
    auto stage = std::make_unique<Listing>();
    stage->slice = slice;
    stage->expand = expand;
    return stage;
  };
}

template <class Source>
detail::Factory<Spout> fusedSpout(Source spout, detail::Factory<detail::Stage> stage) {
  return detail::fuseIntoSpout(detail::toFactory<Spout>(std::move(spout)), std::move(stage));
}

template <class Source>
detail::Factory<Bolt> fusedBolt(Source bolt, detail::Factory<detail::Stage> stage) {
  return detail::fuseIntoBolt(detail::toFactory<Bolt>(std::move(bolt)), std::move(stage));
}

/// Numbers that several threads note down.
class Notes {
 public:
  void add(std::int64_t number) {
    const std::lock_guard lock{mutex_};
    numbers_.push_back(number);
  }
  [[nodiscard]] Callback<MessageId> adder() {
    return [this](MessageId id) { add(static_cast<std::int64_t>(id)); };
  }
  [[nodiscard]] Numbers sorted() const {
    const std::lock_guard lock{mutex_};
    Numbers copy = numbers_;
    std::ranges::sort(copy);
    return copy;
  }

 private:
  mutable std::mutex mutex_;
  Numbers numbers_;
};

inline ListSpout listOf(std::int64_t count) {
  std::vector<Values> rows;
  rows.reserve(static_cast<std::size_t>(count));
  for (std::int64_t n = 0; n < count; ++n) rows.push_back({n});
  return ListSpout{{"n"}, std::move(rows)};
}

/// Of the lists that a `listing` stage has emitted.
inline Numbers allIn(const CaptureBolt& output) {
  Numbers all;
  for (const Tuple& tuple : output.tuples()) std::ranges::copy(tuple.get<Numbers>(0), std::back_inserter(all));
  std::ranges::sort(all);
  return all;
}

inline Numbers upTo(std::int64_t count) {
  Numbers all;
  for (std::int64_t n = 0; n < count; ++n) all.push_back(n);
  return all;
}

/// Notes the lists that arrive behind the watermark.
inline ScriptedBasicBolt lateWatcher(Notes& late) {
  const auto task = std::make_shared<TaskContext*>();
  return ScriptedBasicBolt{{.prepare = [task](TaskContext& context) { *task = &context; },
                            .execute =
                                [task, &late](const Tuple& in, BasicCollector& /*out*/) {
                                  if (in.eventTime() >= (*task)->watermark()) return;
                                  for (const std::int64_t number : in.get<Numbers>(0)) late.add(number);
                                }}};
}

}  // namespace bora::test
