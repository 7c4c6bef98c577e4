// Rows as `ORDER BY` holds them: under bytes that compare as the columns that they are ordered by do.
#pragma once

#include "sql/plan/relation.hpp"

namespace bora::sql {

/// No key of a column begins with another, so those of several can follow each other. Checkpoints hold these bytes.
void appendSortKey(std::string& out, const Datum& value, Type type, const Sort::Key& order);

struct SortedRow {
  std::string key;
  /// Encoded. They break ties, so that the order is the same at any parallelism.
  std::string columns;

  friend auto operator<=>(const SortedRow&, const SortedRow&) = default;
};

/// Of the rows that are held for one window.
struct SortTally {
  std::size_t rows = 0;
  std::int64_t bytes = 0;
  /// Enough rows are held that are no worse than this.
  std::optional<SortedRow> bar{};
};

}  // namespace bora::sql

template <>
struct bora::Codec<bora::sql::SortedRow> {
  static constexpr std::string_view kStateType = "SQL sorted row 1";
  static void encode(Encoder& out, const sql::SortedRow& row);
  static sql::SortedRow decode(Decoder& in);
};

template <>
struct bora::Codec<bora::sql::SortTally> {
  static constexpr std::string_view kStateType = "SQL sort tally 1";
  static void encode(Encoder& out, const sql::SortTally& tally);
  static sql::SortTally decode(Decoder& in);
};
