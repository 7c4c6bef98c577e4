#include "connectors/text_format.hpp"

#include <array>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "connectors/formats/characters.hpp"
#include "connectors/utf8.hpp"

namespace bora::internal {
namespace {

using namespace std::string_view_literals;

constexpr char32_t kReplacement = 0xfffd;

struct Foreign {
  std::string_view signature;
  std::string_view kind;
  std::string_view converter;
};

constexpr std::array kForeign{
    Foreign{"\xff\xfe\0\0"sv, "UTF-32", "iconv -f UTF-32 -t UTF-8"},
    Foreign{"\0\0\xfe\xff"sv, "UTF-32", "iconv -f UTF-32 -t UTF-8"},
    Foreign{"\x1f\x8b\x08"sv, "compressed with gzip more than once", "zcat"},
    Foreign{"\x28\xb5\x2f\xfd"sv, "compressed with zstd", "zstdcat"},
    Foreign{"\xfd\x37zXZ\0"sv, "compressed with xz", "xzcat"},
    Foreign{"BZh91AY&SY"sv, "compressed with bzip2", "bzcat"},
    Foreign{"PK\x03\x04"sv, "a zip archive, or an Excel workbook that should be saved as CSV", "funzip"},
};

[[noreturn]] void refuse(std::string_view label, std::string_view kind, std::string_view converter) {
  throw InputError{fmt::format("cannot read {}: it is {}; pipe it through '{}'", label, kind, converter)};
}

// Latin text in UTF-16 has a NUL in every other byte, which no other text has for long.
bool alternatesWithNul(std::string_view line, std::size_t firstNul) {
  line = line.substr(0, 32);
  for (std::size_t i = 0; i < line.size(); ++i) {
    if ((line[i] == '\0') != (i % 2 == firstNul)) return false;
  }
  return line.size() >= 8;
}

TextFormat byMark(std::string_view head) {
  if (head.starts_with("\xef\xbb\xbf")) return {.markBytes = 3};
  if (head.starts_with("\xff\xfe")) return {.encoding = TextFormat::Encoding::Utf16Little, .markBytes = 2};
  if (head.starts_with("\xfe\xff")) return {.encoding = TextFormat::Encoding::Utf16Big, .markBytes = 2};
  return {};
}

}  // namespace

void refuseForeign(std::string_view head, std::string_view label) {
  for (const Foreign& foreign : kForeign) {
    if (head.starts_with(foreign.signature)) refuse(label, foreign.kind, foreign.converter);
  }
}

std::optional<TextFormat> TextFormat::detect(std::string_view head, bool wholeInput, std::string_view label) {
  head = head.substr(0, kHeadBytes);
  TextFormat format = byMark(head);
  const std::size_t lineFeed = format.find(head, '\n');
  if (lineFeed == kNowhere && !wholeInput && head.size() < kHeadBytes) return std::nullopt;
  const std::string_view firstLine = head.substr(0, lineFeed);
  refuseForeign(firstLine, label);
  if (alternatesWithNul(firstLine, 1)) format.encoding = Encoding::Utf16Little;
  if (alternatesWithNul(firstLine, 0)) format.encoding = Encoding::Utf16Big;
  // A CR at the very end may be half of a CRLF.
  if (lineFeed == kNowhere && format.find(head, '\r') < head.size() - format.unitBytes()) format.lineEnd = '\r';
  return format;
}

void TextFormat::decode(std::string_view raw, std::string& text) const {
  const auto isHalf = [](char32_t unit, char32_t first) { return unit >= first && unit < first + 0x400; };
  text.clear();
  for (std::size_t position = 0; position < raw.size(); position += 2) {
    char32_t point = unitAt(raw, position);
    if (const char32_t low = unitAt(raw, position + 2); isHalf(point, 0xd800) && isHalf(low, 0xdc00)) {
      point = 0x10000 + ((point - 0xd800) << 10) + (low - 0xdc00);
      position += 2;
    } else if (isHalf(point, 0xd800) || isHalf(point, 0xdc00)) {
      point = kReplacement;
    }
    appendUtf8(text, point);
  }
}

std::size_t TextFormat::wholeCharacters(std::string_view raw) const {
  const std::size_t size = raw.size() / 2 * 2;
  return size > 0 && (unitAt(raw, size - 2) & 0xfc00U) == 0xd800 ? size - 2 : size;
}

std::size_t TextFormat::findWide(std::string_view raw, char wanted, std::size_t from) const {
  for (std::size_t position = from; position < raw.size(); position += 2) {
    if (unitAt(raw, position) == static_cast<char32_t>(wanted)) return position;
  }
  return kNowhere;
}

char32_t TextFormat::unitAt(std::string_view raw, std::size_t position) const {
  if (position + 2 > raw.size()) return kReplacement;
  const char32_t first = static_cast<unsigned char>(raw[position]);
  const char32_t second = static_cast<unsigned char>(raw[position + 1]);
  return encoding == Encoding::Utf16Little ? (second << 8) | first : (first << 8) | second;
}

}  // namespace bora::internal
