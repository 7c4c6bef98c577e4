// Writes tuples to standard output. See docs/connectors.md.
// Each task has its own copy, called on the task's thread. Those that share a descriptor take turns.
#pragma once

#include <memory>

#include <bora/component.hpp>

namespace bora {

/// Writes aligned columns to a terminal, and otherwise one JSON object a line. A tuple is acked
/// once it is written, and the lines of one process never mix.
class PrintBolt : public Bolt {
 public:
  PrintBolt() = default;
  /// Writes to another file descriptor, which the caller keeps open while the topology runs.
  explicit PrintBolt(int descriptor) : descriptor_(descriptor) {}

  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, Collector& out) override;
  void idle(Collector& out) override;
  void flush(Collector& out) override;
  void finish(Collector& out) override;

 private:
  class Task;

  int descriptor_ = 1;
  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
