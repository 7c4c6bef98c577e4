// Streams whose elements are grouped by key, and by window. See docs/streams.md.
// For the thread that builds the topology. The functions run in tasks, each of which has its own copies.
#pragma once

#include <bora/streams/grouped_stream.hpp>
#include <bora/streams/process.hpp>

namespace bora {

template <class K, class T>
class WindowedStream;

namespace detail {

/// Keys whose equal values have equal bytes.
template <class Left, class Right>
concept SameKey = std::is_same_v<Left, Right> || (Text<Left> && Text<Right>) ||
                  (std::is_integral_v<Left> && std::is_integral_v<Right> && sizeof(Left) > 1 && sizeof(Right) > 1);

template <JoinKind kKind, class Left, class Right>
using JoinedPair =
    std::pair<std::conditional_t<kKind == JoinKind::Right || kKind == JoinKind::Full, std::optional<Left>, Left>,
              std::conditional_t<kKind == JoinKind::Left || kKind == JoinKind::Full, std::optional<Right>, Right>>;

/// From the row of an `IntervalJoin`.
template <class Pair>
Pair readPair(RowReader& in) {
  in.next().readEncoded();
  return {unpack<typename Pair::first_type>(in.next()), unpack<typename Pair::second_type>(in.next())};
}

/// From the row of a `WindowJoin`.
template <class K, class Pair>
Pane<K, Pair> readJoinedPane(RowReader& in) {
  K key = unpack<K>(in.next());
  Pair pair{unpack<typename Pair::first_type>(in.next()), unpack<typename Pair::second_type>(in.next())};
  return {std::move(key), readBounds(in), std::move(pair)};
}

template <class K, class Other>
inline constexpr bool kJoinsWith = false;
template <class K, class OtherKey, class U>
inline constexpr bool kJoinsWith<K, KeyedStream<OtherKey, U>> = SameKey<K, OtherKey>;

template <JoinKind kKind, bool kWindowed, class K, class T, class Other>
auto joinStreams([[maybe_unused]] const UntypedKeyedStream& left, [[maybe_unused]] const Other& right,
                 [[maybe_unused]] const decltype(UntypedKeyedStream::Join::interval)& interval) {
  static_assert(kJoinsWith<K, Other> || AnyMistake<Other>,
                "join needs another stream after its keyBy, with a key of the same type");
  if constexpr (kJoinsWith<K, Other>) {
    using U = typename Other::Element;
    using Pair = JoinedPair<kKind, T, U>;
    BORA_DETAIL_CHECK_PORTABLE(Pair);
    if constexpr (Portable<Pair>) {
      const KeyedWriteStep<K, T> leftExit{packElement<T>};
      const KeyedWriteStep<typename Other::KeyType, U> rightExit{packElement<U>};
      const UntypedKeyedStream::Join join{kKind, interval, leftExit, rightExit, packedTypeOf<std::pair<T, U>>()};
      if constexpr (kWindowed) {
        const ReadStep<Pane<K, Pair>, readJoinedPane<K, Pair>> entry{};
        return Stream<Pane<K, Pair>>{
            left.joined(untypedOf(right), join, {entry, resultFields<K, Pair, true>(left, "value")})};
      } else {
        return Stream<Pair>{left.joined(untypedOf(right), join, {ReadStep<Pair, readPair<Pair>>{}, fieldsOf<Pair>()})};
      }
    } else {
      return Mistake{};
    }
  } else {
    return Mistake{};
  }
}

}  // namespace detail

/// What `keyBy` gives. Its aggregates give a `std::pair` of each key and its value when input ends.
template <class K, class T>
class KeyedStream : public detail::GroupedStream<KeyedStream<K, T>, K, T, false> {
 public:
  using KeyType = K;
  using Element = T;
  using KeyedStream::GroupedStream::GroupedStream;

  WindowedStream<K, T> window(Windows windows) const {
    detail::UntypedKeyedStream windowed = untypedOf(*this);
    windowed.query = {std::move(windows)};
    return WindowedStream<K, T>{std::move(windowed)};
  }

  /// A `std::pair` of each element with each of `other` that has its key, and a time from `lower` to `upper` after
  /// its own. In an outer join, a side that may be missing is optional.
  template <JoinKind kKind = JoinKind::Inner, class Other>
  auto join(const Other& other, std::chrono::nanoseconds lower, std::chrono::nanoseconds upper) const {
    return detail::joinStreams<kKind, false, K, T>(untypedOf(*this), other, std::pair{lower, upper});
  }

  /// Calls `onElement(element, context)`, and `onTimer(context)` for each timer that is due. `context` is a
  /// `KeyContext<K, Out, S>&`, which holds an `S` for each key and emits `Out`.
  template <class Out, class S, class OnElement, class OnTimer = std::nullptr_t>
  auto process(OnElement onElement, OnTimer onTimer = nullptr, const StateOptions& options = {}) const {
    using Context = KeyContext<K, Out, S>;
    constexpr bool kKeeps = detail::Keepable<S> && std::default_initializable<S>;
    static_assert(kKeeps,
                  "the state of process must own its data (std::string, not std::string_view) and be made of "
                  "numbers, strings, times, containers and plain structs, or have a bora::Codec");
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (kKeeps && detail::Portable<T>) {
      constexpr bool kFits = detail::Callable<OnElement, const T&, Context&> &&
                             (std::is_null_pointer_v<OnTimer> || detail::Callable<OnTimer, Context&>);
      static_assert(kFits,
                    "process<Out, State> needs a copyable function of (element, auto& context), and may take one of "
                    "(auto& context) for timers");
      if constexpr (kFits) {
        const detail::ProcessStep<K, T, Out, S, OnElement, OnTimer> step{std::move(onElement), std::move(onTimer),
                                                                         options};
        return Stream<Out>{untypedOf(*this).processed(detail::KeyedWriteStep<K, T>{detail::packElement<T>},
                                                      {step, detail::fieldsOf<Out>()})};
      } else {
        return detail::Mistake{};
      }
    } else {
      return detail::Mistake{};
    }
  }
};

/// What `window` gives. Its aggregates give a `Pane` for each key and window. The settings are those of
/// `WindowAggregate`: see docs/windows.md.
template <class K, class T>
class WindowedStream : public detail::GroupedStream<WindowedStream<K, T>, K, T, true> {
 public:
  using WindowedStream::GroupedStream::GroupedStream;

  WindowedStream byProcessingTime() const { return with(&detail::WindowQuery::byProcessingTime, true); }
  WindowedStream allowLateness(std::chrono::nanoseconds lateness) const {
    return with(&detail::WindowQuery::lateness, lateness);
  }
  WindowedStream trigger(const Trigger& when) const { return with(&detail::WindowQuery::trigger, when); }
  WindowedStream refine(Refinement refinement) const { return with(&detail::WindowQuery::refinement, refinement); }

  /// A pane whose value is a `std::pair`, for each element and each of `other` that shares its key and window. In an
  /// outer join, a side that may be missing is optional.
  template <JoinKind kKind = JoinKind::Inner, class Other>
  auto join(const Other& other) const {
    return detail::joinStreams<kKind, true, K, T>(untypedOf(*this), other, std::nullopt);
  }

 private:
  template <class Setting, class Given>
  WindowedStream with(Setting detail::WindowQuery::* setting, const Given& value) const {
    detail::UntypedKeyedStream changed = untypedOf(*this);
    *changed.query.*setting = value;
    return WindowedStream{std::move(changed)};
  }
};

}  // namespace bora
