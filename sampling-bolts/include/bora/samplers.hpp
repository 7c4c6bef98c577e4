// Bolts that pass on part of a stream, with its fields unchanged and a weight on each tuple. See docs/samplers.md.
// Give one to `setBolt`. Mistakes throw `TopologyError`, at once or when the topology is built.
// Set one up on the thread that builds the topology. Each task runs a bolt of its own.
#pragma once

#include <bora/bernoulli_sampler.hpp>
#include <bora/windows.hpp>

namespace bora {

/// Keeps one tuple in every `period` that a task gets, so that the sample is spread evenly over the stream. Its place
/// in each run is drawn anew, which makes periodic input harmless.
class SystematicSampler {
 public:
  explicit SystematicSampler(std::int64_t period);

  /// Draws only the first place, and keeps tuples exactly `period` apart. Estimates then have no interval.
  SystematicSampler& fixedStride();

  std::unique_ptr<BasicBolt> operator()() const;

 private:
  std::int64_t period_;
  bool hasFixedStride_ = false;
};

/// Keeps all the tuples of a share `rate` of the keys. Samplers of the same name keep the same keys, so their streams
/// can be joined.
class KeyHashSampler {
 public:
  KeyHashSampler(Fields keys, double rate);

  /// Makes its choice of keys independent of that of samplers with another name, or with none.
  KeyHashSampler& named(std::string name);

  std::unique_ptr<BasicBolt> operator()() const;

 private:
  Fields keys_;
  double rate_;
  std::string name_;
};

/// How many tuples to keep of each window, over all tasks.
class SampleSize {
 public:
  static constexpr std::int64_t kMaxTuples = 10'000'000;

  template <std::integral Count>
  SampleSize(Count tuples)  // NOLINT(google-explicit-constructor): samplers take a plain number
      : SampleSize(static_cast<std::int64_t>(tuples), std::nullopt) {}
  /// A share of the window's tuples, above 0 and at most 1. It grows with them, up to `kMaxTuples`.
  static SampleSize share(double rate) { return {kMaxTuples, rate}; }

  /// The most that is wanted.
  [[nodiscard]] std::int64_t tuples() const { return tuples_; }
  /// Unset for a fixed size.
  [[nodiscard]] std::optional<double> rate() const { return rate_; }

 private:
  SampleSize(std::int64_t tuples, std::optional<double> rate);

  std::int64_t tuples_;
  std::optional<double> rate_;
};

namespace detail {

struct SampleSpec {
  enum class Kind : std::uint8_t { Reservoir, Proportional, Equal, Neyman, Congressional, Priority, Quota };

  Kind kind;
  SampleSize size;
  Fields keys{};
  /// The numeric field of `Neyman` and `Priority`.
  std::string measure{};
  std::int64_t minimum = 2;
  Windows windows = GlobalWindow{};
};

std::unique_ptr<Bolt> makeHoldingSampler(const SampleSpec& spec);

/// A sampler that holds tuples in managed state, and emits them with their own times when their window closes.
template <class Self>
class HoldingSampler {
 public:
  /// Takes `Tumbling`, `Sliding`, `CalendarDays`, or `GlobalWindow`, which is the default. Windows further down must be
  /// the same, or be made of these. Late tuples go to `kLateStream`.
  Self& window(Windows windows) {
    spec_.windows = std::move(windows);
    return static_cast<Self&>(*this);
  }

  std::unique_ptr<Bolt> operator()() const { return makeHoldingSampler(spec_); }

 protected:
  explicit HoldingSampler(SampleSpec stated) : spec_(std::move(stated)) {}
  SampleSpec& spec() { return spec_; }

 private:
  SampleSpec spec_;
};

}  // namespace detail

/// Keeps `size` tuples of each window, all equally likely.
class ReservoirSampler : public detail::HoldingSampler<ReservoirSampler> {
 public:
  explicit ReservoirSampler(SampleSize size);
};

/// Keeps a reservoir for each key that turns up. They share `size` in proportion to their tuples, unless told
/// otherwise.
class StratifiedSampler : public detail::HoldingSampler<StratifiedSampler> {
 public:
  StratifiedSampler(Fields keys, SampleSize size);

  /// Gives each key as many as any other.
  StratifiedSampler& equal();
  /// Goes by a key's tuples times the standard deviation of `field` among them, which is best for its overall sum.
  StratifiedSampler& neyman(std::string field);
  /// What each key gets in each task, even beyond the size. The default, 2, is also the least.
  StratifiedSampler& atLeast(std::int64_t tuples);
};

/// A stratified sample that serves a grouping by any subset of `keys`, all or none of them included.
class CongressionalSampler : public detail::HoldingSampler<CongressionalSampler> {
 public:
  CongressionalSampler(Fields keys, SampleSize size);
};

/// Prefers tuples whose `field` is far from zero, which is best for the sum of a skewed one.
class PrioritySampler : public detail::HoldingSampler<PrioritySampler> {
 public:
  PrioritySampler(std::string field, SampleSize size);
};

/// Keeps the first `quota` tuples of each key. That is no random sample, so estimates have no interval.
class QuotaSampler : public detail::HoldingSampler<QuotaSampler> {
 public:
  QuotaSampler(Fields keys, std::int64_t quota);
};

}  // namespace bora
