// The two halves of an aggregate: partial results before the shuffle, and their merging in a `WindowAggregate`.
// Each task has its own copies, and calls them on its thread.
#pragma once

#include <bora/streams/partial_index.hpp>
#include <bora/streams/slices.hpp>
#include <bora/streams/steps.hpp>

namespace bora::detail {

/// Decides which elements may share a partial result.
class CombinerBase : public ExitStep {
 public:
  /// With no slices, each element leaves at once as a partial result of its own.
  explicit CombinerBase(const std::optional<Slices>& slices) : slices_(slices) {}

  [[nodiscard]] bool gathers() const override { return slices_.has_value(); }
  /// For a host that never drains.
  void stopGathering() { slices_.reset(); }

 protected:
  /// Whether the element that is passing may be gathered under `slice()` as it is.
  [[nodiscard]] bool isInSlice(const Flow& flow) const { return flow.time >= slice_.start && flow.time < slice_.end; }
  /// If not: whether it may be gathered at all, under a new `slice()`.
  bool enterSlice(const Flow& flow);
  [[nodiscard]] Time slice() const { return slice_.start; }
  /// Call it in each drain, as one comes between a move of the watermark and a late element.
  void leaveSlice() { slice_ = {}; }

 private:
  std::optional<Slices> slices_;
  Window slice_{};  // of the last element, which spares the next a division
};

/// The `Add` of a count. It needs no element and cannot fail, so it may be put off.
struct CountOne {
  void operator()(std::int64_t& count, const auto& /*element*/) const { ++count; }
};

/// Emits `key, partial`, and the element too if there is a way to. `Add` folds an element into an `A`.
template <class K, class T, class A, class Add>
class CombineStep final : public Cloned<CombineStep<K, T, A, Add>, CombinerBase> {
 public:
  CombineStep(const std::optional<Slices>& slices, PackElement packWhole, Add add)
      : CombineStep::Cloned(slices), packWhole_(packWhole), add_(std::move(add)) {}

  void prepare(TaskContext& context) override { prepareFunction(add_, context); }

  /// The usual element, of a short key that is known, takes a path with no calls, which saves few registers.
  void push(const void* element, Flow& flow) override {
    const auto& keyed = elementAt<Keyed<K, T>>(element);
    if (!this->isInSlice(flow)) [[unlikely]]
      return pushOutsideSlice(keyed, flow);
    if constexpr (kIsOwnBytes) {
      const std::string_view key = bytesOf(keyed.key);
      if (KeyPrint::isShort(key.size())) [[likely]] {
        const auto probe = Probe::of(key, this->slice());
        if constexpr (kCounts) {
          if (partials_.size() >= kFewestToPrefetch) return countLater(probe, flow);
        }
        if (addTo(index_.find(probe, index_.hashOf(probe), {}), keyed.element, flow.time)) [[likely]]
          return;
      }
    }
    gather(keyed, flow);
  }

