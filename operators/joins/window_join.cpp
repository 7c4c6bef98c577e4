// Tuples wait in list state until their window closes. Each key has a `JoinIndex`, and one timer for its next window.
#include "operators/joins/join_bolt.hpp"
#include "operators/joins/join_index.hpp"
#include "operators/saved_state.hpp"
#include "operators/window_shapes.hpp"

namespace bora {
namespace internal {
namespace {

using std::chrono::nanoseconds;
using ListsBySide = std::array<ListNumbers, 2>;

/// A window that is due.
struct Closing {
  Window window;
  ListsBySide lists;
  /// The lists that no later window needs.
  ListNumbers spent;
};

/// Leaves to its heirs which panes a tuple goes in, and which panes make a window.
class WindowJoinBolt : public JoinBolt {
 public:
  WindowJoinBolt(detail::JoinQuery query, Windows windows)
      : JoinBolt(std::move(query), {"window_start", "window_end"}), windows_(std::move(windows)) {}

  void onTimer(const Timer& timer, Collector& out) final {
    const BasicCollector rows = unanchored(out);
    const Encoded key{timer.key.encoded()};
    // All that is due, since a timer that is set at the end of input might never fire.
    for (Time passed = clampedSum(timer.time, nanoseconds{-1});;) {
      JoinIndex& index = indexes_[timer.key];  // reading lists ends the reference
      if (index.empty()) return indexes_.erase(timer.key);
      const Time due = nextDue(index, passed);
      if (due > watermark()) {
        index.due.reset();
        return wakeAt(key, index, due);
      }
      const Closing closing = close(index, due);
      emitWindow(key, closing.window, closing.lists, rows);
      for (const std::int64_t number : closing.spent) tuples_.clear({key, number});
      passed = due;
    }
  }

 protected:
  /// The next time that the index needs attention, if all is done up to `passed`.
  [[nodiscard]] virtual Time nextDue(const JoinIndex& index, Time passed) const = 0;
  /// Finds a window that ends at `end`, and drops from the index what no other needs.
  virtual Closing close(JoinIndex& index, Time end) const = 0;

  void openState(TaskContext& context) final {
    State& state = context.state();
    partlyLate_ = &context.metrics().counter("partly_late");
    outsideWindows_ = &context.metrics().counter("outside_windows");
    finder_.emplace(windows_);
    indexes_ = state.value<JoinIndex>("bora.index");
    tuples_ = state.list<StoredTuple>("bora.tuples");
    timers_ = state.timers("bora.ends", TimeDomain::Event);
  }

  void store(const Arrival& arrival, JoinIndex& index, const Window& pane) {
    tuples_.add({*arrival.key, index.listFor(arrival.side, pane)}, stored(arrival.tuple));
    wakeAt(*arrival.key, index, nextDue(index, watermark()));
  }

  /// A null key can match nothing, so its rows need not wait.
  void passKeyless(const Arrival& arrival, const Window& window, const BasicCollector& out) {
    if (isOuter(arrival.side)) emitUnmatched(arrival.side, arrival.tuple, beginRows(window, out));
  }

  void emitWindow(Encoded key, const Window& window, const ListsBySide& lists, const BasicCollector& out) {
    const BasicCollector rows = beginRows(window, out);
    if (lists[kLeft].empty() || lists[kRight].empty()) {
      const Side side = lists[kLeft].empty() ? kRight : kLeft;
      if (!isOuter(side)) return;
      return read(key, lists[side],
                  [&](const StoredTuple& tuple) { emitUnmatched(side, viewer(side).show(tuple), rows); });
    }
    std::vector<StoredTuple> rights;
    read(key, lists[kRight], [&](StoredTuple tuple) { rights.push_back(std::move(tuple)); });
    std::vector<bool> isMatched(rights.size());
    read(key, lists[kLeft], [&](const StoredTuple& tuple) {
      const Tuple& left = viewer(kLeft).show(tuple);
      bool hasPartner = false;
      for (std::size_t i = 0; i < rights.size(); ++i) {
        if (emitPair(kLeft, left, viewer(kRight).show(rights[i]), rows)) isMatched[i] = hasPartner = true;
      }
      if (!hasPartner && isOuter(kLeft)) emitUnmatched(kLeft, left, rows);
    });
    for (std::size_t i = 0; i < rights.size(); ++i) {
      if (!isMatched[i] && isOuter(kRight)) emitUnmatched(kRight, viewer(kRight).show(rights[i]), rows);
    }
  }

  Windows windows_;
  std::optional<WindowFinder> finder_;
  ValueState<JoinIndex> indexes_;
  Counter* partlyLate_ = nullptr;
  Counter* outsideWindows_ = nullptr;

 private:
  void checkSettings() const final {
    checkWindows(windows_);
    if (isByCount(windows_)) throw TopologyError{"a join's windows must go by time, and not by count"};
  }

  [[nodiscard]] std::string describeSettings() const final { return "in " + describe(windows_); }
  [[nodiscard]] bool pairsDependOnOthers() const final { return isMerging(windows_); }

  /// A timer that comes too early only sets the next, so a growing session leaves it alone.
  void wakeAt(Encoded key, JoinIndex& index, Time due) {
    if (index.due && *index.due <= due) return;
    if (index.due) timers_.cancel(key, *index.due);
    timers_.set(key, due);
    index.due = due;
  }

