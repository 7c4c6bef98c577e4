// Aggregates of the user's own, for `WindowAggregate::aggregate`. See docs/windows.md.
// A task calls its own copy of an aggregator, on its own thread. Several threads may copy the one that you gave at
// once.
#pragma once

#include <bora/component.hpp>
#include <bora/state.hpp>

namespace bora {

/// Folds tuples into an `Accumulator`, which starts as `Accumulator{}`, can be copied and has a `Codec`.
///
///   struct Visitors {
///     using Accumulator = std::set<std::string>;
///     bora::Fields fields() const { return {"visitors"}; }
///     std::string_view read(const bora::Tuple& in) const { return in.get<std::string_view>("user"); }
///     void add(Accumulator& users, std::string_view user) const { users.emplace(user); }
///     void merge(Accumulator& users, const Accumulator& more) const { users.insert(more.begin(), more.end()); }
///     bora::Values result(const Accumulator& users) const { return {users.size()}; }
///   };
///
/// `read` comes before any state changes, and is the place to refuse a tuple by throwing. What it returns may be a
/// view of the tuple. The order and grouping of `add` and `merge` must not matter. `result` gives a value for each of
/// `fields`. Each task has its own copy, and calls `prepare(TaskContext&)` on it if there is one. If there is a
/// `check(const OutputDeclarer&)`, it is called when the topology is built, and may throw `TopologyError`.
template <class A>
concept Aggregator =
    std::copy_constructible<A> && Storable<typename A::Accumulator> && std::copyable<typename A::Accumulator> &&
    requires(A aggregator, typename A::Accumulator& into, const typename A::Accumulator& from, const Tuple& tuple) {
      { aggregator.fields() } -> std::convertible_to<Fields>;
      aggregator.add(into, aggregator.read(tuple));
      aggregator.merge(into, from);
      { aggregator.result(from) } -> std::convertible_to<Values>;
    };

namespace detail {

/// Marks an aggregator of Bora's own that spares `result` its allocation, with a `writeResult` like that below.
struct WritesResults {};

class AnyAccumulator {
 public:
  virtual ~AnyAccumulator() = default;
  [[nodiscard]] virtual std::unique_ptr<AnyAccumulator> clone() const = 0;
  virtual void encode(Encoder& out) const = 0;
};

/// An `Aggregator` whose types are hidden.
class AnyAggregator {
 public:
  virtual ~AnyAggregator() = default;
  [[nodiscard]] virtual std::unique_ptr<AnyAggregator> clone() const = 0;
  [[nodiscard]] virtual std::string stateType() const = 0;
  virtual Fields fields() = 0;
  virtual void check(const OutputDeclarer& out) = 0;
  virtual void prepare(TaskContext& context) = 0;
  /// Decodes one from `saved`, or makes an empty one if that is null.
  [[nodiscard]] virtual std::unique_ptr<AnyAccumulator> make(Decoder* saved) const = 0;
  virtual void read(const Tuple& tuple) = 0;
  /// Adds what was read last.
  virtual void add(AnyAccumulator& into) = 0;
  virtual void merge(AnyAccumulator& into, const AnyAccumulator& from) = 0;
  /// Returns how many values it wrote.
  virtual std::size_t writeResult(const AnyAccumulator& from, Encoder& out) = 0;
};

template <Aggregator A>
class AggregatorOf final : public AnyAggregator {
 public:
  explicit AggregatorOf(A aggregator) : aggregator_(std::move(aggregator)) {}

  [[nodiscard]] std::unique_ptr<AnyAggregator> clone() const override {
    return std::make_unique<AggregatorOf>(aggregator_);
  }
  [[nodiscard]] std::string stateType() const override { return stateTypeOf<Accumulator>(); }
  Fields fields() override { return aggregator_.fields(); }
  void check([[maybe_unused]] const OutputDeclarer& out) override {
    if constexpr (requires { aggregator_.check(out); }) aggregator_.check(out);
  }
  void prepare([[maybe_unused]] TaskContext& context) override {
    if constexpr (requires { aggregator_.prepare(context); }) aggregator_.prepare(context);
  }
  [[nodiscard]] std::unique_ptr<AnyAccumulator> make(Decoder* saved) const override {
    return std::make_unique<Box>(saved != nullptr ? Codec<Accumulator>::decode(*saved) : Accumulator{});
  }
  void read(const Tuple& tuple) override { input_.emplace(aggregator_.read(tuple)); }
  void add(AnyAccumulator& into) override {
    if (input_) aggregator_.add(static_cast<Box&>(into).value, std::as_const(*input_));
  }
  void merge(AnyAccumulator& into, const AnyAccumulator& from) override {
    aggregator_.merge(static_cast<Box&>(into).value, static_cast<const Box&>(from).value);
  }
  std::size_t writeResult(const AnyAccumulator& from, Encoder& out) override {
    const Accumulator& accumulator = static_cast<const Box&>(from).value;
    if constexpr (std::derived_from<A, WritesResults>) {
      return aggregator_.writeResult(accumulator, out);
    } else {
      const Values values = aggregator_.result(accumulator);
      for (const Value& value : values) out.writeEncoded(value.encoded().bytes);
      return values.size();
    }
  }

 private:
  using Accumulator = typename A::Accumulator;
  using Input = std::remove_cvref_t<decltype(std::declval<A&>().read(std::declval<const Tuple&>()))>;

  struct Box final : AnyAccumulator {
    explicit Box(Accumulator initial) : value(std::move(initial)) {}
    [[nodiscard]] std::unique_ptr<AnyAccumulator> clone() const override { return std::make_unique<Box>(value); }
    void encode(Encoder& out) const override { Codec<Accumulator>::encode(out, value); }
    Accumulator value;
  };

  A aggregator_;
  std::optional<Input> input_;
};

}  // namespace detail
}  // namespace bora
