// Writes tuples to a TCP server, a line for each. See docs/sockets.md.
// Set one up on one thread. Each task then has its own copy, called on the task's thread. It writes and acks on a
// further one.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <bora/component.hpp>

namespace bora {

/// Writes JSON Lines, each task on a connection of its own. A tuple is acked once the server's machine has its whole
/// line. The rest are sent again on a new connection, and until then hold the topology back.
class SocketSink : public Bolt {
 public:
  SocketSink(std::string host, int port);

  /// Writes only this field, as plain text. A line end within it becomes the two characters `\n` or `\r`.
  SocketSink& text(std::string field);

  void declareOutputFields(OutputDeclarer& out) override;
  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, Collector& out) override;
  void cleanup() override;

 private:
  class Task;

  std::string host_;
  std::uint16_t port_;
  std::optional<std::string> field_;
  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
