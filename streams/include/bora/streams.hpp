// Builds topologies from typed streams and lambdas. See docs/streams.md.
// One thread builds. Each task then runs its own copies of the functions, so only what they point to can be shared.
//
//   bora::StreamBuilder{builder}
//       .source<Trade>("trades", bora::FileSpout{"trades.csv"}.eventTime("time"), 2)
//       .filter([](const Trade& trade) { return trade.size > 100; })
//       .keyBy(&Trade::ticker)
//       .window(bora::Tumbling{1min})
//       .countByKey()
//       .print();
#pragma once

#include <bora/streams/keyed_stream.hpp>

namespace bora {

/// Starts streams, which add their components to a `TopologyBuilder` beside any others. That must outlast this and
/// its streams; the topology needs neither.
class StreamBuilder {
 public:
  /// A count for `generate`.
  static constexpr std::uint64_t kEndless = UINT64_MAX;

  explicit StreamBuilder(TopologyBuilder& builder) : sources_(builder) {}

  /// Adds a spout, and reads each tuple of its default stream as a `T`: a struct from the fields that have the names
  /// of its members, and any other type from all the fields in their order. `fields` names others to take.
  template <class T, class Source>
  auto source(std::string_view id, Source spout, int executors = 1, const Fields& fields = {}) const {
    constexpr bool kFits = detail::SourceOf<Source, Spout>;
    static_assert(kFits, "source needs a spout, or a function that returns a unique_ptr to one");
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (kFits && detail::Portable<T>) {
      return Stream<T>{
          sources_.spout(id, detail::toFactory<Spout>(std::move(spout)), executors, detail::TupleReading<T>{fields})};
    } else {
      return detail::Mistake{};
    }
  }

  /// Reads a stream of a spout or bolt that is added in some other way, as `source` does.
  template <class T>
  auto from(std::string_view component, std::string_view stream = kDefaultStream, const Fields& fields = {}) const {
    BORA_DETAIL_CHECK_PORTABLE(T);
    if constexpr (detail::Portable<T>) {
      return Stream<T>{sources_.existing(component, stream, detail::TupleReading<T>{fields})};
    } else {
      return detail::Mistake{};
    }
  }

  /// Adds a spout whose elements are `make(0)` to `make(count - 1)`, shared out among its tasks and never encoded. A
  /// replay or a restore asks for an index again, and must get the same element.
  template <class F>
  auto generate(std::string_view id, std::uint64_t count, F make, int executors = 1) const {
    constexpr bool kFits = detail::Producer<F, std::uint64_t>;
    static_assert(kFits, "generate needs a copyable function that takes a std::uint64_t and returns an element");
    if constexpr (kFits) {
      using T = detail::ResultOf<F, std::uint64_t>;
      return Stream<T>{
          sources_.indexes(id, count, executors, {detail::GenerateStep<F>{std::move(make)}, detail::fieldsOf<T>()})};
    } else {
      return detail::Mistake{};
    }
  }

  /// Adds a spout whose elements are copies of those of `range`.
  template <class Range>
  auto fromRange(std::string_view id, Range&& range, int executors = 1) const {
    constexpr bool kFits = requires { std::begin(range) != std::end(range); };
    static_assert(kFits, "fromRange needs a container or another range");
    if constexpr (kFits) {
      const auto items = std::make_shared<std::vector<std::iter_value_t<decltype(std::begin(range))>>>();
      for (auto&& item : range) items->push_back(item);
      const auto itemAt = [items](std::uint64_t index) -> decltype(auto) { return std::as_const(*items)[index]; };
      return generate(id, items->size(), itemAt, executors);
    } else {
      return detail::Mistake{};
    }
  }

 private:
  detail::UntypedSources sources_;
};

}  // namespace bora

#undef BORA_DETAIL_CHECK_PORTABLE
