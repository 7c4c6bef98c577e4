// Dates and times of day as people write them, before a day order and a time zone give them a meaning.
#pragma once

#include "connectors/formats/characters.hpp"

namespace bora::internal {

struct WrittenDate {
  enum class Order : std::uint8_t {
    /// The year comes first, or the month has a name.
    Certain,
    /// 03/04/2024. `day` holds the first number and `month` the second.
    Open,
    /// 03.04.2024, which is day first wherever it is the custom.
    Dotted,
  };

  int year = 0;
  int month = 0;
  int day = 0;
  int secondOfDay = 0;
  int nanos = 0;
  /// In seconds east of UTC.
  std::optional<int> offset{};
  Order order = Order::Certain;
  /// 1.2.10 may as well be a version number.
  bool doubtful = false;
};

/// `text` is trimmed UTF-8. Whether the day exists is not checked.
std::optional<WrittenDate> parseDate(std::string_view text);

/// 20240304, 202403041015 or 20240304101530, from 1900 to 2099.
std::optional<WrittenDate> parseCompactDate(std::string_view text);

/// As `parseDate`, for the commonest: 2024-03-04, and perhaps 10:15:30 with a fraction and a Z. `date` must be new.
bool parsePlainDate(std::string_view text, WrittenDate& date);

}  // namespace bora::internal
