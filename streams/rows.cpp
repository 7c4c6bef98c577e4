#include <cctype>
#include <cmath>

#include <bora/streams/rows.hpp>

#include "operators/window_shapes.hpp"

namespace bora::detail {
namespace {

using internal::kAllTime;

constexpr std::array<std::string_view, 3> kTimings{"early", "on-time", "late"};

bool isInIdentifier(char character) {
  const auto byte = static_cast<unsigned char>(character);
  return byte >= 0x80 || byte == '_' || std::isalnum(byte) != 0;
}

/// The bounds of a global window are null, and those of one by count are ordinals.
Time readBound(Decoder& in, Time otherwise) {
  if (in.nextType() == ValueType::Time) return in.readTime();
  in.readEncoded();
  return otherwise;
}

double readNumber(RowReader& in) {
  return Codec<std::optional<double>>::decode(in.next()).value_or(std::nan(""));
}

}  // namespace

std::string lastIdentifierOf(std::string_view signature) {
  const auto last = std::find_if(signature.rbegin(), signature.rend(), isInIdentifier);
  return {std::find_if_not(last, signature.rend(), isInIdentifier).base(), last.base()};
}

void addField(Fields& fields, const std::string& name) {
  std::string free = name;
  for (int number = 2; std::ranges::count(fields, free) > 0; ++number) free = name + "_" + std::to_string(number);
  fields.push_back(std::move(free));
}

void writeBounds(Encoder& out, const Window& window) {
  for (const Time bound : {window.start, window.end}) window == kAllTime ? out.writeNull() : out.writeTime(bound);
}

Window readBounds(RowReader& in) {
  return {readBound(in.next(), kAllTime.start), readBound(in.next(), kAllTime.end)};
}

void writeTiming(Encoder& out, PaneTiming timing) {
  out.writeString(kTimings.at(static_cast<std::size_t>(timing)));
}

PaneTiming readTiming(RowReader& in) {
  Decoder& value = in.next();
  const auto* const found = std::ranges::find(kTimings, value.readString());
  if (found == kTimings.end()) value.reject("is not 'early', 'on-time' or 'late'");
  return static_cast<PaneTiming>(found - kTimings.begin());
}

void RowOf<Estimate>::addFields(Fields& fields, const std::string& name) {
  for (const char* const ending : {"", "_low", "_high", "_error"}) addField(fields, name + ending);
  addField(fields, "reliable");
  addField(fields, "sample_size");
}

void RowOf<Estimate>::write(Encoder& out, const Estimate& estimate) {
  for (const double number : {estimate.value, estimate.low, estimate.high, estimate.error}) out.writeDouble(number);
  out.writeBool(estimate.reliable);
  out.writeInt(estimate.sampleSize);
}

Estimate RowOf<Estimate>::read(RowReader& in) {
  return {readNumber(in), readNumber(in), readNumber(in), readNumber(in), in.next().readBool(), in.next().readInt()};
}

}  // namespace bora::detail
