// Turns the value of one record into a row.
#pragma once

#include "connectors/kafka/spout_settings.hpp"

namespace bora::internal::kafka {

/// Unlike a file's parser it learns nothing from earlier values, so any task reads a record alike.
class ValueParser {
 public:
  virtual ~ValueParser() = default;
  /// The row lasts until the next call. Throws `ValueError` with the bare cause.
  virtual Row parse(std::string_view value) = 0;
};

/// Copies one value in the widths that Bora chooses: equal values must have equal bytes, and other writers choose
/// others. Throws `ValueError`.
void rewriteValue(Decoder& in, Encoder& out, int depth = 0);

/// For a format that has columns. Throws `Error` if the plan does not suit it.
std::unique_ptr<ValueParser> makeValueParser(ValueFormat format, RecordPlan plan);

}  // namespace bora::internal::kafka
