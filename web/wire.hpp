// HTTP/1.1 as bytes, with no I/O.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <bora/error.hpp>

namespace bora::internal {

/// Why a request is not served. The message is for the client.
class HttpRefusal : public Error {
 public:
  HttpRefusal(int status, const std::string& message) : Error(message), status_(status) {}
  [[nodiscard]] int status() const { return status_; }

 private:
  int status_;
};

/// As the client sent it: nothing is decoded, and nothing is trusted.
struct RawRequest {
  std::string method;
  std::string target;
  std::optional<std::string> host{};
  std::optional<std::string> origin{};
  std::optional<std::string> authorization{};
  std::string body{};
  bool keepAlive = false;
};

/// Finds the requests in the bytes of one connection.
class RequestReader {
 public:
  /// With the request line.
  static constexpr std::size_t kMaxHeaderBytes = std::size_t{16} << 10U;
  static constexpr std::size_t kMaxBodyBytes = std::size_t{64} << 10U;

  RequestReader();
  ~RequestReader();

  void add(std::string_view bytes) { unread_ += bytes; }
  /// Nothing until a request is complete. Throws `HttpRefusal`, after which it is of no more use.
  std::optional<RawRequest> next();
  /// Whether it holds any part of a request.
  [[nodiscard]] bool hasBegun() const { return !unread_.empty() || parser_ != nullptr; }

 private:
  struct Parser;

  std::string unread_;
  std::unique_ptr<Parser> parser_;
};

/// The status line and the header, with the fields that keep a browser from misusing the answer.
std::string responseHead(int status, std::string_view contentType, std::size_t bodyBytes, bool keepAlive);

/// {"error", "errorMessage"}, as in Storm.
std::string errorBody(int status, std::string_view message);

}  // namespace bora::internal
