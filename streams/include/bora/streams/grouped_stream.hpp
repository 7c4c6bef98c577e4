// The aggregates and estimates that keyed and windowed streams share. See docs/streams.md.
// For the thread that builds the topology. The functions run in tasks, each of which has its own copies.
#pragma once

#include <bora/streams/stream.hpp>

namespace bora {
namespace detail {

/// A window gives panes. Without one, each key gives a pair when input ends.
template <class K, class V, bool kWindowed>
using ResultRow = std::conditional_t<kWindowed, Pane<K, V>, std::pair<K, V>>;

/// Without `timing` and `retract`, unless `query` may give a window several panes.
Fields withoutUnusedTiming(Fields paneFields, const WindowQuery& query);

template <class K, class V, bool kWindowed>
Fields resultFields(const UntypedKeyedStream& keyed, const std::string& name) {
  if constexpr (kWindowed) return withoutUnusedTiming(fieldsOf<Pane<K, V>>(name), *keyed.query);
  Fields fields = fieldsOf<K>("key");
  RowOf<V>::addFields(fields, name);
  return fields;
}

/// From the row of a `WindowAggregate`.
template <class K, class V, bool kWindowed>
ResultRow<K, V, kWindowed> readAggregate(RowReader& in) {
  Pane<K, V> pane{unpack<K>(in.next()), readBounds(in), unpack<V>(in.next())};
  if constexpr (kWindowed) {
    return withTiming(std::move(pane), in);
  } else {
    return {std::move(pane.key), std::move(pane.value)};
  }
}

/// From the row of an `Estimator`.
template <class K, bool kWindowed>
ResultRow<K, Estimate, kWindowed> readEstimate(RowReader& in) {
  if constexpr (kWindowed) {
    return {unpack<K>(in.next()), readBounds(in), RowOf<Estimate>::read(in)};
  } else {
    return {unpack<K>(in.next()), RowOf<Estimate>::read(in)};
  }
}

template <class T>
T readPacked(RowReader& in) {
  return unpack<T>(in.next());
}

/// A function that takes a copy of the accumulator, or returns a new one, would compile and change nothing.
template <class F, class A, class T>
concept Changes = Callable<F, A&, const T&> && std::is_void_v<ResultOf<F, A&, const T&>> &&
                  (std::is_member_pointer_v<F> || !Callable<F, A&&, const T&>);

template <class T>
concept Number = std::is_arithmetic_v<T> || (kIsOptional<T> && std::is_arithmetic_v<typename T::value_type>);

}  // namespace detail

/// Says what to estimate of each key and window. Each call gives a stream of results whose value is an `Estimate`.
/// `valueOf(element)` returns a number, or an optional one.
template <class K, class T, bool kWindowed>
class EstimatedStream {
 public:
  EstimatedStream(detail::UntypedKeyedStream keyed, Estimator estimator)
      : keyed_(std::move(keyed)), estimator_(std::move(estimator)) {}

  auto countByKey() const { return add("count", Estimator{estimator_}.count(), nullptr); }
  template <class F>
  auto sum(F valueOf) const {
    return addOf("sum", Estimator{estimator_}.sum("value"), std::move(valueOf));
  }
  template <class F>
  auto mean(F valueOf) const {
    return addOf("mean", Estimator{estimator_}.mean("value"), std::move(valueOf));
  }
  /// The least value with the share `rank` at or below it.
  template <class F>
  auto quantile(F valueOf, double rank) const {
    return addOf("quantile", Estimator{estimator_}.quantile("value", rank), std::move(valueOf));
  }

 private:
  template <class F>
  auto addOf(const std::string& name, const Estimator& estimator, F valueOf) const {
    constexpr bool kFits = requires {
      requires detail::Producer<F, const T&>;
      requires detail::Number<detail::ResultOf<F, const T&>>;
    };
    static_assert(kFits, "an estimate needs a copyable function that takes the stream's element and returns a number");
    if constexpr (kFits) {
      return add(name, estimator, std::move(valueOf));
    } else {
      return detail::Mistake{};
    }
  }

  template <class F>
  auto add(const std::string& name, const Estimator& estimator, F valueOf) const {
    using Result = detail::ResultRow<K, Estimate, kWindowed>;
    return Stream<Result>{keyed_.estimated(estimator,
                                           detail::KeyedWriteStep<K, T, F>{keyed_.packLate(), std::move(valueOf)},
                                           {detail::ReadStep<Result, detail::readEstimate<K, kWindowed>>{},
                                            detail::resultFields<K, Estimate, kWindowed>(keyed_, name)})};
  }

  detail::UntypedKeyedStream keyed_;
  Estimator estimator_;
};

namespace detail {

/// Elements are combined in any order and grouping, also before the shuffle, so that must not change a result.
template <class Self, class K, class T, bool kWindowed>
class GroupedStream {
 public:
  explicit GroupedStream(UntypedKeyedStream keyed) : keyed_(std::move(keyed)) {}

