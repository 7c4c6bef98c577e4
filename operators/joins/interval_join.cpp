// Each side of a key keeps its tuples in buckets of time that are at least as wide as the interval, sorted within each.
// So an arrival looks into two buckets at most, and touches only the tuples that it matches. A bucket has one timer.
#include <fmt/core.h>

#include "operators/joins/by_time.hpp"
#include "operators/joins/join_bolt.hpp"
#include "operators/joins/untimed_joins.hpp"
#include "operators/saved_state.hpp"
#include "operators/window_shapes.hpp"

namespace bora {
namespace internal {
namespace {

using detail::KeyArgument;
using std::chrono::nanoseconds;

/// Narrower buckets would cost a timer for nearly every tuple.
constexpr nanoseconds kNarrowestBucket = std::chrono::seconds{1};

struct Bucket {
  struct Entry {
    PackedTuples::Place place = 0;
    /// It gives a row of its own unless a partner comes.
    bool isOwedRow = false;
  };

  /// The time of its timer.
  std::optional<Time> due;
  ByTime<Entry> entries;
  /// Also those whose entries have gone, until the whole bucket does.
  PackedTuples tuples;
};

}  // namespace
}  // namespace internal

template <>
struct Codec<internal::Bucket> {
  static constexpr std::string_view kStateType = "bora.interval-join.bucket.1";

  static void encode(Encoder& out, const internal::Bucket& bucket) {
    out.beginList(2);
    Codec<std::optional<Time>>::encode(out, bucket.due);
    out.beginList(bucket.entries.size());
    bucket.entries.visitFrom(Time::min(), [&](Time /*time*/, const internal::Bucket::Entry& entry) {
      out.beginList(2);
      bucket.tuples.encode(entry.place, out);
      out.writeBool(entry.isOwedRow);
      return true;
    });
  }

  static internal::Bucket decode(Decoder& in) {
    internal::Bucket bucket;
    internal::expectList(in, 2);
    bucket.due = Codec<std::optional<Time>>::decode(in);
    for (std::size_t left = in.readListSize(); left > 0; --left) {
      internal::expectList(in, 2);
      const internal::StoredTuple tuple = Codec<internal::StoredTuple>::decode(in);
      bucket.entries.add(tuple.heritage.time, {bucket.tuples.add(tuple), in.readBool()});
    }
    return bucket;
  }
};

namespace internal {
namespace {

class IntervalJoinBolt final : public JoinBolt {
 public:
  IntervalJoinBolt(detail::JoinQuery query, nanoseconds lower, nanoseconds upper, std::optional<Side> table = {})
      : JoinBolt(std::move(query), {}), lower_(lower), upper_(upper), table_(table) {}

  void onTimer(const Timer& timer, Collector& out) override {
    const auto side = timer.key.get<Side>(keySize());
    if (side > kRight) rejectSavedState("a bucket is of neither side");
    const BasicCollector rows = unanchored(out);
    Bucket& bucket = buckets_[timer.key];
    const Time now = watermark();
    std::size_t expired = 0;
    bucket.entries.visitFrom(Time::min(), [&](Time time, const Bucket::Entry& entry) {
      const Time deadline = deadlineOf(side, time);
      if (deadline == Time::max()) rejectSavedState("a tuple would wait for ever");
      if (deadline >= now) return false;
      if (entry.isOwedRow) emitUnmatched(side, bucket.tuples.show(entry.place, viewer(side)), rows.at(deadline));
      ++expired;
      return true;
    });
    if (expired == bucket.entries.size()) return buckets_.erase(timer.key);
    bucket.entries.dropFirst(static_cast<std::ptrdiff_t>(expired));
    // What this search passes over goes at the next timer, so no entry is passed twice.
    Time next = lastInBucketOf(bucket.entries.firstTime());
    bucket.entries.visitFrom(Time::min(), [&](Time time, const Bucket::Entry& entry) {
      if (entry.isOwedRow) next = time;
      return !entry.isOwedRow;
    });
    bucket.due.reset();
    wakeAfter(timer.key, bucket, side, next);
  }

 private:
  /// How far from a tuple its partners may be, both included.
  struct Reach {
    nanoseconds from;
    nanoseconds to;
  };

  void checkSettings() const override {
    if (lower_ > upper_) {
      throw TopologyError{
          fmt::format("the interval's lower bound, {}, is above its upper, {}", describe(lower_), describe(upper_))};
    }
    if (lower_ < -kMaxWindowSpan || upper_ > kMaxWindowSpan) {
      throw TopologyError{"the interval's bounds must be within 100 years"};
    }
  }

  [[nodiscard]] std::string describeSettings() const override {
    return fmt::format("from {} to {}", describe(lower_), describe(upper_));
  }

  void openState(TaskContext& context) override {
    State& state = context.state();
    width_ = std::max(upper_ - lower_ + nanoseconds{1}, kNarrowestBucket);
    buckets_ = state.value<Bucket>("bora.buckets");
    timers_ = state.timers("bora.deadlines", TimeDomain::Event);
    if (table_) tableEnd_.open(context, isRestored());
  }

