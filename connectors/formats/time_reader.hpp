// Gives written dates and epoch numbers their instant.
#pragma once

#include <memory>

#include "connectors/formats/date_syntax.hpp"

namespace bora::internal {

/// A value that cannot be read. The message ends a sentence that starts with the value: "is not a number".
class BadValue : public Error {
 public:
  using Error::Error;
};

/// The unit in which `count` is a time from the 1970s to 2262, of which there is at most one; or else `Auto`.
FileFormat::Epoch likelyEpoch(std::int64_t count);

/// Whether `Time` can hold every day of the year.
constexpr bool isWithinTime(int year) {
  return year > 1677 && year < 2262;
}

/// All methods throw `BadValue`.
class TimeReader {
 public:
  /// `order` and `epoch` are what the sample showed; what `format` states counts first. Throws `Error` for a time zone
  /// that does not exist.
  TimeReader(const FileFormat& format, FileFormat::DateOrder order, FileFormat::Epoch epoch);

  [[nodiscard]] Time fromDate(WrittenDate date) const;
  /// `billionths` of a unit are added.
  [[nodiscard]] Time fromCount(std::int64_t count, std::int64_t billionths) const;
  [[nodiscard]] Time fromCount(std::int64_t count) const {
    return count >= leastPlain_ && count <= mostPlain_ ? Time{Time::duration{count * unitNanos_}} : fromCount(count, 0);
  }
  /// Whether 20240304 is a date, and not a count.
  [[nodiscard]] bool takesCompactDates() const { return epoch_ == FileFormat::Epoch::Auto; }

 private:
  struct Zone;

  void settleOrder(WrittenDate& date) const;
  [[nodiscard]] std::int64_t fromLocal(std::int64_t seconds) const;

  /// Null for UTC.
  std::shared_ptr<const Zone> zone_;
  FileFormat::DateOrder order_;
  FileFormat::Epoch epoch_;
  bool epochIsStated_;
  /// The counts that need only be multiplied, which are none if the unit is unknown.
  std::int64_t leastPlain_ = 1;
  std::int64_t mostPlain_ = 0;
  std::int64_t unitNanos_ = 0;
};

}  // namespace bora::internal
