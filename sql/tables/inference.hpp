// Gives SQL's types to the columns that a file's first rows show. Errors are thrown as `Error`.
#pragma once

#include <bora/file_format.hpp>

#include "sql/tables/table.hpp"

namespace bora::sql {

/// The start of an input, with gzip and UTF-16 undone.
struct InputHead {
  /// A hint of its format.
  std::string name;
  std::string text;
  /// The table has no other rows, and will get none.
  bool isAll = false;
};

/// Of the columns that the connector left open, one of lists and maps is nested; one that is null in all of the table
/// has the type of a bare NULL, which fits anywhere; and any other is text.
[[nodiscard]] Schema schemaOf(const std::vector<Column>& columns, const FileFormat& format, InputHead head);

/// Of a file, a glob or a folder.
[[nodiscard]] Schema schemaOfFiles(const std::string& path, const FileFormat& format, bool mayGrow);

}  // namespace bora::sql
