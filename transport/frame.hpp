// What one worker sends to another: a header, and then a piece of the link's stream. Numbers are little-endian.
//
//   u8  version      1
//   u8  flags        1 asks, 2 stalled
//   u32 from, to     places in the group
//   u64 group        a hash of its name
//   u64 epoch        the sender's
//   u64 incarnation  the sender's: random, and never 0
//   u64 addressee    the incarnation that the sender has met at `to`, or 0
//   u64 challenge    a process at `to` that echoes this has proved that it is alive
//   u64 echo         the last challenge that the sender has seen
//   u64 offset       where in the sender's stream this piece starts
//   u64 confirmed    how much of the addressee's stream has arrived
//   u64 round        starts at 1, and rises whenever the sender goes back to send again
//   u64 gapRound     the last of the addressee's rounds in which a piece went missing, or 0
//
// The stream is a row of messages, each after its length as a u32. Frames cut it anywhere.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace bora::internal {

struct FrameHeader {
  static constexpr std::size_t kBytes = 90;
  static constexpr std::size_t kMaxPieceBytes = std::size_t{64} << 10U;

  /// The sender wants a frame back at once.
  bool asks = false;
  /// The sender has long waited in vain, so the connection towards it may be dead.
  bool stalled = false;
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  std::uint64_t group = 0;
  std::uint64_t epoch = 0;
  std::uint64_t incarnation = 0;
  std::uint64_t addressee = 0;
  std::uint64_t challenge = 0;
  std::uint64_t echo = 0;
  std::uint64_t offset = 0;
  std::uint64_t confirmed = 0;
  std::uint64_t round = 0;
  std::uint64_t gapRound = 0;

  /// Writes `kBytes`.
  void write(char* out) const;
  /// Leaves the piece in `frame`. Returns nothing for a malformed frame.
  static std::optional<FrameHeader> take(std::string_view& frame);
};

}  // namespace bora::internal
