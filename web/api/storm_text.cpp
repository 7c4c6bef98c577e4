#include "web/api/storm_text.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace bora::internal::api {
namespace {

// Those of <cctype> follow the locale, which a topology in a local run may have set.
bool isLetter(char c) {
  return (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
}

bool isLetterOr(std::string_view others, char c) {
  return isLetter(c) || others.find(c) != std::string_view::npos;
}

}  // namespace

std::string decimalText(double number) {
  return fmt::format("{:.3f}", number);
}

double meanMilliseconds(const std::optional<Percentiles>& latency) {
  return latency ? latency->mean * 1'000 : 0;
}

std::string latencyText(const std::optional<Percentiles>& latency) {
  return decimalText(meanMilliseconds(latency));
}

std::int64_t wholeSeconds(double seconds) {
  return static_cast<std::int64_t>(std::max(0.0, seconds));
}

std::string uptimeText(double seconds) {
  const std::int64_t whole = wholeSeconds(seconds);
  std::string text;
  if (whole >= 86'400) text += fmt::format("{}d ", whole / 86'400);
  if (whole >= 3'600) text += fmt::format("{}h ", whole / 3'600 % 24);
  if (whole >= 60) text += fmt::format("{}m ", whole / 60 % 60);
  return text + fmt::format("{}s", whole % 60);
}

std::string urlEncoded(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    if (isLetterOr("0123456789-_.", c)) {
      encoded += c;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return encoded;
}

std::string sanitizedStream(std::string_view name) {
  std::string key = !name.empty() && isLetter(name.front()) ? "" : "_s";
  for (const char c : name) key += isLetterOr("-:.", c) ? c : '_';
  return key;
}

}  // namespace bora::internal::api
