#include "sql/lowering/sorted_row.hpp"

#include <bit>
#include <cmath>

#include "operators/aggregate/records.hpp"

namespace bora::sql {
namespace {

constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63U;

void appendBigEndian(std::string& out, std::uint64_t number) {
  std::array<char, sizeof number> bytes{};
  for (std::size_t index = bytes.size(); index-- > 0; number >>= 8U) bytes[index] = static_cast<char>(number);
  out.append(bytes.data(), bytes.size());
}

/// The two zeros are equal, and NaN is above all else.
std::uint64_t orderedBits(double number) {
  if (std::isnan(number)) return UINT64_MAX;
  const auto bits = std::bit_cast<std::uint64_t>(number == 0 ? 0.0 : number);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

/// Two zeros end it, and a one follows each zero within it.
void appendText(std::string& out, std::string_view text) {
  for (std::size_t zero = text.find('\0'); zero != std::string_view::npos; zero = text.find('\0')) {
    out.append(text.substr(0, zero + 1)).push_back('\1');
    text.remove_prefix(zero + 1);
  }
  out.append(text).append(2, '\0');
}

}  // namespace

void appendSortKey(std::string& out, const Datum& value, Type type, const Sort::Key& order) {
  out.push_back(value.isNull == order.areNullsFirst ? '\0' : '\1');
  if (value.isNull) return;
  const std::size_t start = out.size();
  if (type == Type::Text || type == Type::Nested) {
    appendText(out, value.text);
  } else if (type == Type::Double) {
    appendBigEndian(out, orderedBits(value.real));
  } else {
    appendBigEndian(out, static_cast<std::uint64_t>(value.integer) ^ kSignBit);
  }
  if (!order.isDescending) return;
  for (char& byte : std::span{out}.subspan(start)) byte = static_cast<char>(~byte);
}

}  // namespace bora::sql

namespace bora {

void Codec<sql::SortedRow>::encode(Encoder& out, const sql::SortedRow& row) {
  internal::encodeRecord(out, row.key, row.columns);
}

sql::SortedRow Codec<sql::SortedRow>::decode(Decoder& in) {
  sql::SortedRow row;
  internal::decodeRecord(in, row.key, row.columns);
  return row;
}

void Codec<sql::SortTally>::encode(Encoder& out, const sql::SortTally& tally) {
  internal::encodeRecord(out, tally.rows, tally.bytes, tally.bar);
}

sql::SortTally Codec<sql::SortTally>::decode(Decoder& in) {
  sql::SortTally tally;
  internal::decodeRecord(in, tally.rows, tally.bytes, tally.bar);
  if (!internal::isCount(tally.bytes)) in.reject("holds rows of an impossible size");
  return tally;
}

}  // namespace bora
