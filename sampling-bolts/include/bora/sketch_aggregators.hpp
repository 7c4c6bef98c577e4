// Sketches by window and group, for `WindowAggregate::aggregate`. See docs/sketches.md.
// Set one up on the thread that builds the topology. Each task runs its own copy.
//
//   bora::WindowAggregate{bora::Tumbling{1min}}.groupBy({"page"}).aggregate(bora::ApproxDistinct{"user"})
//
// All skip nulls and NaNs. A sketch knows nothing of weights, so it is refused below a sampler.
#pragma once

#include <bora/component.hpp>
#include <bora/frequent_items.hpp>
#include <bora/hyper_log_log.hpp>
#include <bora/kll_quantiles.hpp>

namespace bora {

class ExponentialHistogram;

namespace detail {

void checkSketchInputs(const OutputDeclarer& out, const std::string& input, const std::string& output);
/// Checks that restored sketches started as `empty` too. Returns a seed that is the task's own.
std::uint64_t prepareSketches(TaskContext& context, const std::string& output, const Value& empty);
[[nodiscard]] bool isNullOrNan(Encoded value);

/// What the aggregators share. A group's sketch starts, with its first value, as a copy of an empty one.
template <class Sketch>
class SketchAggregator {
 public:
  using Accumulator = std::optional<Sketch>;
  using Input = std::conditional_t<std::same_as<Sketch, KllQuantiles>, double,
                                   std::conditional_t<std::same_as<Sketch, ExponentialHistogram>, Time, Encoded>>;

  SketchAggregator(std::string_view prefix, std::string field, Sketch empty)
      : input_(std::move(field)), output_(std::string{prefix} + input_), empty_(std::move(empty)) {}

  void check(const OutputDeclarer& out) const { checkSketchInputs(out, input_, output_); }
  void prepare(TaskContext& context) { seed_ = prepareSketches(context, output_, empty_); }

  [[nodiscard]] std::optional<Input> read(const Tuple& in) const {
    const auto value = in.get<Encoded>(input_);
    if (isNullOrNan(value)) return std::nullopt;
    Decoder decoder{value.bytes, &input_};
    return Codec<Input>::decode(decoder);
  }
  void add(Accumulator& into, const std::optional<Input>& value) {
    if (!value) return;
    if (!into) {
      into = empty_;
      if constexpr (requires { into->reseed(seed_); }) into->reseed(seed_++);
    }
    into->add(*value);
  }
  void merge(Accumulator& into, const Accumulator& from) const {
    if (!into) {
      into = from;
    } else if (from) {
      into->merge(*from);
    }
  }

 protected:
  [[nodiscard]] const std::string& input() const { return input_; }
  [[nodiscard]] const std::string& output() const { return output_; }
  [[nodiscard]] Fields boundedOutput() const { return {output_, output_ + "_low", output_ + "_high"}; }
  [[nodiscard]] const Sketch& orEmpty(const Accumulator& sketch) const { return sketch ? *sketch : empty_; }

 private:
  std::string input_;
  std::string output_;
  Sketch empty_;
  std::uint64_t seed_ = 0;
};

}  // namespace detail

/// Adds the integers `distinct_FIELD`, `distinct_FIELD_low` and `distinct_FIELD_high`.
class ApproxDistinct : public detail::SketchAggregator<HyperLogLog> {
 public:
  explicit ApproxDistinct(std::string field, double error = 0.02, double confidence = 0.95);

  [[nodiscard]] Fields fields() const { return boundedOutput(); }
  [[nodiscard]] Values result(const Accumulator& sketch) const;
};

/// Adds `p99_FIELD`, `p99_FIELD_low` and `p99_FIELD_high` for the rank 0.99, `p99_9_FIELD` for 0.999, and so on. They
/// are null if no number came.
class ApproxQuantile : public detail::SketchAggregator<KllQuantiles> {
 public:
  /// `error` is in rank. It defaults to half the way from `rank` to the nearer end, but from 0.001 to 0.01.
  ApproxQuantile(std::string field, double rank, std::optional<double> error = {}, double confidence = 0.95);

  [[nodiscard]] Fields fields() const { return boundedOutput(); }
  [[nodiscard]] Values result(const Accumulator& sketch) const;

 private:
  double rank_;
};

/// Adds `frequent_FIELD`, a list of up to `k` maps with `value`, `count`, `count_low` and `count_high`, the most
/// frequent first; and `frequent_FIELD_rest_high`, the most often that any other value can have come.
class ApproxTop : public detail::SketchAggregator<FrequentItems> {
 public:
  /// `error` is a share of all the values. It defaults to 0.001, or to 0.1 / `k` if that is less.
  ApproxTop(std::string field, std::int64_t k, std::optional<double> error = {});

  [[nodiscard]] Fields fields() const { return {output(), output() + "_rest_high"}; }
  [[nodiscard]] Values result(const Accumulator& sketch) const;

 private:
  std::size_t k_;
};

/// Adds `sketch_FIELD`: a copy of `empty` that was given the field's values. Read it with `Tuple::get<Sketch>`.
template <class Sketch>
class SketchOf : public detail::SketchAggregator<Sketch> {
 public:
  SketchOf(std::string field, Sketch empty)
      : detail::SketchAggregator<Sketch>("sketch_", std::move(field), std::move(empty)) {}

  [[nodiscard]] Fields fields() const { return {this->output()}; }
  [[nodiscard]] Values result(const std::optional<Sketch>& sketch) const { return {Value{this->orEmpty(sketch)}}; }
};

/// Adds `FIELD`: the sketches of that field, merged. One that was not built like `empty` fails its tuple.
template <class Sketch>
class MergedSketch : public detail::SketchAggregator<Sketch> {
 public:
  MergedSketch(std::string field, Sketch empty)
      : detail::SketchAggregator<Sketch>("", std::move(field), std::move(empty)) {}

  [[nodiscard]] Fields fields() const { return {this->output()}; }
  [[nodiscard]] std::optional<Sketch> read(const Tuple& in) const {
    auto sketch = in.get<std::optional<Sketch>>(this->input());
    if (sketch) sketch->merge(this->orEmpty(std::nullopt));  // which throws now, before any state has changed
    return sketch;
  }
  void add(std::optional<Sketch>& into, const std::optional<Sketch>& sketch) const { this->merge(into, sketch); }
  [[nodiscard]] Values result(const std::optional<Sketch>& sketch) const { return {Value{this->orEmpty(sketch)}}; }
};

}  // namespace bora
