// A stream of elements of one type. See docs/streams.md.
// For the thread that builds the topology. The functions run in tasks, each of which has its own copies.
#pragma once

#include <bora/streams/async.hpp>
#include <bora/streams/mistake.hpp>
#include <bora/streams/untyped_stream.hpp>

/// For elements that are about to leave their task.
#define BORA_DETAIL_CHECK_PORTABLE(Type)                                                                     \
  static_assert(::bora::detail::Portable<Type>,                                                              \
                "this type cannot go from one task to another: use numbers, strings, times, containers and " \
                "plain structs of those, or give it a bora::Codec")

namespace bora {

template <class K, class T>
class KeyedStream;

namespace detail {

template <class Source>
concept BoltSource = SourceOf<Source, Bolt> || SourceOf<Source, BasicBolt>;

/// What `flatMap` gives, or `void` if `F` does not fit.
template <class U, class T, class F>
auto flatElement() {
  if constexpr (!std::is_void_v<U>) {
    return std::type_identity<std::conditional_t<Callable<F, const T&, Emit<U>&>, U, void>>{};
  } else if constexpr (!Producer<F, const T&>) {
    return std::type_identity<void>{};
  } else if constexpr (kIsOptional<ResultOf<F, const T&>>) {
    return std::type_identity<typename ResultOf<F, const T&>::value_type>{};
  } else if constexpr (requires(ResultOf<F, const T&> range) { std::begin(range); }) {
    return std::type_identity<std::iter_value_t<decltype(std::begin(std::declval<ResultOf<F, const T&>&>()))>>{};
  } else {
    return std::type_identity<void>{};
  }
}

/// Reads a struct by the names of its members and anything else by position, unless `given` names the fields.
template <class T>
struct TupleReading {
  explicit TupleReading(const Fields& given)
      : fields(chooseFields(fieldsOf<T>(), given)),
        entry(Selection{!given.empty() || NamedMembers<T> ? fields : Fields{}, fields.size()}) {}
  operator Reading() const { return {entry, fields}; }  // NOLINT(google-explicit-constructor)

  Fields fields;
  ReadStep<T> entry;
};

}  // namespace detail

/// A handle on one place in a topology, which is cheap to copy. Each call adds to the topology at once, and a stream
/// that is used twice gives all its elements to both. Neighbouring steps run in one task, which has its own copy of
/// each function, and calls its `prepare(TaskContext&)` if it has one. An element lasts for the call that it is given
/// to, so it may be or hold a view. Mistakes that the compiler cannot see throw `TopologyError`.
template <class T>
class Stream {
 public:
  using Element = T;

  explicit Stream(const detail::UntypedStream& untyped) : untyped_(untyped) {}

  /// `function(element)` gives the new element.
  template <class F>
  auto map(F function) const {
    constexpr bool kFits = detail::Producer<F, const T&>;
    static_assert(kFits, "map needs a copyable function that takes the stream's element and returns a value");
    if constexpr (kFits) {
      return then<detail::ResultOf<F, const T&>>(detail::MapStep<T, F>{std::move(function)});
    } else {
      return detail::Mistake{};
    }
  }

  /// Keeps the elements for which `test(element)` is true.
  template <class F>
  auto filter(F test) const {
    constexpr bool kFits = detail::Test<F, T>;
    static_assert(kFits, "filter needs a copyable function that takes the stream's element and returns a bool");
    if constexpr (kFits) {
      return then<T>(detail::FilterStep<T, F>{std::move(test)});
    } else {
      return detail::Mistake{};
    }
  }

  /// `function(element)` returns a range or an optional. With `flatMap<U>`, `function(element, emit)` calls
  /// `emit(U)` for each, which needs no container.
  template <class U = void, class F>
  auto flatMap(F function) const {
    using Item = typename decltype(detail::flatElement<U, T, F>())::type;
    constexpr bool kFits = !std::is_void_v<Item>;
    static_assert(kFits,
                  "flatMap needs a copyable function that takes the stream's element and returns a range or an "
                  "optional; flatMap<U> needs one that takes the element and a bora::Emit<U>");
    if constexpr (kFits) {
      return then<Item>(detail::FlatMapStep<T, Item, F>{std::move(function)});
    } else {
      return detail::Mistake{};
    }
  }

  /// Gives each element the event time `timeOf(element)`. With `delay`, the component's watermarks trail the latest
  /// time that it has emitted by so much.
  template <class F>
  auto eventTime(F timeOf, std::optional<std::chrono::milliseconds> delay = std::nullopt) const {
    constexpr bool kFits = detail::Yields<F, Time, const T&>;
    static_assert(kFits,
                  "eventTime needs a copyable function that takes the stream's element and returns a bora::Time");
    if constexpr (kFits) {
      return Stream{untyped_.timedBy(detail::TimeStep<T, F>{std::move(timeOf)}, delay)};
    } else {
      return detail::Mistake{};
    }
  }

