// How the records of a file become tuples. See docs/csv-and-json.md.
// The types are plain values, and any thread may call `columnsOf`.
#pragma once

#include <optional>

#include <bora/error.hpp>
#include <bora/tuple.hpp>

namespace bora {

// GCC warns that `ColumnType::Time` shadows `bora::Time`, although it is scoped.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wshadow"
enum class ColumnType : std::uint8_t {
  /// Found from the first rows of the first file. A column with codes such as 00501 is text.
  Auto,
  Text,
  Integer,
  Number,
  Bool,
  Time,
};
#pragma GCC diagnostic pop

/// A column of a CSV file, or a member of JSON objects. It becomes the field of the same name.
struct Column {
  Column(const char* text) : name(text) {}  // NOLINT(google-explicit-constructor): `{"a", "b"}` is two columns
  Column(std::string text, ColumnType kind = ColumnType::Auto)  // NOLINT(google-explicit-constructor)
      : name(std::move(text)), type(kind) {}

  std::string name;
  ColumnType type = ColumnType::Auto;
  /// The type was found from the first rows, not stated. Such an `Integer` column takes later fractions too.
  bool inferred = false;
};

/// Whatever is left unset is found from each file. Where a file allows two readings, it is refused with the name of the
/// member that settles it.
struct FileFormat {
  enum class Kind : std::uint8_t { Auto, Csv, Json };
  enum class Encoding : std::uint8_t { Auto, Utf8, Utf16Le, Utf16Be, Windows1252 };
  enum class DateOrder : std::uint8_t { Auto, DayFirst, MonthFirst };
  enum class Epoch : std::uint8_t { Auto, Seconds, Milliseconds, Microseconds, Nanoseconds, SpreadsheetDays };

  /// `Csv` takes any delimiter, and `Json` both JSON Lines and one array of objects. Gzip is always recognised.
  Kind kind = Kind::Auto;
  Encoding encoding = Encoding::Auto;
  std::optional<char> delimiter{};
  /// '.' or ','.
  std::optional<char> decimalMark{};
  /// How many lines come before the header.
  std::optional<int> skipLines{};
  /// The names of all columns, for a CSV file that has no header.
  Fields header{};
  /// The cells that mean null, besides the empty one.
  std::vector<std::string> nulls{"NA", "N/A", "n/a", "#N/A", "NULL", "null"};
  DateOrder dateOrder = DateOrder::Auto;
  /// The unit of times that are written as numbers.
  Epoch epoch = Epoch::Auto;
  /// For times that name no zone.
  std::string timeZone = "UTC";
};

/// All the columns of a file, with the types that its first rows suggest. Throws `Error`.
std::vector<Column> columnsOf(const std::string& path, const FileFormat& format = {});

}  // namespace bora
