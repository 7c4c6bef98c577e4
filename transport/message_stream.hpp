// Messages as one stream of bytes, in which each follows its length. A byte's offset is its sequence number.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bora::internal {

/// Keeps each message until all of it is confirmed. Always `confirmed() <= cursor() <= end()`.
class OutgoingStream {
 public:
  void append(std::string message);

  [[nodiscard]] std::uint64_t confirmed() const { return confirmed_; }
  [[nodiscard]] std::uint64_t cursor() const { return cursor_; }
  [[nodiscard]] std::uint64_t end() const { return end_; }

  /// Copies from the cursor, and moves it on.
  void read(char* out, std::size_t bytes);
  /// `offset` lies between `confirmed()` and `end()`.
  void confirm(std::uint64_t offset);
  /// Moves the cursor back to the first byte that is not confirmed.
  void rewind();
  /// Starts again from offset 0, and returns what was not confirmed.
  std::vector<std::string> reset();

 private:
  struct Entry {
    std::uint64_t start;
    std::string message;
    [[nodiscard]] std::uint64_t end() const;
  };

  std::deque<Entry> entries_;
  /// Of the entry that holds the cursor.
  std::size_t index_ = 0;
  std::uint64_t confirmed_ = 0;
  std::uint64_t cursor_ = 0;
  std::uint64_t end_ = 0;
};

class IncomingStream {
 public:
  explicit IncomingStream(std::size_t maxMessageBytes) : maxMessageBytes_(maxMessageBytes) {}

  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  /// Messages over the limit, which are passed over.
  [[nodiscard]] std::uint64_t skipped() const { return skipped_; }

  /// Consumes `piece` up to the end of the next message, or all of it if none ends there. The result
  /// is valid until the next call, and points into `piece` unless the message came in several.
  std::optional<std::string_view> next(std::string_view& piece);
  void reset();

 private:
  std::string_view take(std::string_view& piece, std::size_t limit);

  std::size_t maxMessageBytes_;
  std::uint64_t offset_ = 0;
  std::uint64_t skipped_ = 0;
  /// Of the message that is arriving.
  std::string prefix_;
  std::size_t length_ = 0;
  std::size_t missing_ = 0;
  std::string gathered_;
};

}  // namespace bora::internal