  /// A stream for each test and one for the rest. An element goes to that of the first test that it passes.
  template <class... Tests>
  auto branch(Tests... tests) const {
    constexpr std::size_t kWays = sizeof...(Tests) + 1;
    constexpr bool kFits = kWays > 1 && (detail::Test<Tests, T> && ...);
    static_assert(kFits, "branch needs copyable functions that take the stream's element and return a bool");
    if constexpr (kFits) {
      const auto ways = untyped_.split(detail::BranchStep<T, Tests...>{std::move(tests)...}, kWays);
      return [&]<std::size_t... kAt>(std::index_sequence<kAt...> /*places*/) {
        return std::array<Stream, kWays>{Stream{ways[kAt]}...};
      }(std::make_index_sequence<kWays>{});
    } else {
      return std::array<detail::Mistake, kWays>{};
    }
  }

  /// The elements of this stream and the others, in no order.
  template <class... Others>
  auto merge(const Others&... others) const {
    constexpr bool kFits = (std::is_same_v<Others, Stream> && ...);
    static_assert(kFits || detail::AnyMistake<Others...>, "merge needs streams whose elements have the same type");
    if constexpr (kFits) {
      Stream all = *this;
      ((all.untyped_ = all.untyped_.merged(others.untyped_)), ...);
      return all;
    } else {
      return detail::Mistake{};
    }
  }

  /// Brings elements with equal `keyOf(element)` to one task. Without a function, the element is its own key.
  template <class F = std::identity>
  auto keyBy(F keyOf = {}) const {
    constexpr bool kFits = detail::Producer<F, const T&>;
    static_assert(kFits, "keyBy needs a copyable function that takes the stream's element and returns its key");
    if constexpr (kFits) {
      using K = detail::ResultOf<F, const T&>;
      BORA_DETAIL_CHECK_PORTABLE(K);
      if constexpr (detail::Portable<K>) {
        return KeyedStream<K, T>{
            {untyped_.then(detail::KeyStep<T, F>{std::move(keyOf)}, untyped_.fields()), detail::packedTypeOf<K>()}};
      } else {
        return detail::Mistake{};
      }
    } else {
      return detail::Mistake{};
    }
  }

  /// Windows over all the elements, whose key is the empty `std::tuple<>`.
  auto window(Windows windows) const {
    return keyBy([](const T& /*element*/) { return std::tuple<>{}; }).window(std::move(windows));
  }

  /// Takes a rate, for a `BernoulliSampler`, or any other sampler. Aggregate what is left with `estimate`.
  template <class Sampler>
  auto sample(Sampler sampler) const {
    constexpr bool kFits = std::is_arithmetic_v<Sampler> || detail::BoltSource<Sampler>;
    static_assert(kFits, "sample needs a rate or a sampler");
    if constexpr (!kFits) {
      return detail::Mistake{};
    } else if constexpr (std::is_arithmetic_v<Sampler>) {
      return crossing([&](const auto& way) { return untyped_.sampled(static_cast<double>(sampler), way); });
    } else {
      return crossing(
          [&](const auto& way) { return untyped_.sampled(detail::toFactory<Component>(std::move(sampler)), way); });
    }
  }

  /// Spreads the elements over the tasks of a new component, in which the next steps run.
  auto shuffle() const {
    return crossing([&](const detail::Crossing& way) { return untyped_.shuffled(way); });
  }

  /// Passes the elements through a bolt, grouped by some of their fields or else shuffled. Its default stream is read
  /// as `StreamBuilder::source` reads a spout's.
  template <class U, class Source>
  auto through(std::string_view id, Source bolt, const Fields& groupBy = {}, const Fields& outputFields = {}) const {
    using Both = std::pair<T, U>;
    static_assert(detail::BoltSource<Source>, "through needs a bolt, or a function that returns a unique_ptr to one");
    BORA_DETAIL_CHECK_PORTABLE(Both);
    if constexpr (detail::BoltSource<Source> && detail::Portable<Both>) {
      return Stream<U>{untyped_.through(id, detail::toFactory<Component>(std::move(bolt)), detail::WriteStep<T>{},
                                        groupBy, detail::TupleReading<U>{outputFields})};
    } else {
      return detail::Mistake{};
    }
  }

