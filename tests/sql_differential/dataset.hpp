// Random tables, held both by Bora and by SQLite.
#pragma once

#include "tests/sql_differential/dialects.hpp"
#include "tests/sql_queries/memory_tables.hpp"

struct sqlite3;

namespace bora::sql::test {

using bora::test::Rows;

struct TableKind {
  std::string_view name;
  bool isBounded;
  /// It is `ts`, which is then never null. Rows come out of order, but none is late.
  bool hasEventTime;
};

inline constexpr std::array kTables{TableKind{"t1", true, false}, TableKind{"t2", true, false},
                                    TableKind{"timed", true, true}, TableKind{"stream1", false, true},
                                    TableKind{"stream2", false, true}};

/// Of every table.
inline constexpr auto kColumns = std::to_array<std::pair<std::string_view, Type>>({{"k", Type::Integer},
                                                                                   {"n", Type::Integer},
                                                                                   {"x", Type::Double},
                                                                                   {"s", Type::Text},
                                                                                   {"b", Type::Boolean},
                                                                                   {"ts", Type::Timestamp},
                                                                                   {"other", Type::Timestamp}});

/// How many windows may hold a row. SQLite has a table `steps`, whose column `back` counts from 0 to one less.
inline constexpr int kMostHops = 3;

class Dataset {
 public:
  /// With nulls and repeated rows. Some tables are empty.
  explicit Dataset(Dice& dice);

  /// Bora's tables, anew. They have the first half of their rows, and do not end until `complete` has added the rest.
  [[nodiscard]] Catalog& begin();
  void complete();

  /// SQLite's rows, as values of `types`; or nothing if its function `divide` met a zero. Throws `Error` otherwise.
  [[nodiscard]] std::optional<Rows> ask(const std::string& query, const std::vector<Type>& types) const;

 private:
  struct Content {
    TableKind kind;
    Rows rows;
    bora::test::MemoryTable* table = nullptr;
  };

  void insert(const Content& content) const;
  void execute(const std::string& statements) const;

  std::vector<Content> contents_;
  bora::test::MemoryCatalog catalog_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace bora::sql::test
