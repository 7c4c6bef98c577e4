// Messages and credit between executors of different workers, as `Mesh` carries them. Little-endian:
//
//   u8 kind, u8 zero, u16 from, u16 to, u16 zero, u32 tuples, u32 charge, u64 argument; then the body
//
// The kind is a `MessageKind` below `Activate`, or 0x80 for credit, whose argument is the new window.
// A message about the board is only the byte 0x81 or 0x82, and then a question or an answer of board_wire.hpp.
// The byte 0x83 asks for the worker's reading, which follows the byte 0x84 as metrics/reading_wire.hpp encodes it.
#pragma once

#include <optional>

#include "worker/message.hpp"

namespace bora::internal {

/// Workers that differ in this never meet.
inline constexpr int kWireVersion = 5;

inline constexpr char kBoardQuestion = '\x81';
inline constexpr char kBoardAnswer = '\x82';
inline constexpr char kReadingQuestion = '\x83';
inline constexpr char kReadingAnswer = '\x84';

struct WireHeader {
  static constexpr std::uint8_t kCredit = 0x80;

  std::uint8_t kind = 0;
  std::uint8_t zero8 = 0;
  ExecutorId from = 0;
  ExecutorId to = 0;
  std::uint16_t zero16 = 0;
  std::uint32_t tuples = 0;
  std::uint32_t charge = 0;
  std::uint64_t argument = 0;

  [[nodiscard]] bool is(MessageKind other) const { return kind == static_cast<std::uint8_t>(other); }
};

std::string toWire(const Message& message);
/// The credit for one batch.
std::string toWire(ExecutorId sender, ExecutorId receiver, const Credit& credit);

/// Nothing if the bytes are too few, or of a kind that workers do not send.
std::optional<WireHeader> headerOf(std::string_view wire);
Message messageOf(const WireHeader& header, std::string_view wire);

}  // namespace bora::internal
