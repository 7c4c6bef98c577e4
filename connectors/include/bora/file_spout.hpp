// Reads CSV and JSON files, a tuple for each row. See docs/files.md.
// Set one up on one thread. Each task then has its own copy, called on the task's thread.
#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include <bora/component.hpp>
#include <bora/file_format.hpp>
#include <bora/source_gate.hpp>

namespace bora {

/// The stream on which a `FileSpout` emits its bad rows, if it is asked to.
inline constexpr std::string_view kErrorStream = "errors";

/// Emits a field for each column, and replays rows that fail. Plain files are cut into splits that the tasks share. A
/// single task keeps the order of each file. The dead-letter stream has the fields "line", "file" and "offset". It is
/// rewindable if all its inputs are files.
class FileSpout : public Spout, public GatedSource {
 public:
  /// Each path is a file, a glob, a folder or a pipe. "-" is standard input, and so is no path at all.
  explicit FileSpout(std::vector<std::string> paths);
  FileSpout() : FileSpout(std::vector<std::string>{}) {}
  template <class... Path>
    requires(sizeof...(Path) > 0 && (std::constructible_from<std::string, const Path&> && ...))
  explicit FileSpout(const Path&... paths) : FileSpout(std::vector<std::string>{std::string(paths)...}) {}

  /// Parses and emits only these. Otherwise all those of the first file, which is read when the topology is built.
  FileSpout& columns(std::vector<Column> wanted);
  FileSpout& format(FileFormat format);
  /// Takes each tuple's event time from this column, which need not be emitted.
  FileSpout& eventTime(std::string column);
  /// States that no row's time is more than this behind that of an earlier row of its file, which gives watermarks.
  /// Without it, files that end have no late rows; for followed files and pipes it is zero.
  FileSpout& delay(std::chrono::nanoseconds most);
  /// Never ends: reads on as files grow, are rotated, or appear under a glob or in a folder.
  FileSpout& follow();
  /// Emits no more rows a second than this, over all tasks.
  FileSpout& rate(double rowsPerSecond);
  /// Paces the rows by their event time: at 3600, an hour of them takes a second.
  FileSpout& speedUp(double factor);
  /// Sets how much of a file a task takes at a time.
  FileSpout& splitBytes(std::uint64_t bytes);
  /// Emits bad rows on `kErrorStream`, with the fields "file", "line", "column", "cause" and "text". Otherwise the
  /// first one stops the run.
  FileSpout& emitErrors();

  /// Throws `Error` if the columns have to come from a file, and none can be read.
  void declareOutputFields(OutputDeclarer& out) override;
  /// Throws `Error` if any of the inputs cannot be read.
  void open(TaskContext& context) override;
  void nextTuple(SpoutCollector& out) override;
  void ack(MessageId id) override;
  void fail(MessageId id) override;
  void saveProgress(SplitProgress& changes) override;
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }
  void deactivate() override;
  void close() override;
  void setGate(SourceGateFactory makeGate) override;

 private:
  struct Settings;
  class Task;

  Settings& change();

  std::shared_ptr<const Settings> settings_;
  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
