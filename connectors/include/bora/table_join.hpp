// Joins a stream against a table that is loaded from a file. See docs/files.md.
// Set one up on one thread. Each task then has its own copy, called on the task's thread. The first to be prepared
// loads the table, and the others wait for it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <bora/component.hpp>
#include <bora/file_format.hpp>

namespace bora {

/// Emits the input's fields and then the table's columns, once for each row of the table with an equal key. A null key
/// equals nothing. Each worker loads the table once, and its tasks share it, so any grouping will do.
class TableJoin : public BasicBolt {
 public:
  static constexpr std::uint64_t kDefaultMaxBytes = std::uint64_t{1} << 30;

  /// A file, a glob or a folder, as `FileSpout` reads them.
  explicit TableJoin(std::string path);

  /// The input's `field` must equal the table's `column`. Call it once for each part of the key.
  TableJoin& on(std::string field, Column column);
  /// For a column that has the field's name.
  TableJoin& on(const std::string& field) { return on(field, Column{field}); }
  /// The columns to add. Otherwise all but those of the key.
  TableJoin& columns(std::vector<Column> wanted);
  TableJoin& format(FileFormat format);
  /// Also emits the inputs that match no row, with nulls.
  TableJoin& left();
  /// Goes before the name of each added column. A name that the input has too is refused.
  TableJoin& prefix(std::string text);
  /// The most memory that the table may take in a worker. A larger one is an error.
  TableJoin& maxBytes(std::uint64_t bytes);

  /// Throws `Error` if the table's first file cannot be read.
  void declareOutputFields(OutputDeclarer& out) override;
  /// Throws `Error` for a bad row, or a table that is too large.
  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, BasicCollector& out) override;
  void cleanup() override;

 private:
  struct Settings;
  class Task;

  Settings& change();

  std::shared_ptr<const Settings> settings_;
  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
