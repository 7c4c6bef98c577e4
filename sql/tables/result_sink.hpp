// Prints the rows of a `SELECT` on standard output.
#pragma once

#include "sql/tables/table.hpp"

namespace bora::sql {

enum class ResultFormat : std::uint8_t { Aligned, Csv, JsonLines };

/// As `PrintBolt` chooses: aligned columns on a terminal, and otherwise JSON Lines.
[[nodiscard]] ResultFormat usualResultFormat();

/// Unless `isLive`, aligned rows are gathered first, so that the columns fit them all.
[[nodiscard]] Table::Sink resultSink(const Schema& schema, ResultFormat format, bool isLive);

}  // namespace bora::sql
