// The tables that a script declares, on Bora's connectors. See docs/sql.md.
#pragma once

#include "sql/tables/connectors.hpp"

namespace bora::sql {

/// By the names of their tables.
using KnownFiles = std::map<std::string, FileFacts, std::less<>>;

class ConnectorCatalog final : public Catalog {
 public:
  using Tables = std::map<std::string, std::shared_ptr<const ConnectorTable>, std::less<>>;

  /// The relative paths of `CREATE TABLE` start at `folder`.
  ConnectorCatalog(std::filesystem::path folder, KnownFiles known)
      : folder_(std::move(folder)), known_(std::move(known)) {}

  /// Adds a table of files whose columns are inferred. A relative path starts at the working directory. Throws `Error`.
  void addFiles(const std::string& name, const std::string& path);

  [[nodiscard]] std::shared_ptr<const Table> find(std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> names() const override;
  void create(const TableDefinition& definition) override;

  [[nodiscard]] const Tables& tables() const { return tables_; }

 private:
  void add(const TableDefinition& definition, const std::filesystem::path& folder);

  std::filesystem::path folder_;
  KnownFiles known_;
  Tables tables_;
};

}  // namespace bora::sql
