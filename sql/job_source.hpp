// All that a SQL job is made from, as users write it and as it travels to workers. Errors are thrown as `Error`.
#pragma once

#include "sql/tables/connector_catalog.hpp"

namespace bora::sql {

struct JobSource {
  std::string script;
  /// The script's, for messages. Empty if it has none.
  std::string file{};
  /// Where the script's relative paths start.
  std::filesystem::path folder{};
  /// The paths of the tables that it need not declare.
  std::map<std::string, std::string> givenTables{};
  std::optional<int> parallelism{};
  /// Set once it is submitted, so that every worker builds the same topology whatever has become of the files.
  std::optional<KnownFiles> frozen{};
};

/// A script in UTF-8 or UTF-16. "-" is standard input.
[[nodiscard]] JobSource readJob(const std::filesystem::path& path);

/// `source` has a parallelism, and is frozen. docs/formats.md has the format.
[[nodiscard]] std::string encodeFrozenJob(const JobSource& source);
[[nodiscard]] JobSource readFrozenJob(const std::filesystem::path& path);

}  // namespace bora::sql
