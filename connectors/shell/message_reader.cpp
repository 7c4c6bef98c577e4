#include "connectors/shell/message_reader.hpp"

#include <simdjson.h>

#include <charconv>
#include <limits>

#include <fmt/core.h>

#include "connectors/formats/json_mender.hpp"
#include "connectors/formats/json_values.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace dom = simdjson::dom;
using namespace std::string_view_literals;
using Command = ShellMessage::Command;

constexpr std::string_view kSpace = " \t\r\n";
constexpr std::size_t kNone = std::string_view::npos;

std::string_view stripped(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return text.substr(0, text.find_last_not_of(kSpace) + 1);
}

/// Of the JSON string that `text` starts with, quotes included.
std::size_t stringLength(std::string_view text) {
  std::size_t at = 1;
  while (at < text.size() && text[at] != '"') at += text[at] == '\\' ? 2U : 1U;
  return std::min(at + 1, text.size());
}

/// Replaces what `mendJson` would refuse: Python's infinities, and bytes that are not UTF-8.
std::string tamed(std::string_view json) {
  std::string result;
  while (!json.empty()) {
    const bool isInfinite = json.starts_with("Infinity") || json.starts_with("-Infinity");
    const std::size_t length = isInfinite ? json.find('y') + 1 : (json.front() == '"' ? stringLength(json) : 1);
    for (std::string_view token = isInfinite ? "null" : json.substr(0, length); !token.empty();) {
      const std::size_t size = utf8Length(token);
      result += size > 0 ? token.substr(0, size) : "\uFFFD";
      token.remove_prefix(std::max<std::size_t>(size, 1));
    }
    json.remove_prefix(length);
  }
  return result;
}

/// The text of a member of the object `json`. Empty if it is missing or null.
std::string_view asWritten(std::string_view json, std::string_view member) {
  int depth = 0;
  std::size_t start = kNone;
  std::string_view name;  // without its quotes
  for (std::size_t at = 0; at < json.size(); ++at) {
    const char byte = json[at];
    if (byte == '"') {
      const std::size_t length = stringLength(json.substr(at));
      name = json.substr(at + 1, length - 2);
      at += length - 1;
    } else if (depth == 1 && byte == ':' && name == member) {
      start = at + 1;
    } else if (depth == 1 && start != kNone && (byte == ',' || byte == '}')) {
      const std::string_view written = stripped(json.substr(start, at - start));
      return written == "null" ? std::string_view{} : written;
    } else if (byte == '{' || byte == '[') {
      ++depth;
    } else if (byte == '}' || byte == ']') {
      --depth;
    }
  }
  return {};
}

/// What Python means by a word that is parsed as null. A gauge needs it, since null adds one to a counter.
Value nonFinite(std::string_view written) {
  using Limits = std::numeric_limits<double>;
  if (written == "NaN") return Limits::quiet_NaN();
  if (written == "Infinity") return Limits::infinity();
  if (written == "-Infinity") return -Limits::infinity();
  return {};
}

Value valueOf(dom::element value) {
  Encoder out;
  encodeJson(value, out);
  return Encoded{out.bytes()};
}

std::int64_t idOf(dom::element value) {
  std::int64_t id = 0;
  if (std::string_view text; value.get(text) == simdjson::SUCCESS) {
    return std::from_chars(text.begin(), text.end(), id).ptr == text.end() ? id : 0;
  }
  return value.get(id) == simdjson::SUCCESS ? id : 0;
}

/// The id in an ack as the common adapters write it, and zero for any other message. Acks are up to half of all
/// messages, and this is many times quicker than parsing them.
std::int64_t idOfPlainAck(std::string_view json) {
  for (const std::string_view start : {R"({"command":"ack","id":")"sv, R"({"command": "ack", "id": ")"sv}) {
    if (!json.starts_with(start)) continue;
    std::int64_t id = 0;
    const char* const end = std::from_chars(json.begin() + start.size(), json.end(), id).ptr;
    return std::string_view{end, json.end()} == "\"}\n" ? id : 0;
  }
  return 0;
}

Command commandNamed(std::string_view name) {
  if (name == "emit") return Command::Emit;
  if (name == "ack") return Command::Ack;
  if (name == "sync") return Command::Sync;
  if (name == "fail") return Command::Fail;
  if (name == "log") return Command::Log;
  if (name == "error") return Command::Error;
  return name == "metrics" ? Command::Metrics : Command::Unknown;
}

}  // namespace

std::string_view ShellMessage::idAsWritten() const {
  return asWritten(json, "id");
}

class MessageReader::Parser {
 public:
  Parser() {
    if (parser_.allocate(4096, kMaxValueDepth + 1) != simdjson::SUCCESS) throw std::bad_alloc{};
  }

  const ShellMessage& parse(std::string_view json) {
    reset(json);
    message_.id = idOfPlainAck(json);
    if (message_.id != 0) {
      message_.command = Command::Ack;
      return message_;
    }
    bool hasCommand = false;
    bool hasPid = false;
    bool hasTuple = false;
    for (const auto [name, value] : objectIn(json)) {
      if (value.is_null()) continue;
      hasCommand = hasCommand || name == "command";
      hasPid = hasPid || name == "pid";
      hasTuple = hasTuple || name == "tuple";
      take(name, value);
    }
    if (!hasCommand && !hasPid) refuse("it has no 'command'");
    if (!hasCommand) message_.command = Command::Pid;
    if (message_.command == Command::Emit && !hasTuple) refuse("it has no 'tuple'");
    if (message_.command == Command::Metrics && message_.params.isNull()) {
      message_.params = nonFinite(asWritten(json, "params"));
    }
    return message_;
  }

