// The key of a join in a row that is on its way there.
#pragma once

#include <bora/encoding.hpp>

namespace bora::sql {

class RowKey {
 public:
  /// `positions` are those of the key's values in a row, in the key's order.
  explicit RowKey(std::vector<std::size_t> positions) : positions_(std::move(positions)) {}

  /// The values, one after the other. The result lasts until the next call, and no longer than the row.
  [[nodiscard]] std::string_view of(std::string_view row) {
    if (positions_.size() == 1) return valueAt(row, positions_.front());
    joined_.clear();
    for (const std::size_t position : positions_) joined_ += valueAt(row, position);
    return joined_;
  }

 private:
  static std::string_view valueAt(std::string_view row, std::size_t position) {
    Decoder values{row};
    if (position > 0) values.readEncoded(position);
    return values.readEncoded();
  }

  std::vector<std::size_t> positions_;
  std::string joined_;
};

}  // namespace bora::sql
