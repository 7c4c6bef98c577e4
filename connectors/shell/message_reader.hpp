// Turns what a child writes into the messages of Storm's multilang protocol.
#pragma once

#include <memory>
#include <optional>

#include <bora/error.hpp>
#include <bora/tuple.hpp>

namespace bora::internal {

/// Why a child is given up on. The text goes on from the child's name: "exited with status 1".
class ChildFault : public Error {
 public:
  using Error::Error;
};

/// Its views last until the reader is next used.
struct ShellMessage {
  enum class Command : std::uint8_t { Pid, Emit, Ack, Fail, Sync, Log, Error, Metrics, Unknown };

  /// The member "id" exactly as it was written, whatever its type. Empty if it is missing or null.
  [[nodiscard]] std::string_view idAsWritten() const;

  std::string_view json;
  Command command = Command::Unknown;
  /// Ids as a bolt was given them. Zero stands for anything else.
  std::int64_t id = 0;
  std::vector<std::int64_t> anchors;

  std::string_view stream;
  /// Zero unless the emit is direct.
  TaskId task = 0;
  bool needsTaskIds = true;
  std::vector<Encoded> values;

  /// "msg", or the name of a metric.
  std::string text;
  std::optional<std::int64_t> level;
  Value params;

  // Bora's additions, which Storm would pass over.
  bool knowsBora = false;
  bool finished = false;
  std::optional<Time> time;
};

class MessageReader {
 public:
  explicit MessageReader(std::size_t maxMessageBytes);
  ~MessageReader();

  /// Where to append more of the child's output.
  std::string& buffer();
  /// Null if no whole message is left. Throws `ChildFault`.
  const ShellMessage* next();
  /// What has come of the next message.
  [[nodiscard]] std::string_view unfinished() const { return std::string_view{buffer_}.substr(start_); }

 private:
  class Parser;

  std::optional<std::string_view> nextFrame();

  std::size_t maxMessageBytes_;
  std::string buffer_;
  // The current message and its current line start here, and that line has no end before `scanned_`.
  std::size_t start_ = 0;
  std::size_t line_ = 0;
  std::size_t scanned_ = 0;
  std::unique_ptr<Parser> parser_;
};

/// Nothing unless `text` is strict JSON.
std::optional<Value> valueOfJson(std::string_view text);

}  // namespace bora::internal