  /// The number of elements, as a `std::int64_t`.
  auto countByKey() const {
    return fold<std::int64_t>(
        "count", "count", CountOne{}, [](std::int64_t& count, std::int64_t more) { count += more; }, std::identity{});
  }

  /// `function(element, element)` makes one of two.
  template <class F>
  auto reduce(F function) const {
    constexpr bool kFits = Yields<F, T, const T&, const T&>;
    constexpr bool kKeeps = Keepable<T> && std::copyable<T> && std::default_initializable<T>;
    static_assert(kFits, "reduce needs a copyable function that takes two of the stream's elements and returns one");
    static_assert(!kFits || kKeeps,
                  "reduce keeps elements in state, so they must own their data (std::string, not std::string_view) "
                  "and be made of numbers, strings, times, containers and plain structs, or have a bora::Codec");
    if constexpr (kFits && kKeeps) {
      const Reducer<T, F> reducer{std::move(function)};
      return fold<std::optional<T>>("reduce", "value", reducer, reducer,
                                    [](const std::optional<T>& reduced) { return reduced.value_or(T{}); });
    } else {
      return Mistake{};
    }
  }

  /// An accumulator starts as `A{}`. `add(A&, element)` and `merge(A&, const A&)` change it, and the result is
  /// `finish(const A&)`.
  template <class A, class Add, class Merge, class Finish = std::identity>
  auto aggregate(Add add, Merge merge, Finish finish = {}) const {
    constexpr bool kKeeps = Keepable<A> && std::copyable<A> && std::default_initializable<A>;
    constexpr bool kFits = Changes<Add, A, T> && Changes<Merge, A, A> && Producer<Finish, const A&>;
    static_assert(kKeeps,
                  "an accumulator is kept in state, so it must own its data (std::string, not std::string_view) and "
                  "be made of numbers, strings, times, containers and plain structs, or have a bora::Codec");
    static_assert(!kKeeps || kFits,
                  "aggregate<A> needs copyable functions add(A&, element) and merge(A&, const A&) that return "
                  "nothing, and may take finish(const A&), which returns the result");
    if constexpr (kKeeps && kFits) {
      return fold<A>("aggregate", "value", std::move(add), std::move(merge), std::move(finish));
    } else {
      return Mistake{};
    }
  }

  /// Estimates of the whole stream from what the samplers above have left of it.
  EstimatedStream<K, T, kWindowed> estimate(double confidence = 0.95) const {
    return {keyed_, Estimator{}.confidence(confidence)};
  }

  /// Estimates with a relative error of at most `error`, for which Bora samples as it sees fit. See docs/goals.md.
  EstimatedStream<K, T, kWindowed> within(double error, double confidence = 0.95) const {
    return {keyed_, Estimator{}.within(error, confidence)};
  }

  /// Lets exact aggregates describe a sample. Without this they are refused below a sampler.
  Self ignoreWeights() const {
    UntypedKeyedStream changed = keyed_;
    changed.ignoresWeights = true;
    return Self{std::move(changed)};
  }

  /// `handle(Stream<T>)` is called once for each window or join that is then added, with the elements that come too
  /// late for it. Elements then cross the shuffle one by one.
  template <class F>
  auto onLate(F handle) const {
    constexpr bool kFits = Callable<F, Stream<T>>;
    static_assert(kFits, "onLate needs a copyable function that takes a bora::Stream of the late elements");
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (kFits && Portable<T>) {
      UntypedKeyedStream changed = keyed_;
      changed.late = {packElement<T>, ReadStep<T, readPacked<T>>{Selection{{"element"}}}.clone(),
                      [call = std::move(handle)](const UntypedStream& late) mutable { call(Stream<T>{late}); }};
      return Self{std::move(changed)};
    } else {
      return Mistake{};
    }
  }

 private:
  friend const UntypedKeyedStream& untypedOf(const GroupedStream& grouped) { return grouped.keyed_; }

  template <class A, class Add, class Merge, class Finish>
  auto fold(std::string_view kind, const std::string& field, Add add, Merge merge, Finish finish) const {
    using V = ResultOf<Finish, const A&>;
    using Result = ResultRow<K, V, kWindowed>;
    BORA_DETAIL_CHECK_PORTABLE(V);
    if constexpr (Portable<V>) {
      const PartialMerger<A, Merge, Finish> merger{std::move(merge), std::move(finish), keyed_.ignoresWeights};
      return Stream<Result>{keyed_.aggregated(
          kind, keyed_.windowAggregate().aggregate(merger),
          CombineStep<K, T, A, Add>{keyed_.slices(), keyed_.packLate(), std::move(add)},
          {ReadStep<Result, readAggregate<K, V, kWindowed>>{}, resultFields<K, V, kWindowed>(keyed_, field)})};
    } else {
      return Mistake{};
    }
  }

  UntypedKeyedStream keyed_;
};

}  // namespace detail
}  // namespace bora
