// Tables whose rows a test gives, at once or while a query runs.
#pragma once

#include <map>

#include "sql/tables/table.hpp"

namespace bora::test {

/// Timestamps are `Time`s, and intervals are integers of nanoseconds.
using Rows = std::vector<Values>;

struct TableOptions {
  /// What the planner is told. Either kind ends once it is closed and has been read.
  bool isBounded = true;
  std::optional<std::size_t> eventTime{};
  /// Without it there are no watermarks.
  std::optional<std::chrono::milliseconds> delay{};
  /// It takes `append` until `close`.
  bool isOpen = false;
  /// The tasks take rows in turn.
  bool isParallel = true;
};

/// Its spout is rewindable, so long as the parallelism stays the same. Thread-safe.
class MemoryTable final : public sql::Table {
 public:
  MemoryTable(std::string name, sql::Schema schema, Rows rows, const TableOptions& options);

  void append(const Rows& rows);
  void close();
  /// How many rows its spouts have emitted, in all runs.
  [[nodiscard]] std::size_t rowsRead() const;

  [[nodiscard]] Source source(const std::vector<std::size_t>& columns, sql::Position position) const override;
  [[nodiscard]] Sink sink(sql::Position position) const override;

 private:
  struct Content;
  class Reader;

  TableOptions options_;
  std::shared_ptr<Content> content_;
};

class MemoryCatalog final : public sql::Catalog {
 public:
  /// Replaces any table of that name.
  MemoryTable& add(const std::string& name, sql::Schema schema, Rows rows = {}, const TableOptions& options = {});

  [[nodiscard]] std::shared_ptr<const sql::Table> find(std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> names() const override;
  /// Adds an empty table.
  void create(const sql::TableDefinition& definition) override;

 private:
  std::map<std::string, std::shared_ptr<MemoryTable>, std::less<>> tables_;
};

}  // namespace bora::test