 private:
  void reset(std::string_view json) {
    message_.json = json;
    message_.anchors.clear();
    message_.values.clear();
    message_.task = 0;
    message_.stream = kDefaultStream;
    message_.needsTaskIds = true;
    message_.knowsBora = message_.finished = false;
    message_.text.clear();
    message_.level.reset();
    message_.time.reset();
    if (message_.command == Command::Metrics) message_.params = {};
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw ChildFault{fmt::format("wrote {}, which is not a message: {}", quoted(stripped(message_.json)), cause)};
  }

  dom::object objectIn(std::string_view json) {
    dom::object object;
    if (parser_.parse(json.data(), json.size()).get(object) == simdjson::SUCCESS) return object;
    if (const auto fault = mendJson(tamed(stripped(json)), mended_)) refuse(fault->cause);
    if (const auto error = parser_.parse(mended_).get(object)) refuse(simdjson::error_message(error));
    return object;
  }

  template <class T>
  T as(std::string_view name, dom::element value, std::string_view expected) const {
    T result{};
    if (value.get(result) != simdjson::SUCCESS) refuse(fmt::format("'{}' must be {}", name, expected));
    return result;
  }

  std::int64_t within(std::int64_t limit, std::string_view name, dom::element value) const {
    const auto number = as<std::int64_t>(name, value, "a whole number");
    if (number < -limit || number > limit) refuse(fmt::format("'{}' is out of range", name));
    return number;
  }

  void take(std::string_view name, dom::element value) {
    if (name == "command") {
      message_.command = commandNamed(as<std::string_view>(name, value, "a string"));
    } else if (name == "tuple") {
      takeValues(as<dom::array>(name, value, "a list"));
    } else if (name == "id") {
      message_.id = idOf(value);
    } else if (name == "anchors" && value.is_array()) {
      for (const dom::element anchor : as<dom::array>(name, value, "a list")) message_.anchors.push_back(idOf(anchor));
    } else if (name == "anchors") {
      message_.anchors.push_back(idOf(value));
    } else if (name == "need_task_ids") {
      message_.needsTaskIds = as<bool>(name, value, "true or false");
    } else if (name == "stream") {
      message_.stream = as<std::string_view>(name, value, "a string");
    } else if (name == "task") {
      message_.task = static_cast<TaskId>(within(INT32_MAX, name, value));
    } else if (name == "msg" || name == "name") {
      message_.text = value.is_string() ? std::string{fromJson<std::string_view>(value)} : valueOf(value).toJson();
    } else if (name == "level" && value.is_int64()) {
      message_.level = fromJson<std::int64_t>(value);
    } else if (name == "params") {
      message_.params = valueOf(value);
    } else if (name == "bora") {
      message_.knowsBora = within(INT32_MAX, name, value) >= 1;
    } else if (name == "finished") {
      message_.finished = as<bool>(name, value, "true or false");
    } else if (name == "time") {
      message_.time = Time{std::chrono::milliseconds{within(INT64_MAX / 1'000'000, name, value)}};
    }
  }

  void takeValues(dom::array values) {
    Encoder& out = values_.emplace();
    for (const dom::element value : values) encodeJson(value, out);
    message_.values.clear();
    for (Decoder in{out.bytes()}; !in.atEnd();) message_.values.push_back({in.readEncoded()});
  }

  dom::parser parser_;
  std::string mended_;
  std::optional<Encoder> values_;
  ShellMessage message_;
};

MessageReader::MessageReader(std::size_t maxMessageBytes)
    : maxMessageBytes_(maxMessageBytes), parser_(std::make_unique<Parser>()) {}

MessageReader::~MessageReader() = default;

std::string& MessageReader::buffer() {
  buffer_.erase(0, start_);
  line_ -= start_;
  scanned_ -= start_;
  start_ = 0;
  return buffer_;
}

const ShellMessage* MessageReader::next() {
  const std::optional<std::string_view> frame = nextFrame();
  const std::string_view json = frame.value_or(unfinished());
  if (json.size() > maxMessageBytes_) {
    throw ChildFault{fmt::format("wrote a message of more than {} bytes, which begins {}", maxMessageBytes_,
                                 quoted(json.substr(0, 100)))};
  }
  return frame ? &parser_->parse(*frame) : nullptr;
}

std::optional<std::string_view> MessageReader::nextFrame() {
  const std::string_view all = buffer_;
  for (std::size_t end = 0; (end = all.find('\n', scanned_)) != kNone;) {
    const std::size_t lineStart = std::exchange(line_, end + 1);
    scanned_ = line_;
    const std::string_view line = all.substr(lineStart, end - lineStart);
    if (lineStart == start_ && !line.starts_with('{')) {
      const std::string_view text = stripped(line);
      if (text.empty()) {
        start_ = line_;
      } else if (!text.starts_with('{')) {
        throw ChildFault{
            fmt::format("wrote {} to its standard output, which is only for the protocol's messages", quoted(text))};
      }
    } else if (line == "end" || line == "end\r") {
      const std::size_t start = std::exchange(start_, line_);
      return all.substr(start, lineStart - start);
    }
  }
  scanned_ = all.size();
  return std::nullopt;
}

std::optional<Value> valueOfJson(std::string_view text) {
  dom::parser parser;
  dom::element value;
  if (parser.allocate(text.size(), kMaxValueDepth + 1) != simdjson::SUCCESS) throw std::bad_alloc{};
  if (parser.parse(text.data(), text.size()).get(value) != simdjson::SUCCESS) return std::nullopt;
  return valueOf(value);
}

}  // namespace bora::internal
