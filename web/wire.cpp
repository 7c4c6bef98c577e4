#include "web/wire.hpp"

#include <ctime>

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <fmt/chrono.h>

#include <bora/value.hpp>

namespace bora::internal {
namespace {

namespace http = boost::beast::http;

/// Chunks add their sizes, extensions and trailers to a body.
constexpr std::size_t kMaxRequestBytes = 2 * (RequestReader::kMaxHeaderBytes + RequestReader::kMaxBodyBytes);

constexpr std::string_view kGuardFields =
    "Cache-Control: no-store\r\n"
    "Content-Security-Policy: default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "object-src 'none'\r\n"
    "Cross-Origin-Opener-Policy: same-origin\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "X-Frame-Options: DENY\r\n";

std::string reasonOf(int status) {
  return std::string{http::obsolete_reason(http::int_to_status(static_cast<unsigned>(status)))};
}

[[noreturn]] void refuseHeader() {
  throw HttpRefusal{431, fmt::format("a request's header may have {} bytes at most", RequestReader::kMaxHeaderBytes)};
}

[[noreturn]] void refuseBody() {
  throw HttpRefusal{413, fmt::format("a request's body may have {} bytes at most", RequestReader::kMaxBodyBytes)};
}

/// Of two, a proxy might have judged the other.
std::optional<std::string> soleField(const http::fields& fields, http::field name) {
  if (fields.count(name) == 0) return std::nullopt;
  if (fields.count(name) == 1) return std::string{fields[name]};
  throw HttpRefusal{400, fmt::format("the request has more than one {}", std::string{http::to_string(name)})};
}

}  // namespace

struct RequestReader::Parser : http::request_parser<http::string_body> {
  Parser() {
    header_limit(kMaxHeaderBytes);
    body_limit(kMaxBodyBytes);
  }

  /// Beast's own limit leaves out the fields that it has already taken, so they are counted here.
  std::size_t taken = 0;
  RawRequest request;

  /// Returns how many of the bytes it took.
  std::size_t take(std::string_view bytes) {
    const bool wasInHeader = !is_header_done();
    boost::beast::error_code error;
    const std::size_t used = put(boost::asio::const_buffer{bytes.data(), bytes.size()}, error);
    taken += used;
    const bool needsMore = error == http::error::need_more;
    const std::size_t size = taken + (needsMore ? bytes.size() - used : 0);
    if (error == http::error::header_limit || (wasInHeader && size > kMaxHeaderBytes)) refuseHeader();
    if (error == http::error::body_limit || size > kMaxRequestBytes) refuseBody();
    if (error && !needsMore) throw HttpRefusal{400, "the request is not HTTP/1.1: " + error.message()};
    // Now, since trailers would join the same fields.
    if (wasInHeader && is_header_done()) readHeader();
    return used;
  }

  void readHeader() {
    if (get().count(http::field::transfer_encoding) > 0 && !chunked()) {
      throw HttpRefusal{400, "the only Transfer-Encoding is chunked"};
    }
    request = {.method = std::string{get().method_string()},
               .target = std::string{get().target()},
               .host = soleField(get(), http::field::host),
               .origin = soleField(get(), http::field::origin),
               .authorization = soleField(get(), http::field::authorization),
               .keepAlive = keep_alive()};
  }
};

RequestReader::RequestReader() = default;
RequestReader::~RequestReader() = default;

std::optional<RawRequest> RequestReader::next() {
  while (!unread_.empty()) {
    if (!parser_) parser_ = std::make_unique<Parser>();
    const std::size_t used = parser_->take(unread_);
    unread_.erase(0, used);
    if (parser_->is_done()) {
      const std::unique_ptr<Parser> done = std::move(parser_);
      done->request.body = std::move(done->get().body());
      return std::move(done->request);
    }
    if (used == 0) break;
  }
  return std::nullopt;
}

std::string responseHead(int status, std::string_view contentType, std::size_t bodyBytes, bool keepAlive) {
  return fmt::format(
      "HTTP/1.1 {} {}\r\nDate: {:%a, %d %b %Y %H:%M:%S} GMT\r\nContent-Type: {}\r\nContent-Length: {}\r\n"
      "Connection: {}\r\n{}{}\r\n",
      status, reasonOf(status), fmt::gmtime(std::time(nullptr)), contentType, bodyBytes,
      keepAlive ? "keep-alive" : "close", status == 401 ? "WWW-Authenticate: Bearer realm=\"bora\"\r\n" : "",
      kGuardFields);
}

std::string errorBody(int status, std::string_view message) {
  return fmt::format(R"({{"error":"{} {}","errorMessage":{}}})", status, reasonOf(status),
                     Value{std::string{message}}.toJson());
}

}  // namespace bora::internal
