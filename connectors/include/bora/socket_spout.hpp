// Reads lines of text from TCP. See docs/sockets.md.
// Set one up on one thread. Each task then has its own copy, called on the task's thread.
#pragma once

#include <memory>
#include <string>

#include <bora/component.hpp>

namespace bora {

/// Emits the field "line", without its line end, and replays lines that fail. The dead-letter stream has the same
/// field. Only the first task reads. A socket cannot be read again, so exactly-once refuses this spout.
class SocketSpout : public Spout {
 public:
  static constexpr std::size_t kDefaultMaxLineBytes = std::size_t{1} << 20;
  static constexpr int kDefaultMaxClients = 64;

  /// Connects to a server such as `nc -lk 9999`, and again whenever the connection fails or ends.
  SocketSpout(std::string host, int port);
  /// Takes lines from clients, beyond `maxClients` of which the next waits its turn. Port 0 is any that is free.
  static SocketSpout listen(int port, std::string address = "127.0.0.1", int maxClients = kDefaultMaxClients);

  /// Finishes when the server has closed the connection, or when clients have come and all have left.
  SocketSpout& finishAtEof();
  /// A longer line is reported and left out.
  SocketSpout& maxLineBytes(std::size_t bytes);

  void declareOutputFields(OutputDeclarer& out) override;
  /// Throws `Error` if it cannot listen.
  void open(TaskContext& context) override;
  void nextTuple(SpoutCollector& out) override;
  void ack(MessageId id) override;
  void fail(MessageId id) override;
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }
  void deactivate() override;
  void close() override;

 private:
  class Task;

  SocketSpout(std::string host, int port, int maxClients);

  std::string host_;
  std::uint16_t port_;
  int maxClients_;  // 0 if it connects
  bool finishesAtEof_ = false;
  std::size_t maxLineBytes_ = kDefaultMaxLineBytes;
  std::shared_ptr<Task> task_;  // null in a prototype and in a spare task
};

}  // namespace bora
