#include "transport/frame.hpp"

#include <array>

#include "transport/wire.hpp"

namespace bora::internal {
namespace {

constexpr std::uint8_t kFrameVersion = 1;
constexpr unsigned kAsks = 1;
constexpr unsigned kStalled = 2;
constexpr std::array kWideFields{&FrameHeader::group,     &FrameHeader::epoch,     &FrameHeader::incarnation,
                                 &FrameHeader::addressee, &FrameHeader::challenge, &FrameHeader::echo,
                                 &FrameHeader::offset,    &FrameHeader::confirmed, &FrameHeader::round,
                                 &FrameHeader::gapRound};
static_assert(FrameHeader::kBytes == 2 + 2 * 4 + kWideFields.size() * 8);

}  // namespace

void FrameHeader::write(char* out) const {
  putNumber(out, kFrameVersion);
  putNumber(out, static_cast<std::uint8_t>((asks ? kAsks : 0) | (stalled ? kStalled : 0)));
  putNumber(out, from);
  putNumber(out, to);
  for (const auto field : kWideFields) putNumber(out, this->*field);
}

std::optional<FrameHeader> FrameHeader::take(std::string_view& frame) {
  if (frame.size() < kBytes || frame.size() > kBytes + kMaxPieceBytes) return std::nullopt;
  if (takeNumber<std::uint8_t>(frame) != kFrameVersion) return std::nullopt;
  const unsigned flags = takeNumber<std::uint8_t>(frame);
  FrameHeader header{.asks = (flags & kAsks) != 0, .stalled = (flags & kStalled) != 0};
  header.from = takeNumber<std::uint32_t>(frame);
  header.to = takeNumber<std::uint32_t>(frame);
  for (const auto field : kWideFields) header.*field = takeNumber<std::uint64_t>(frame);
  if (flags > (kAsks | kStalled) || header.incarnation == 0) return std::nullopt;
  return header;
}

}  // namespace bora::internal
