// Writes tuples to files that appear whole, and only once a checkpoint covers them. See docs/connectors.md.
// Set one up on one thread. Each task then has its own copy, called on the task's thread. Without checkpoints, a
// further thread for each task closes its files in time.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>

#include <bora/component.hpp>

namespace bora {

/// Each task writes `part-….jsonl` files into one folder. A file's name starts with a dot until it is committed,
/// and a committed file is the reader's to move or remove. Under exactly-once, each tuple is in one of them.
class FileSink : public BasicBolt {
 public:
  static constexpr std::uint64_t kDefaultRollBytes = std::uint64_t{128} << 20;

  /// The folder is made if it is missing. On a cluster, all workers must share it.
  explicit FileSink(std::string folder);

  /// Writes `part-….csv`, each with a header, in place of JSON Lines. All inputs must have the same fields.
  FileSink& csv();
  /// Closes a file with the line that brings it to this size.
  FileSink& rollAt(std::uint64_t bytes);
  /// Keeps a file open until its first line is this old. Otherwise each checkpoint closes it, or in a run
  /// without checkpoints, one second.
  FileSink& rollEvery(std::chrono::nanoseconds age);

  void declareOutputFields(OutputDeclarer& out) override;
  /// Throws `Error` if the folder cannot be written to.
  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, BasicCollector& out) override;
  void idle(BasicCollector& out) override;
  void snapshot(const Checkpoint& checkpoint) override;
  void commit(CheckpointId id) override;
  void cleanup() override;

 private:
  class Task;

  std::string folder_;
  bool csv_ = false;
  std::uint64_t rollBytes_ = kDefaultRollBytes;
  std::optional<std::chrono::nanoseconds> rollAge_;
  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