  /// `call(element, reply)` begins a call to a service and returns; the `Reply<U>` is given the result later, from any
  /// thread. Each task's results keep the order of its elements. A call that fails or times out fails its element,
  /// unless there is a `fallback(element, cause)` to give the result, which runs on a thread of its own.
  template <class U, class F, class Fallback = std::nullptr_t>
  auto mapAsync(std::string_view id, F call, const AsyncOptions& options = {}, Fallback fallback = nullptr) const {
    constexpr bool kFits = detail::Callable<F, const T&, Reply<U>>;
    constexpr bool kRecovers =
        std::is_null_pointer_v<Fallback> || detail::Yields<Fallback, U, const T&, std::string_view>;
    static_assert(kFits, "mapAsync<U> needs a copyable function that takes the stream's element and a bora::Reply<U>");
    static_assert(kRecovers,
                  "the fallback of mapAsync<U> must be a copyable function that takes the stream's element and a "
                  "std::string_view, and returns a U");
    if constexpr (kFits && kRecovers) {
      using Both = std::pair<T, U>;
      BORA_DETAIL_CHECK_PORTABLE(Both);
      if constexpr (detail::Portable<Both>) {
        const detail::TypedCaller<T, U, F, Fallback> caller{std::move(call), std::move(fallback)};
        const auto bolt = detail::asyncBolt(detail::toFactory<detail::Caller>(caller), detail::fieldsOf<U>(), options);
        Stream<U> results = through<U>(id, bolt, options.groupBy);
        results.untyped_.keepOrder();
        return results;
      } else {
        return detail::Mistake{};
      }
    } else {
      return detail::Mistake{};
    }
  }

  /// Calls `function(element)`, in the task that has the element. A replay or a rollback calls it again.
  template <class F>
  void forEach(F function) const {
    constexpr bool kFits = detail::Callable<F, const T&>;
    static_assert(kFits, "forEach needs a copyable function that takes the stream's element");
    if constexpr (kFits) untyped_.endWith(detail::ForEachStep<T, F>{std::move(function)});
  }

  /// Writes the elements to standard output, as `PrintBolt` does.
  void print() const {
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (detail::Portable<T>) untyped_.print(detail::WriteStep<T>{});
  }

  /// Ends in a bolt, such as a `FileSink`, grouped by some of the fields or else shuffled. Returns its `BoltDeclarer`.
  template <class Source>
  auto to(std::string_view id, Source bolt, int executors = 1, const Fields& groupBy = {}) const {
    static_assert(detail::BoltSource<Source>, "to needs a bolt, or a function that returns a unique_ptr to one");
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (detail::BoltSource<Source> && detail::Portable<T>) {
      return untyped_.to(id, detail::toFactory<Component>(std::move(bolt)), detail::WriteStep<T>{}, executors, groupBy);
    } else {
      return detail::Mistake{};
    }
  }

  /// Emits the elements on a stream of this name, for ordinary bolts to subscribe to. Returns the component's id.
  std::string publish(std::string_view stream) const {
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (detail::Portable<T>) return untyped_.publish(stream, detail::WriteStep<T>{});
    return {};
  }

  /// Names the fields that bolts and sinks see.
  Stream fields(Fields names) const { return Stream{untyped_.renamed(std::move(names))}; }

  // These are about the component that the last step runs in, and so about all the steps that are fused with it.

  /// Its id, by which checkpoints know its state.
  Stream name(std::string_view id) const {
    untyped_.setName(id);
    return *this;
  }
  /// Its number of executors. Components that are added below it start with the same.
  Stream parallelism(int executors) const {
    untyped_.setParallelism(executors);
    return *this;
  }
  template <class Setting>
  Stream configure(std::string_view key, const Setting& value) const {
    untyped_.configure(Config{}.set(key, value));
    return *this;
  }
  /// See `setWatermarkDelay`, `setIdleTimeout` and `useIngestionTime` in <bora/topology_builder.hpp>.
  Stream watermarkDelay(std::chrono::milliseconds delay) const {
    return configure("topology.watermark.delay.ms", delay.count());
  }
  Stream idleTimeout(std::chrono::milliseconds timeout) const {
    return configure("topology.watermark.idle.ms", timeout.count());
  }
  Stream ingestionTime() const {
    untyped_.useIngestionTime();
    return *this;
  }

 private:
  template <class U>
  friend class Stream;

  template <class U>
  Stream<U> then(const detail::Step& step) const {
    return Stream<U>{untyped_.then(step, std::is_same_v<U, T> ? untyped_.fields() : detail::fieldsOf<U>())};
  }

  template <class Cross>
  auto crossing([[maybe_unused]] const Cross& cross) const {
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (detail::Portable<T>) {
      return Stream{cross(detail::Crossing{detail::WriteStep<T>{}, detail::ReadStep<T>{}})};
    } else {
      return detail::Mistake{};
    }
  }

  detail::UntypedStream untyped_;
};

}  // namespace bora
