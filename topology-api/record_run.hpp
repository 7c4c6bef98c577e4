// Records that go from a parser to the steps of a spout together.
#pragma once

#include <array>
#include <functional>
#include <span>

#include <bora/tuple.hpp>

namespace bora::internal {

/// Good records that follow each other. They are parsed, passed on and kept together, which spares each most of that
/// work. It owns nothing.
struct Run {
  static constexpr std::size_t kMaxRecords = 64;
  /// Of their text.
  static constexpr std::size_t kMaxBytes = std::size_t{16} * 1024;

  struct Record {
    /// From the start of the run's text, and of its values.
    std::uint32_t textEnd = 0;
    std::uint32_t valuesEnd = 0;
    /// If the records have times.
    Time time{};
  };

  /// By record: one field's integer, or its time in nanoseconds, or `kUnknown`, which may stand for any value.
  using Numbers = std::array<std::int64_t, kMaxRecords>;
  static constexpr std::int64_t kUnknown = INT64_MIN;

  /// A bit for each record, of which there must be one at least.
  [[nodiscard]] std::uint64_t all() const { return UINT64_MAX >> (kMaxRecords - records.size()); }
  [[nodiscard]] std::string_view valuesOf(std::size_t index) const {
    return {values.data() + (index > 0 ? records[index - 1].valuesEnd : 0), values.data() + records[index].valuesEnd};
  }

  std::span<const Record> records{};
  std::string_view values{};
  /// By field, or empty if the parser has none at hand.
  std::span<const Numbers> numbers{};
};

/// Gives a bit for each record of a run that a stage has to see. For the others, `push` would do nothing.
using RunSieve = std::function<std::uint64_t(const Run&)>;

/// What the output of a spout may be as well.
class RunOutput {
 public:
  virtual ~RunOutput() = default;

  /// Does what `emitReliable` on the default stream would for each record, but that no `ack` or `fail` follows.
  /// Or else does nothing and returns false, as it does wherever messages need ids or units.
  [[nodiscard]] virtual bool emitRun(const Run& run, std::size_t fields, bool isTimed) = 0;
};

}  // namespace bora::internal
