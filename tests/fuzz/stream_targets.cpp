// Bytes that come in pieces of any size, as from a socket or a child process. Where they are cut must not matter.
#include <functional>

#include "connectors/decoders.hpp"
#include "connectors/shell/message_reader.hpp"
#include "connectors/sockets/line_stream.hpp"
#include "tests/fuzz/target.hpp"
#include "transport/message_stream.hpp"
#include "web/doorkeeper.hpp"

namespace bora::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;

/// What a reader has made of its input, up to any refusal.
struct Transcript {
  std::string text;
  bool isRefused = false;
};

template <Transcript (*Read)(const Pieces&)>
bool readInPieces(Input input) {
  const std::size_t size = 1 + input.choose(50);
  Pieces pieces;
  for (std::size_t at = 0; at < input.rest().size(); at += size) pieces.push_back(input.rest().substr(at, size));
  const Transcript whole = Read({input.rest()});
  requireSame(whole.text, Read(pieces).text, "the same is read however the bytes are cut");
  return !whole.isRefused && !whole.text.empty();
}

Transcript readMessageStream(const Pieces& pieces) {
  internal::IncomingStream stream{20};
  std::string text;
  for (std::string_view piece : pieces) {
    while (const auto message = stream.next(piece)) text.append(*message).append("|");
  }
  return {text};
}

Seeds messageStreamSeeds() {
  internal::OutgoingStream stream;
  for (const char* message : {"one", "", "a message that is over the limit", "two"}) stream.append(message);
  std::string bytes(stream.end(), '\0');
  stream.read(bytes.data(), bytes.size());
  return {'2' + bytes};
}

Transcript readSocketLines(const Pieces& pieces) {
  internal::LineStream stream{20};
  std::string text;
  const auto takeLines = [&] {
    while (const auto line = stream.next()) {
      text.append(std::to_string(line->number)).append(line->tooLong ? "too long" : line->text).append("|");
    }
  };
  for (const std::string_view piece : pieces) {
    stream.append(piece);
    takeLines();
    require(stream.heldBytes() < 30, "no more than a line is held");
  }
  stream.end();
  takeLines();
  return {text};
}

Seeds socketLineSeeds() {
  return {"2\xef\xbb\xbfone\r\n\na line that is over the limit\nlast"};
}

std::string spelledMessage(const internal::ShellMessage& message) {
  for (const Encoded value : message.values) {
    require(Decoder{value.bytes}.readEncoded() == value.bytes, "each value of a tuple is whole");
  }
  return Value{Values{static_cast<int>(message.command), message.idAsWritten(), message.id, message.anchors,
                      message.stream, message.task, message.values, message.text, message.level, message.params,
                      message.time}}
      .toJson();
}

Transcript readMultilang(const Pieces& pieces) {
  internal::MessageReader reader{1'000};
  std::string text;
  const bool isRead = unlessRefused<internal::ChildFault>([&] {
    for (const std::string_view piece : pieces) {
      reader.buffer() += piece;
      while (const internal::ShellMessage* const message = reader.next()) text += spelledMessage(*message);
    }
  });
  return {text, !isRead};
}

Seeds multilangSeeds() {
  Seeds seeds;
  for (
      const std::string json : {
          R"({"pid": 12, "bora": 1})",
          R"({"command": "emit", "id": {"a": [1]}, "stream": "s", "task": 3, "anchors": ["1", 2], "tuple": []})",
          R"({"command": "emit", "need_task_ids": false, "tuple": [-2.5e3, null, true, {"a": []}, 18446744073709551615]})",
          R"({"command": "emit", "tuple": [NaN, "\ud800"], "time": 1700000000000})",
          R"({"command": "ack", "id": "7"})",
          R"({"command": "log", "msg": "a\nb", "level": 3})",
          R"({"command": "metrics", "name": "rows", "params": {"a": 1}})",
      }) {
    seeds.push_back('7' + json + "\nend\n\r\n{\"command\": \"sync\", \"finished\": true}\r\nend\r\n");
  }
  return seeds;
}

const std::string kAdminToken(64, 'a');

Transcript readHttp(const Pieces& pieces) {
  static constexpr std::array kAssets{internal::Asset{"/index.html", "text/html", "page"}};
  static const internal::Doorkeeper doorkeeper{
      {.tokens = {kAdminToken, std::string(64, 'b')}, .allowedHosts = {"proxy.test"}, .assets = kAssets}};
  internal::RequestReader reader;
  std::string text;
  const bool isRead = unlessRefused<internal::HttpRefusal>([&] {
    for (const std::string_view piece : pieces) {
      reader.add(piece);
      while (const std::optional<internal::RawRequest> raw = reader.next()) {
        const auto admitted = doorkeeper.admit(*raw);
        text += raw->method + raw->target + raw->body;
        const auto* const request = std::get_if<internal::HttpRequest>(&admitted);
        if (request == nullptr) continue;
        const std::string token = request->isAdmin ? kAdminToken : std::string(64, 'b');
        require(raw->authorization.value_or("").find(token) != std::string::npos, "a request needs its token");
      }
    }
  });
  return {text, !isRead};
}

Seeds httpSeeds() {
  const std::string fields = " HTTP/1.1\r\nHost: localhost:8080\r\nAuthorization: Bearer " + kAdminToken + "\r\n";
  return {"7GET / HTTP/1.1\r\nHost: [::1]\r\n\r\nHEAD /api/v1/a%20b?window=600&x=%2f+" + fields + "\r\n",
          "3POST /api/v1/kill" + fields + "Origin: http://localhost:8080\r\nContent-Length: 2\r\n\r\n{}",
          "5POST /api/v1/kill" + fields + "Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n"};
}

class PieceStream final : public internal::ByteStream {
 public:
  explicit PieceStream(const Pieces& pieces) : pieces_(pieces.rbegin(), pieces.rend()) {}

  std::optional<std::size_t> read(std::span<char> into) override {
    if (pieces_.empty()) return 0;
    const std::size_t count = pieces_.back().copy(into.data(), into.size());
    pieces_.back().remove_prefix(count);
    if (pieces_.back().empty()) pieces_.pop_back();
    return count;
  }

 private:
  Pieces pieces_;  // the next is last
};

Transcript readUtf16(const Pieces& pieces) {
  PieceStream bytes{pieces};
  const auto decoded = internal::utf16ToUtf8(bytes, FileFormat::Encoding::Auto);
  std::array<char, 7> block{};
  std::string text;
  while (const std::size_t count = decoded->read(block).value()) text.append(block.data(), count);
  return {text};
}

Seeds utf16Seeds() {
  return {{"2\xff\xfe"
           "a\0\x3d\xd8\x00\xde\n\0",
           11},
          {"0\0a\xd8\x3d\0\n", 7}};
}

}  // namespace

Targets streamTargets() {
  return {{"link_stream", readInPieces<readMessageStream>, messageStreamSeeds},
          {"socket_lines", readInPieces<readSocketLines>, socketLineSeeds},
          {"multilang", readInPieces<readMultilang>, multilangSeeds},
          {"http", readInPieces<readHttp>, httpSeeds},
          {"utf16", readInPieces<readUtf16>, utf16Seeds}};
}

}  // namespace bora::fuzz