  [[nodiscard]] Inputs sidesAmong(Inputs inputs) const override {
    return table_ ? TableEnd::sidesAmong(std::move(inputs)) : inputs;
  }

  void hear(const Tuple& signal, const BasicCollector& out) override {
    if (!table_) return JoinBolt::hear(signal, out);
    tableEnd_.hear();
  }

  bool absorb(const Arrival& arrival, const BasicCollector& out) override {
    const Time time = eventTimeOf(arrival.tuple, std::max(std::chrono::abs(lower_), std::chrono::abs(upper_)));
    if (time < watermark()) return false;
    const Side side = arrival.side;
    const bool isOwedRow = (!arrival.key || !match(arrival, time, out)) && isOuter(side);
    const bool mayPartnerCome = arrival.key && !(table_ == otherThan(side) && tableEnd_.hasCome());
    if (!mayPartnerCome) {
      if (isOwedRow) emitUnmatched(side, arrival.tuple, out.at(deadlineOf(side, time)));
      return true;
    }
    const KeyArgument key{*arrival.key, side, bucketOf(time)};
    Bucket& bucket = buckets_[key];
    if (side == table_ && bucket.entries.size() == 0) tableEnd_.noteKey(*arrival.key);
    bucket.entries.add(time, {bucket.tuples.add(arrival.tuple), isOwedRow});
    wakeAfter(key, bucket, side, isOwedRow ? time : lastInBucketOf(time));
    return true;
  }

  /// Emits the arrival's pairs, and tells whether there were any.
  bool match(const Arrival& arrival, Time time, const BasicCollector& out) {
    const Time from = time + reachOf(arrival.side).from;
    const Time to = time + reachOf(arrival.side).to;
    const Side other = otherThan(arrival.side);
    bool matched = false;
    for (std::int64_t number = bucketOf(from), last = bucketOf(to); number <= last; ++number) {
      const KeyArgument key{*arrival.key, other, number};
      const Bucket* const bucket = buckets_.find(key);
      if (bucket == nullptr) continue;
      settled_.clear();
      bucket->entries.visitFrom(from, [&](Time partnerTime, const Bucket::Entry& entry) {
        if (partnerTime > to) return false;
        const Tuple& partner = bucket->tuples.show(entry.place, viewer(other));
        const bool isPair = emitPair(arrival.side, arrival.tuple, partner, out, std::max(time, partnerTime));
        if (isOuter(other)) settled_.push_back(isPair && entry.isOwedRow);
        matched = matched || isPair;
        return true;
      });
      // A write would make the store save the bucket again.
      if (std::find(settled_.begin(), settled_.end(), true) == settled_.end()) continue;
      auto isSettled = settled_.begin();
      buckets_[key].entries.visitFrom(from, [&](Time /*time*/, Bucket::Entry& entry) {
        if (*isSettled) entry.isOwedRow = false;
        return ++isSettled != settled_.end();
      });
    }
    return matched;
  }

  /// Sees that the bucket's timer comes as soon as the deadline of a tuple at `time` has passed, or sooner.
  void wakeAfter(const KeyArgument& key, Bucket& bucket, Side side, Time time) {
    const Time due = clampedSum(deadlineOf(side, time), nanoseconds{1});
    if (bucket.due && *bucket.due <= due) return;
    if (bucket.due) timers_.cancel(key, *bucket.due);
    timers_.set(key, due);
    bucket.due = due;
  }

  [[nodiscard]] Reach reachOf(Side side) const {
    return side == kLeft ? Reach{lower_, upper_} : Reach{-upper_, -lower_};
  }
  /// The last time that a partner can have. It is never before the tuple's own, or its row could be late below.
  [[nodiscard]] Time deadlineOf(Side side, Time time) const {
    return clampedSum(time, std::max(reachOf(side).to, nanoseconds{0}));
  }
  [[nodiscard]] std::int64_t bucketOf(Time time) const {
    return static_cast<std::int64_t>(floorDivide(time.time_since_epoch().count(), width_.count()));
  }
  [[nodiscard]] Time lastInBucketOf(Time time) const {
    return clampedTime((WideInt{bucketOf(time)} + 1) * width_.count() - 1);
  }

  nanoseconds lower_;
  nanoseconds upper_;
  std::optional<Side> table_;
  TableEnd tableEnd_;  // only with a table
  nanoseconds width_{};
  /// By the join's key, the side and the bucket's number.
  ValueState<Bucket> buckets_;
  Timers timers_;
  /// For each entry that `match` has tried in one bucket, whether that was its first partner.
  std::vector<bool> settled_;
};

}  // namespace

std::unique_ptr<Bolt> makeIntervalLookupJoin(detail::JoinQuery query, nanoseconds lower, nanoseconds upper,
                                             Side table) {
  return std::make_unique<IntervalJoinBolt>(std::move(query), lower, upper, table);
}

}  // namespace internal

std::unique_ptr<Bolt> IntervalJoin::operator()() const {
  return std::make_unique<internal::IntervalJoinBolt>(query_, lower_, upper_);
}

}  // namespace bora
