#include "connectors/shell/message_writer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include <bora/error.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

void appendInteger(std::string& out, std::int64_t number) {
  const fmt::format_int digits{number};
  out.append(digits.data(), digits.size());
}

void appendDouble(std::string& out, double number) {
  const std::size_t start = out.size();
  fmt::format_to(std::back_inserter(out), "{}", number);
  if (out.find_first_of(".e", start) == std::string::npos) out += ".0";
}

void appendCodeUnit(std::string& out, char32_t unit) {
  out += "\\u";
  for (int shift = 12; shift >= 0; shift -= 4) out += "0123456789abcdef"[(unit >> shift) & 0xfU];
}

/// Escapes the first character of `text`, and returns its length.
std::size_t appendEscape(std::string& out, std::string_view text) {
  const std::size_t length = utf8Length(text);
  char32_t point = length == 0 ? 0xfffd : static_cast<unsigned char>(text.front());
  if (length > 1) {
    point &= 0x7fU >> length;
    for (const char byte : text.substr(1, length - 1)) point = (point << 6U) | (static_cast<char32_t>(byte) & 0x3fU);
  }
  if (point == '"' || point == '\\') {
    out += {'\\', text.front()};
  } else if (point > 0xffff) {
    appendCodeUnit(out, 0xd800 + ((point - 0x10000) >> 10U));
    appendCodeUnit(out, 0xdc00 + (point & 0x3ffU));
  } else {
    appendCodeUnit(out, point);
  }
  return std::max<std::size_t>(length, 1);
}

/// JSON's keys are strings, so any other key is quoted.
void appendKey(std::string& out, Encoded key) {
  if (key.type() == ValueType::String) return appendJsonString(out, Decoder{key.bytes}.readString());
  std::string json;
  key.appendJson(json);
  json.starts_with('"') ? void(out += json) : appendJsonString(out, json);
}

void appendValue(std::string& out, Decoder& in, int depth) {
  const ValueType type = in.nextType();
  if (type == ValueType::String) return appendJsonString(out, in.readString());
  if (type == ValueType::Int && !in.nextExceedsInt64()) return appendInteger(out, in.readInt());
  if (type == ValueType::Double) {
    const double number = in.readDouble();
    return std::isfinite(number) ? appendDouble(out, number) : void(out += "null");
  }
  if (type != ValueType::List && type != ValueType::Map) return Encoded{in.readEncoded()}.appendJson(out);

  if (depth >= kMaxValueDepth) in.reject(fmt::format("is nested more than {} deep", kMaxValueDepth));
  const bool isMap = type == ValueType::Map;
  const std::size_t size = isMap ? in.readMapSize() : in.readListSize();
  out += isMap ? '{' : '[';
  for (std::size_t i = 0; i < size; ++i) {
    if (i > 0) out += ',';
    if (isMap) {
      appendKey(out, {in.readEncoded()});
      out += ':';
    }
    appendValue(out, in, depth + 1);
  }
  out += isMap ? '}' : ']';
}

void appendValues(std::string& out, const Tuple& tuple) {
  out += '[';
  Decoder in{detail::TupleAccess::payload(tuple)};
  for (std::size_t i = 0; i < tuple.size(); ++i) {
    if (i > 0) out += ',';
    appendValue(out, in, 0);
  }
  out += ']';
}

void appendHeritage(std::string& out, const Tuple& tuple) {
  if (tuple.hasEventTime()) {
    out += R"(,"time":)";
    appendInteger(out, std::chrono::floor<std::chrono::milliseconds>(tuple.eventTime()).time_since_epoch().count());
  }
  if (tuple.weight() != 1) {
    out += R"(,"weight":)";
    appendDouble(out, tuple.weight());
  }
}

}  // namespace

void appendJsonString(std::string& out, std::string_view text) {
  const auto isPlain = [](unsigned char byte) { return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\'; };
  out += '"';
  while (!text.empty()) {
    const auto plain = static_cast<std::size_t>(std::ranges::find_if_not(text, isPlain) - text.begin());
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (!text.empty()) text.remove_prefix(appendEscape(out, text));
  }
  out += '"';
}

void appendJsonValue(std::string& out, Encoded value) {
  Decoder in{value.bytes};
  appendValue(out, in, 0);
}

void appendInput(std::string& out, std::int64_t id, const Tuple& tuple, bool withHeritage) {
  const std::size_t start = out.size();
  out += R"({"id":")";
  appendInteger(out, id);
  out += R"(","comp":)";
  appendJsonString(out, tuple.sourceComponent());
  out += R"(,"stream":)";
  appendJsonString(out, tuple.sourceStream());
  out += R"(,"task":)";
  appendInteger(out, tuple.sourceTask());
  out += R"(,"tuple":)";
  try {
    appendValues(out, tuple);
  } catch (const ValueError&) {
    out.resize(start);
    throw;
  }
  if (withHeritage) appendHeritage(out, tuple);
  (out += '}') += kMessageEnd;
}

void appendSystemInput(std::string& out, std::int64_t id, std::string_view stream, std::string_view values) {
  out += fmt::format(R"({{"id":"{}","comp":"__system","stream":"{}","task":-1,"tuple":{}}}{})", id, stream, values,
                     kMessageEnd);
}

void appendSpoutCommand(std::string& out, std::string_view command, std::string_view id) {
  fmt::format_to(std::back_inserter(out), R"({{"command":"{}","id":{}}}{})", command, id, kMessageEnd);
}

void appendTaskIds(std::string& out, std::span<const TaskId> tasks) {
  fmt::format_to(std::back_inserter(out), "[{}]{}", fmt::join(tasks, ","), kMessageEnd);
}

}  // namespace bora::internal
