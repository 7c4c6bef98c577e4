// What queries read and write.
#pragma once

#include <bora/topology_builder.hpp>

#include "sql/expression/schema.hpp"

namespace bora::sql {

/// Immutable, and shared by the plans that name it.
class Table {
 public:
  struct Description {
    std::string name;
    Schema schema;
    bool isBounded = true;
    /// The column that rows are stamped with, and that watermarks follow.
    std::optional<std::size_t> eventTime{};
  };

  struct Source {
    /// Emits the columns that were asked for, in that order, each null or of its type.
    detail::Factory<Spout> spout;
    /// Whether several tasks can share the reading.
    bool isParallel = true;
    /// Gives the component its settings, such as a watermark delay. May be empty.
    std::function<void(SpoutDeclarer&)> configure{};
  };

  struct Sink {
    detail::Factory<Bolt> bolt;
    bool isParallel = true;
  };

  explicit Table(Description description) : description_(std::move(description)) {}
  virtual ~Table() = default;

  [[nodiscard]] const Description& description() const { return description_; }
  /// `columns` ascend, and there is at least one. Throws `QueryError` at `position` if the table cannot be read.
  [[nodiscard]] virtual Source source(const std::vector<std::size_t>& columns, Position position) const = 0;
  /// The bolt gets a field for each column, by its name, and then `retract` if the rows are updates. Throws
  /// `QueryError` at `position` if the table cannot be written.
  [[nodiscard]] virtual Sink sink(Position position) const = 0;

 private:
  Description description_;
};

/// What `CREATE TABLE` says.
struct TableDefinition {
  struct Option {
    std::string name;
    std::string value;
    Position position = 0;
  };

  std::string name;
  /// Empty if the columns are to be inferred.
  Schema schema;
  std::vector<Option> options;
  Position position = 0;
};

/// The tables that a script can name.
class Catalog {
 public:
  virtual ~Catalog() = default;
  /// Null if there is none of just that name.
  [[nodiscard]] virtual std::shared_ptr<const Table> find(std::string_view name) const = 0;
  [[nodiscard]] virtual std::vector<std::string> names() const = 0;
  /// Throws `QueryError`.
  virtual void create(const TableDefinition& definition) = 0;
};

}  // namespace bora::sql
