// Values and tuples as JSON.
#include <cmath>
#include <iterator>
#include <ostream>

#include <absl/strings/escaping.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <bora/tuple.hpp>

#include "topology-api/text.hpp"

namespace bora {
namespace {

void appendString(std::string& out, std::string_view text) {
  out += '"';
  while (!text.empty()) {
    const char first = text.front();
    const std::size_t length = internal::utf8Length(text);
    if (length == 0) {
      out += "\uFFFD";
    } else if (first == '"' || first == '\\') {
      out += {'\\', first};
    } else if (first == '\n') {
      out += "\\n";
    } else if (first == '\t') {
      out += "\\t";
    } else if (length == 1 && (first < ' ' || first == '\x7f')) {
      fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<int>(first));
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  out += '"';
}

void appendBase64(std::string& out, std::span<const std::byte> bytes) {
  appendString(out, absl::Base64Escape({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

void appendTime(std::string& out, Time time) {
  appendString(out, absl::FormatTime("%Y-%m-%dT%H:%M:%E*SZ", absl::FromUnixNanos(time.time_since_epoch().count()),
                                     absl::UTCTimeZone()));
}

/// Quoting at every level would double the text each time, so only shallow keys are spelled out.
constexpr int kMaxKeyDepth = 2;

void appendValue(std::string& out, Decoder& in, int depth);

// JSON's keys are strings, so any other key is quoted.
void appendKey(std::string& out, Decoder& in, int depth) {
  if (const ValueType type = in.nextType(); type == ValueType::List || type == ValueType::Map) {
    depth = std::max(depth, kMaxValueDepth - kMaxKeyDepth);
  }
  std::string key;
  appendValue(key, in, depth);
  if (key.starts_with('"')) {
    out += key;
  } else {
    appendString(out, key);
  }
}

void appendMembers(std::string& out, Decoder& in, int depth) {
  if (depth >= kMaxValueDepth) {
    in.reject(
        fmt::format("is nested more than {} deep, or more than {} within a map's key", kMaxValueDepth, kMaxKeyDepth));
  }
  const bool isMap = in.nextType() == ValueType::Map;
  const std::size_t size = isMap ? in.readMapSize() : in.readListSize();
  out += isMap ? '{' : '[';
  for (std::size_t i = 0; i < size; ++i) {
    if (i > 0) out += ',';
    if (isMap) {
      appendKey(out, in, depth + 1);
      out += ':';
    }
    appendValue(out, in, depth + 1);
  }
  out += isMap ? '}' : ']';
}

void appendValue(std::string& out, Decoder& in, int depth) {
  switch (in.nextType()) {
    case ValueType::Null:
      in.readNull();
      out += "null";
      break;
    case ValueType::Bool:
      out += in.readBool() ? "true" : "false";
      break;
    case ValueType::Int:
      out += in.nextExceedsInt64() ? fmt::format_int{in.readUnsigned()}.c_str() : fmt::format_int{in.readInt()}.c_str();
      break;
    case ValueType::Double: {
      const double number = in.readDouble();
      out += std::isfinite(number) ? fmt::to_string(number) : "null";
      break;
    }
    case ValueType::String:
      appendString(out, in.readString());
      break;
    case ValueType::Bytes:
      appendBase64(out, in.readBytes());
      break;
    case ValueType::Time:
      appendTime(out, in.readTime());
      break;
    case ValueType::List:
    case ValueType::Map:
      appendMembers(out, in, depth);
      break;
  }
}

}  // namespace

void Encoded::appendJson(std::string& out) const {
  Decoder in{bytes};
  appendValue(out, in, 0);
}

std::string Value::toJson() const {
  std::string json;
  encoded().appendJson(json);
  return json;
}

std::ostream& Value::print(std::ostream& out) const {
  return out << toJson();
}

std::string Tuple::toJson() const {
  std::string json = "{";
  Decoder values{payload_};
  for (const std::string& field : fields()) {
    if (json.size() > 1) json += ',';
    appendString(json, field);
    json += ':';
    Decoder value{values.readEncoded(), &field};
    appendValue(json, value, 0);
  }
  json += '}';
  return json;
}

}  // namespace bora
