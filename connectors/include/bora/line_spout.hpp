// Reads text files or standard input, a tuple for each line. See docs/connectors.md.
// Set one up on one thread. Each task then has its own copy, called on the task's thread.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <bora/component.hpp>
#include <bora/source_gate.hpp>

namespace bora {

/// Emits the field "line", without its line end, and replays lines that fail. Files are cut into
/// splits that the tasks share; a pipe is read by one task. A single task keeps the input's order.
/// The dead-letter stream has the fields "line", "file" and "offset". It is rewindable if all its inputs are files.
class LineSpout : public Spout, public GatedSource {
 public:
  static constexpr std::uint64_t kDefaultSplitBytes = std::uint64_t{1} << 20;

  /// Each path is a file, a glob or a pipe. "-" is standard input, and so is no path at all.
  explicit LineSpout(std::vector<std::string> paths);
  LineSpout() : LineSpout(std::vector<std::string>{}) {}
  template <class... Path>
    requires(sizeof...(Path) > 0 && (std::constructible_from<std::string, const Path&> && ...))
  explicit LineSpout(const Path&... paths) : LineSpout(std::vector<std::string>{std::string(paths)...}) {}

  /// Sets how much of a file a task takes at a time.
  LineSpout& splitBytes(std::uint64_t bytes);
  /// Never ends: reads on as files grow, are rotated, or appear under a glob or in a folder.
  LineSpout& follow();
  /// Emits no more lines a second than this, over all tasks.
  LineSpout& rate(double linesPerSecond);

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
  class Task;

  std::vector<std::string> paths_;
  std::uint64_t splitBytes_ = kDefaultSplitBytes;
  bool follow_ = false;
  double rate_ = 0;
  SourceGateFactory makeGate_;
  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
