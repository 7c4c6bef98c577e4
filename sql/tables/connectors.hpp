// Makes a table of each kind. All throw `QueryError`.
#pragma once

#include <filesystem>

#include "sql/tables/connector_table.hpp"

namespace bora::sql {

/// What the machine on which a script was submitted found of a file table.
struct FileFacts {
  std::string path;
  Schema schema;
};

/// A relative path starts at `folder`. With `facts`, no file is looked at.
[[nodiscard]] std::shared_ptr<const ConnectorTable> makeFileTable(const TableDefinition& definition,
                                                                  const std::filesystem::path& folder,
                                                                  const FileFacts* facts);
[[nodiscard]] std::shared_ptr<const ConnectorTable> makeSocketTable(const TableDefinition& definition);
[[nodiscard]] std::shared_ptr<const ConnectorTable> makeKafkaTable(const TableDefinition& definition);

}  // namespace bora::sql
