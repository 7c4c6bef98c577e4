#include "transport/message_stream.hpp"

#include <array>

#include "transport/wire.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kPrefixBytes = sizeof(std::uint32_t);
constexpr std::size_t kKeptCapacity = std::size_t{1} << 20U;

}  // namespace

std::uint64_t OutgoingStream::Entry::end() const {
  return start + kPrefixBytes + message.size();
}

void OutgoingStream::append(std::string message) {
  entries_.push_back({end_, std::move(message)});
  end_ = entries_.back().end();
}

void OutgoingStream::read(char* out, std::size_t bytes) {
  while (bytes > 0) {
    const Entry& entry = entries_[index_];
    const std::size_t done = cursor_ - entry.start;
    std::size_t count = 0;
    if (done < kPrefixBytes) {
      std::array<char, kPrefixBytes> prefix{};
      char* position = prefix.data();
      putNumber(position, static_cast<std::uint32_t>(entry.message.size()));
      count = std::string_view{prefix.data(), prefix.size()}.copy(out, bytes, done);
    } else {
      count = entry.message.copy(out, bytes, done - kPrefixBytes);
    }
    out += count;
    bytes -= count;
    cursor_ += count;
    if (cursor_ == entry.end()) ++index_;
  }
}

void OutgoingStream::confirm(std::uint64_t offset) {
  confirmed_ = offset;
  std::size_t dropped = 0;
  for (; !entries_.empty() && entries_.front().end() <= offset; ++dropped) entries_.pop_front();
  if (cursor_ < offset) return rewind();
  index_ -= dropped;
}

void OutgoingStream::rewind() {
  cursor_ = confirmed_;
  index_ = 0;
}

std::vector<std::string> OutgoingStream::reset() {
  std::vector<std::string> messages;
  messages.reserve(entries_.size());
  for (Entry& entry : entries_) messages.push_back(std::move(entry.message));
  *this = {};
  return messages;
}

std::string_view IncomingStream::take(std::string_view& piece, std::size_t limit) {
  const std::string_view taken = piece.substr(0, limit);
  piece.remove_prefix(taken.size());
  offset_ += taken.size();
  return taken;
}

std::optional<std::string_view> IncomingStream::next(std::string_view& piece) {
  for (;;) {
    if (prefix_.size() < kPrefixBytes) {
      if (gathered_.capacity() > kKeptCapacity) std::string{}.swap(gathered_);
      gathered_.clear();
      prefix_ += take(piece, kPrefixBytes - prefix_.size());
      if (prefix_.size() < kPrefixBytes) return std::nullopt;
      std::string_view prefix = prefix_;
      missing_ = length_ = takeNumber<std::uint32_t>(prefix);
      if (length_ > maxMessageBytes_) ++skipped_;
    }
    const bool wanted = length_ <= maxMessageBytes_;
    std::string_view part = take(piece, missing_);
    missing_ -= part.size();
    if (wanted && part.size() < length_) {
      gathered_.reserve(length_);
      part = gathered_ += part;
    }
    if (missing_ > 0) return std::nullopt;
    prefix_.clear();
    if (wanted) return part;
  }
}

void IncomingStream::reset() {
  offset_ = 0;
  prefix_.clear();
}

}  // namespace bora::internal
