// Looks beyond a table's first rows, for what shows that a column of integers is none.
#pragma once

#include <bora/file_format.hpp>

#include "connectors/input_paths.hpp"
#include "sql/tables/table.hpp"

namespace bora::sql {

/// An integer column becomes a double for a fraction, and text for a code such as 007. It reads 8 MiB at most: all of
/// a smaller table, and otherwise pieces from its start to its end. What cannot be read is left for a query to report.
void widenByLaterRows(Schema& schema, const std::vector<internal::Match>& files, const FileFormat& format);

}  // namespace bora::sql
