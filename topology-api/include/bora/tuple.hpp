// The unit of data that bolts receive.
// A view is for the thread that `execute` runs on. Any number of threads may read a copy while none assigns to it.
#pragma once

#include <memory>

#include <bora/value.hpp>

namespace bora {

/// Unique in a topology. Ids start at 1, and those of one component are contiguous.
using TaskId = std::int32_t;
using Fields = std::vector<std::string>;

inline constexpr std::string_view kDefaultStream = "default";

/// One declared stream of one component.
struct StreamSchema {
  std::string component;
  std::string name;
  Fields fields;
  bool direct = false;

  /// Throws `TopologyError`, with the nearest name, if there is no such field.
  [[nodiscard]] std::size_t positionOf(std::string_view field) const;
};

/// How a sampled tuple was drawn, and along with which others. The error of an estimate depends on it.
struct Stratum {
  /// The numbers are stored and sent.
  enum class Design : std::uint32_t {
    /// By a coin of its own, or in a way that is no worse. `id` and `size` are 0.
    Independent = 0,
    /// As one of exactly `size` units, all equally likely, of those that share `id`.
    FixedSize = 1,
    /// With a chance in proportion to its value.
    Priority = 2,
    /// Together with all that have its key, in any stream that was sampled under the same `id`.
    ByKey = 3,
    /// Not at random, so no interval holds.
    NotRandom = 4,
  };

  std::uint64_t id = 0;
  std::uint32_t size = 0;
  Design design = Design::Independent;

  friend bool operator==(const Stratum&, const Stratum&) = default;
};

/// What samplers and estimators need to know of a tuple's past.
struct Lineage {
  /// Above a sampler: this tuple's identity, the same in a replay. Below: that of the sampled
  /// tuple that it descends from. Zero where nothing samples.
  std::uint64_t unit = 0;
  /// It descends from a replay, so it may have been seen before.
  bool replayed = false;
  /// It, or an ancestor, was emitted below a sampler with no input to take a weight from.
  bool weightLost = false;
  /// A new weight makes it `Independent`, unless it was `NotRandom`.
  Stratum stratum{};
};

namespace detail {

/// What a tuple hands down to those that are emitted because of it.
struct Heritage {
  enum Flag : std::uint8_t { kTimed = 1, kWeighted = 2, kHasUnit = 4, kReplayed = 8, kWeightLost = 16, kDrawn = 32 };

  /// Takes the parts that `other` has. Unlike a plain copy, it reads each as wide as it was written, so the processor
  /// need not wait for stores that were made a moment ago.
  void take(const Heritage& other) {
    flags |= other.flags;
    if ((other.flags & kTimed) != 0) time = other.time;
    if ((other.flags & kWeighted) != 0) weight = other.weight;
    if ((other.flags & kHasUnit) != 0) unit = other.unit;
    if ((other.flags & kDrawn) != 0) stratum = other.stratum;
  }

  std::uint8_t flags = 0;
  Time time;
  double weight = 1;
  std::uint64_t unit = 0;
  Stratum stratum;  // with `kDrawn`

  friend bool operator==(const Heritage&, const Heritage&) = default;
};

/// All of a tuple but its values. Neighbours in a batch often share one.
struct Envelope {
  const std::shared_ptr<const StreamSchema>* owningSchema = nullptr;
  const StreamSchema* schema = nullptr;
  TaskId sourceTask = 0;
  std::span<const std::uint64_t> roots;
  Heritage heritage;
};

struct TupleAccess;

}  // namespace detail

/// The tuple given to `execute` is a view that lasts for that call. A copy owns its data: it may
/// be kept, read from any thread, and anchored to or acked later.
class Tuple {
 public:
  /// A tuple with no fields.
  Tuple();
  Tuple(const Tuple& other);
  Tuple& operator=(const Tuple& other);
  ~Tuple() = default;

  /// Throws `TopologyError` if there is no such field, and `ValueError` if it holds no `T`.
  /// A `std::string_view` lasts as long as the tuple. Read a nullable field as `std::optional<T>`.
  template <Decodable T>
  [[nodiscard]] T get(std::size_t position) const {
    Decoder in = decoderAt(position);
    return Codec<T>::decode(in);
  }
  template <Decodable T>
  [[nodiscard]] T get(std::string_view field) const {
    return get<T>(positionOf(field));
  }

  [[nodiscard]] bool isNull(std::size_t position) const { return decoderAt(position).readNull(); }
  [[nodiscard]] bool isNull(std::string_view field) const { return isNull(positionOf(field)); }

  [[nodiscard]] std::size_t size() const { return fields().size(); }
  [[nodiscard]] const Fields& fields() const { return envelope_->schema->fields; }
  [[nodiscard]] std::size_t positionOf(std::string_view field) const {
    const Fields& names = fields();
    for (std::size_t position = 0; position < names.size(); ++position) {
      if (names[position] == field) return position;
    }
    return envelope_->schema->positionOf(field);  // which throws
  }
  [[nodiscard]] Values values() const;
  /// One JSON object, keyed by field name.
  [[nodiscard]] std::string toJson() const;

  [[nodiscard]] const std::string& sourceComponent() const { return envelope_->schema->component; }
  [[nodiscard]] const std::string& sourceStream() const { return envelope_->schema->name; }
  [[nodiscard]] TaskId sourceTask() const { return envelope_->sourceTask; }

  [[nodiscard]] bool hasEventTime() const { return has(detail::Heritage::kTimed); }
  /// The epoch, if no time was set with `at`.
  [[nodiscard]] Time eventTime() const { return envelope_->heritage.time; }
  /// How many tuples of the unsampled stream this one stands for.
  [[nodiscard]] double weight() const { return envelope_->heritage.weight; }
  [[nodiscard]] Lineage lineage() const {
    const detail::Heritage& heritage = envelope_->heritage;
    return {heritage.unit, has(detail::Heritage::kReplayed), has(detail::Heritage::kWeightLost),
            has(detail::Heritage::kDrawn) ? heritage.stratum : Stratum{}};
  }

 private:
  friend struct detail::TupleAccess;
  struct Storage;

  [[nodiscard]] bool has(detail::Heritage::Flag flag) const { return (envelope_->heritage.flags & flag) != 0; }
  [[nodiscard]] Decoder decoderAt(std::size_t position) const {
    if (position >= size()) [[unlikely]]
      throwUnknownPosition(position);
    Decoder in{payload_, &fields()[position]};
    if (position > 0) in.readEncoded(position);
    return in;
  }
  [[noreturn]] void throwUnknownPosition(std::size_t position) const;

  std::string_view payload_;
  const detail::Envelope* envelope_;
  std::uint64_t edge_ = 0;
  std::shared_ptr<const Storage> storage_;  // null in a view
};

namespace detail {

/// The engine's way into a tuple.
struct TupleAccess {
  static std::string_view payload(const Tuple& tuple) { return tuple.payload_; }
  static const Envelope& envelope(const Tuple& tuple) { return *tuple.envelope_; }
  static std::uint64_t edge(const Tuple& tuple) { return tuple.edge_; }
  static void view(Tuple& tuple, const Envelope& envelope, std::string_view payload, std::uint64_t edge) {
    tuple.envelope_ = &envelope;
    tuple.payload_ = payload;
    tuple.edge_ = edge;
  }
};

}  // namespace detail
}  // namespace bora
