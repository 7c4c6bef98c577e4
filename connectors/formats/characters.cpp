#include "connectors/formats/characters.hpp"

#include <fmt/core.h>

#include "connectors/utf8.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using namespace std::string_view_literals;
using Encoding = FileFormat::Encoding;

constexpr std::string_view kNoBreakSpace = "\u00a0";

/// From 0x80 to 0x9f, where it differs from Latin-1. The five unassigned bytes stand for themselves, as in browsers.
constexpr std::u16string_view kWindows1252 = u"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";
static_assert(kWindows1252.size() == 32);

struct Foreign {
  std::string_view signature;
  std::string_view kind;
};

/// Readers have refused archives before they come here.
constexpr std::array kForeign{
    Foreign{"\xd0\xcf\x11\xe0"sv, "an Excel workbook (.xls) or another Office file; save it as CSV"},
    Foreign{"PAR1\x15"sv, "a Parquet file; export it as CSV or JSON"},
    Foreign{"Obj\x01"sv, "an Avro file; export it as CSV or JSON"},
    Foreign{"SQLite format 3\0"sv, "an SQLite database; export a table as CSV"},
    Foreign{"%PDF-"sv, "a PDF document"},
    Foreign{"<?xml"sv, "XML"},
    Foreign{"<!DOCTYPE"sv, "a web page"},
    Foreign{"<!doctype"sv, "a web page"},
    Foreign{"<html"sv, "a web page"},
};

// Of the Latin-1, Greek and Cyrillic letters, all of which take two bytes.
unsigned lowerCasePoint(unsigned point) {
  const auto within = [&](unsigned first, unsigned last) { return point >= first && point <= last; };
  if ((within(0xc0, 0xde) && point != 0xd7) || within(0x391, 0x3a9) || within(0x410, 0x42f)) return point + 0x20;
  return within(0x400, 0x40f) ? point + 0x50 : point;
}

Encoding encodingOf(std::string_view head) {
  if (head.starts_with(kByteOrderMark)) return Encoding::Utf8;
  if (isAscii(head)) return Encoding::Auto;
  std::size_t wellFormed = 0;
  std::size_t malformed = 0;
  for (std::size_t at = 0; at < head.size(); ++at) {
    if (static_cast<unsigned char>(head[at]) < 0x80) continue;
    if (const std::size_t length = utf8Length(head.substr(at)); length > 0) {
      ++wellFormed;
      at += length - 1;
    } else if (head.size() - at > 3) {  // the sample may end within a character
      ++malformed;
    }
  }
  if (wellFormed + malformed == 0) return Encoding::Auto;
  return wellFormed >= malformed ? Encoding::Utf8 : Encoding::Windows1252;
}

}  // namespace

std::string_view trimmed(std::string_view utf8) {
  for (std::size_t before = kNowhere; !utf8.empty() && utf8.size() != before;) {
    before = utf8.size();
    if (utf8.starts_with(' ') || utf8.starts_with('\t')) utf8.remove_prefix(1);
    if (utf8.ends_with(' ') || utf8.ends_with('\t')) utf8.remove_suffix(1);
    if (utf8.starts_with(kNoBreakSpace)) utf8.remove_prefix(kNoBreakSpace.size());
    if (utf8.ends_with(kNoBreakSpace)) utf8.remove_suffix(kNoBreakSpace.size());
  }
  return utf8;
}

std::size_t findLineEnd(std::string_view text, std::size_t from) {
  // In pieces, or a file with only one kind of line end would be searched to its end for the other.
  constexpr std::size_t kPiece = 1024;
  for (; from < text.size(); from += kPiece) {
    const std::string_view piece = text.substr(from, kPiece);
    const std::size_t feed = piece.find('\n');
    const std::size_t first = std::min(feed, piece.substr(0, feed).find('\r'));
    if (first != kNowhere) return from + first;
  }
  return kNowhere;
}

std::size_t lineStart(std::string_view text, std::size_t floor, std::size_t at) {
  while (at > floor && text[at - 1] != '\n' && (text[at - 1] != '\r' || text[at] == '\n')) --at;
  return at;
}

std::string nameKey(std::string_view utf8) {
  std::string key;
  for (std::size_t at = 0; at < utf8.size(); ++at) {
    if (utf8Length(utf8.substr(at)) == 2) {
      const unsigned high = static_cast<unsigned char>(utf8[at]) & 0x1fU;
      const unsigned point = (high << 6U) | (static_cast<unsigned char>(utf8[++at]) & 0x3fU);
      if (point != 0xa0) appendUtf8(key, lowerCasePoint(point));
    } else if (" \t\r\n_-"sv.find(utf8[at]) == kNowhere) {
      key += lowerCase(utf8[at]);
    }
  }
  return key;
}

void refuseBinary(std::string_view head, std::optional<char> delimiter) {
  for (const Foreign& foreign : kForeign) {
    if (head.starts_with(foreign.signature)) throw Error{fmt::format("it is not CSV or JSON but {}", foreign.kind)};
  }
  head = head.substr(0, 4096);
  bool alternates = head.size() >= 8;
  for (std::size_t at = 1; alternates && at < 8; ++at) alternates = (head[at] == '\0') != (head[at - 1] == '\0');
  if (alternates) throw Error{"it seems to be UTF-16 without a byte-order mark; set FileFormat::encoding"};
  // About one random byte in twelve is such a control character. The separators from 0x1c on can be delimiters.
  const auto controls = static_cast<std::size_t>(std::ranges::count_if(head, [&](char byte) {
    return static_cast<unsigned char>(byte) < 0x1b && byte != delimiter && (byte < '\t' || byte > '\r');
  }));
  if (controls >= 4 && controls * 25 > head.size()) throw Error{"it is not CSV or JSON but binary data"};
}

std::size_t findBadUtf8(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t length = static_cast<unsigned char>(text[at]) < 0x80 ? 1 : utf8Length(text.substr(at));
    if (length == 0) return at;
    at += length;
  }
  return kNowhere;
}

Transcoder::Transcoder(Encoding stated, std::string_view head)
    : encoding_(stated == Encoding::Auto ? encodingOf(head) : stated) {}

std::optional<std::string_view> Transcoder::toUtf8(std::string_view text, std::string& scratch) const {
  if (isAscii(text)) return text;
  if (encoding_ != Encoding::Windows1252) {
    if (findBadUtf8(text) == kNowhere) return text;
    if (encoding_ != Encoding::Auto) return std::nullopt;
  }
  scratch.clear();
  for (const char byte : text) {
    const unsigned point = static_cast<unsigned char>(byte);
    appendUtf8(scratch, point >= 0x80 && point < 0xa0 ? kWindows1252[point - 0x80] : point);
  }
  return scratch;
}

}  // namespace bora::internal