  void drain(Flow& flow) override {
    this->leaveSlice();
    if constexpr (kCounts) countWaiting(flow);
    sendAll(flow);
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  static constexpr bool kIsString = std::same_as<K, std::string> || std::same_as<K, std::string_view>;
  /// Other keys are looked up by their encoding.
  static constexpr bool kIsOwnBytes = kIsString || std::is_integral_v<K>;
  static constexpr bool kCounts = kIsOwnBytes && std::same_as<Add, CountOne>;
  /// Fewer partial results stay in the processor's nearest caches.
  static constexpr std::size_t kFewestToPrefetch = 2'048;
  static constexpr std::size_t kMostWaiting = kCounts ? 128 : 0;

  using Probe = PartialIndex::Probe;

  struct Partial {
    Time latest;
    A value;
  };
  struct Waiting {
    Probe probe;
    Time time;
  };

  static std::string_view bytesOf(const K& key) {
    if constexpr (kIsString) {
      return key;
    } else {
      return {reinterpret_cast<const char*>(&key), sizeof key};
    }
  }

  /// False if there is no such entry.
  [[gnu::always_inline]] bool addTo(PartialIndex::Number entry, const auto& element, Time time) {
    if (entry == PartialIndex::kAbsent) return false;
    Partial& partial = partials_[entry];
    std::invoke(add_, partial.value, element);
    partial.latest = std::max(partial.latest, time);
    return true;
  }

  void begin(std::string_view key, Time slice, Partial&& first, const Flow& flow) {
    partials_.push_back(std::move(first));
    index_.add(key, slice);
    if (index_.isFull()) sendAll(flow);
  }

  [[gnu::always_inline]] void countLater(const Probe& probe, const Flow& flow) {
    waiting_[waitingCount_] = {probe, flow.time};
    if (++waitingCount_ == kMostWaiting) countWaiting(flow);
  }

  /// Each pass has its cache misses under way together.
  [[gnu::noinline]] void countWaiting(const Flow& flow) {
    const std::size_t count = std::exchange(waitingCount_, 0);
    std::array<std::uint32_t, kMostWaiting> hashes;
    for (std::size_t i = 0; i < count; ++i) {
      hashes[i] = index_.hashOf(waiting_[i].probe);
      index_.prefetchSlot(hashes[i]);
    }
    if (!partials_.empty()) {
      for (std::size_t i = 0; i < count; ++i) __builtin_prefetch(&partials_[index_.prefetchEntry(hashes[i])]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const auto& [probe, time] = waiting_[i];
      if (addTo(index_.find(probe, hashes[i], {}), nullptr, time)) [[likely]]
        continue;
      KeyPrint::Buffer key;
      begin(probe.print.restore(probe.size, key), probe.slice, {time, 1}, flow);
    }
  }

  [[gnu::noinline]] void pushOutsideSlice(const Keyed<K, T>& keyed, Flow& flow) {
    this->enterSlice(flow) ? gather(keyed, flow) : sendAlone(keyed, flow);
  }

  [[gnu::noinline]] void gather(const Keyed<K, T>& keyed, Flow& flow) {
    if constexpr (kIsOwnBytes) {
      gatherUnder(bytesOf(keyed.key), keyed.element, flow);
    } else {
      Encoder key;
      detail::pack(key, keyed.key);
      gatherUnder(key.bytes(), keyed.element, flow);
    }
  }

  void gatherUnder(std::string_view key, const T& element, Flow& flow) {
    const auto probe = Probe::of(key, this->slice());
    if (addTo(index_.find(probe, index_.hashOf(probe), key), element, flow.time)) return;
    begin(key, probe.slice, {flow.time, partialOf(element)}, flow);
  }

  /// An exception waits for `drain`, where it fails all the inputs that were gathered, and not just the last.
  void sendAll(const Flow& flow) {
    try {
      for (std::size_t entry = 0; entry < partials_.size(); ++entry) {
        Encoder out;
        packKey(out, index_.keyOf(entry));
        detail::pack(out, partials_[entry].value);
        this->emit(out.bytes(), partials_[entry].latest, flow);
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    partials_.clear();
    index_.clear();
  }

  void sendAlone(const Keyed<K, T>& keyed, Flow& flow) {
    Encoder out;
    detail::pack(out, keyed.key);
    detail::pack(out, partialOf(keyed.element));
    if (packWhole_ != nullptr) packWhole_(out, std::addressof(keyed.element));
    this->emit(out.bytes(), flow.time, flow);
  }

  A partialOf(const T& element) {
    A value{};
    std::invoke(add_, value, element);
    return value;
  }

  /// From the bytes that it was looked up by.
  static void packKey(Encoder& out, std::string_view bytes) {
    if constexpr (kIsString) {
      out.writeString(bytes);
    } else if constexpr (std::is_integral_v<K>) {
      K key{};
      bytes.copy(reinterpret_cast<char*>(&key), sizeof key);
      detail::pack(out, key);
    } else {
      out.writeEncoded(bytes);
    }
  }

  PackElement packWhole_;
  Add add_;
  PartialIndex index_;
  std::vector<Partial> partials_;  // by entry
  std::exception_ptr failure_;
  std::size_t waitingCount_ = 0;
  std::array<Waiting, kMostWaiting> waiting_{};
};

/// Throws `TopologyError` below a sampler.
void checkUnsampled(const OutputDeclarer& out);

/// The `Aggregator` that takes what a `CombineStep` emits.
template <class A, class Merge, class Finish>
struct PartialMerger {
  using Accumulator = Packed<A>;

  [[nodiscard]] Fields fields() const { return {"value"}; }
  void check(const OutputDeclarer& out) const {
    if (!ignoresWeights) checkUnsampled(out);
  }
  void prepare(TaskContext& context) {
    prepareFunction(mergeValues, context);
    prepareFunction(finish, context);
  }
  [[nodiscard]] Accumulator read(const Tuple& in) const { return in.get<Accumulator>(1); }
  void add(Accumulator& into, const Accumulator& from) { merge(into, from); }
  void merge(Accumulator& into, const Accumulator& from) { std::invoke(mergeValues, into.value, from.value); }
  Values result(const Accumulator& from) {
    Encoder out;
    detail::pack(out, std::invoke(finish, from.value));
    return {Encoded{out.bytes()}};
  }

  Merge mergeValues;
  Finish finish;
  bool ignoresWeights;
};

/// Both the `add` and the `merge` of a `reduce`.
template <class T, class F>
struct Reducer {
  void prepare(TaskContext& context) { prepareFunction(function, context); }
  void operator()(std::optional<T>& into, const T& element) {
    T reduced = into ? T(std::invoke(function, std::as_const(*into), element)) : element;
    into.emplace(std::move(reduced));
  }
  void operator()(std::optional<T>& into, const std::optional<T>& from) {
    if (from) (*this)(into, *from);
  }

  F function;
};

}  // namespace bora::detail