  BasicCollector beginRows(const Window& window, const BasicCollector& out) {
    setAdded(std::holds_alternative<GlobalWindow>(windows_) ? Values(2) : Values{window.start, window.end});
    return out.at(window.end - nanoseconds{1});
  }

  void read(Encoded key, const ListNumbers& lists, const std::function<void(StoredTuple)>& visit) {
    for (const std::int64_t number : lists) tuples_.forEach({key, number}, visit);
  }

  ListState<StoredTuple> tuples_;
  Timers timers_;
};

/// A pane is a whole window.
class WholeWindowJoin final : public WindowJoinBolt {
 public:
  using WindowJoinBolt::WindowJoinBolt;

 private:
  bool absorb(const Arrival& arrival, const BasicCollector& out) override {
    const Time time = std::holds_alternative<GlobalWindow>(windows_) ? Time{} : eventTimeOf(arrival.tuple);
    const std::vector<Window>& windows = finder_->find(arrival.tuple, time);
    if (windows.empty()) {
      outsideWindows_->add();
      return true;
    }
    if (isMerging(windows_)) return absorbInSession(arrival, windows.front(), out);
    std::size_t open = 0;
    for (const Window& window : windows) {
      if (window.end <= watermark()) continue;
      ++open;
      arrival.key ? store(arrival, indexes_[*arrival.key], window) : passKeyless(arrival, window, out);
    }
    if (open > 0 && open < windows.size()) partlyLate_->add();
    return open > 0;
  }

  bool absorbInSession(const Arrival& arrival, const Window& own, const BasicCollector& out) {
    if (own.start < watermark()) {
      // Outside the open sessions it might overlap one that has closed.
      const JoinIndex* const index = arrival.key ? indexes_.find(*arrival.key) : nullptr;
      if (index == nullptr || !index->hasSessionAt(own.start)) return false;
    }
    if (!arrival.key) {
      passKeyless(arrival, own, out);
    } else {
      JoinIndex& index = indexes_[*arrival.key];
      store(arrival, index, index.merge(own));
    }
    return true;
  }

  [[nodiscard]] Time nextDue(const JoinIndex& index, Time /*passed*/) const override { return index.first().end; }

  Closing close(JoinIndex& index, Time /*end*/) const override {
    const Window window = index.first();
    Closing closing{window, {index.take(kLeft, window), index.take(kRight, window)}, {}};
    for (const ListNumbers& side : closing.lists) append(closing.spent, side);
    return closing;
  }
};

/// A pane has the tuples that are in the same run of windows. Windows that would give no row are passed over.
class SlidingWindowJoin final : public WindowJoinBolt {
 public:
  using WindowJoinBolt::WindowJoinBolt;

 private:
  [[nodiscard]] const Sliding& shape() const { return std::get<Sliding>(windows_); }
  [[nodiscard]] Time firstEndAfter(Time time) const { return firstWindowEndingAfter(shape(), time).end; }

  bool absorb(const Arrival& arrival, const BasicCollector& out) override {
    const Time time = eventTimeOf(arrival.tuple, shape().size + shape().slide);
    const Window pane{firstEndAfter(time), firstEndAfter(time + shape().size) - shape().slide};
    if (pane.start > pane.end) {
      outsideWindows_->add();
      return true;
    }
    if (pane.end <= watermark()) return false;
    if (pane.start <= watermark()) partlyLate_->add();
    if (arrival.key) {
      store(arrival, indexes_[*arrival.key], pane);
    } else if (isOuter(arrival.side)) {
      for (const Window& window : finder_->find(arrival.tuple, time)) {
        if (window.end > watermark()) passKeyless(arrival, window, out);
      }
    }
    return true;
  }

  [[nodiscard]] Time nextDue(const JoinIndex& index, Time passed) const override {
    const Time next = firstEndAfter(passed);
    std::array<Time, 2> firstWith{Time::max(), Time::max()};
    Time due = index.first().end;
    for (const Side side : kSides) {
      if (!index.panes[side].empty()) firstWith[side] = std::max(next, index.panes[side].begin()->first.start);
      if (isOuter(side)) due = std::min(due, firstWith[side]);
    }
    return std::min(due, std::max(firstWith[kLeft], firstWith[kRight]));
  }

  Closing close(JoinIndex& index, Time end) const override {
    const auto hasTuples = [&](Side side) {
      return !index.panes[side].empty() && index.panes[side].begin()->first.start <= end;
    };
    Closing closing{{clampedSum(end, -shape().size), end}, {}, {}};
    for (const Side side : kSides) {
      if (!isOuter(side) && !hasTuples(otherThan(side))) continue;
      for (const auto& [pane, numbers] : index.panes[side]) {
        if (pane.start > end) break;
        if (clampedSum(pane.start, shape().size) < pane.end) rejectSavedState("a tuple is in too many windows");
        append(closing.lists[side], numbers);
      }
    }
    for (JoinIndex::Panes& panes : index.panes) {
      for (; !panes.empty() && panes.begin()->first.end <= end; panes.erase(panes.begin())) {
        append(closing.spent, panes.begin()->second);
      }
    }
    return closing;
  }
};

}  // namespace
}  // namespace internal

std::unique_ptr<Bolt> WindowJoin::operator()() const {
  if (std::holds_alternative<Sliding>(windows_)) {
    return std::make_unique<internal::SlidingWindowJoin>(query_, windows_);
  }
  return std::make_unique<internal::WholeWindowJoin>(query_, windows_);
}

}  // namespace bora
