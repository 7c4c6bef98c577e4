// The HTTP server: the UI's files for anyone, and the handler for those with a token.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>

#include <bora/error.hpp>

#include "os/address.hpp"
#include "web/assets.hpp"
#include "web/http.hpp"
#include "web/tokens.hpp"

namespace bora::internal {

/// `RequestReader` has the limits on sizes. A connection that runs out of time is closed.
struct HttpLimits {
  /// One more takes the place of the one that has waited longest, and first of those that have shown no token.
  std::size_t connections = 256;
  /// Requests that the handler has at once. One more gets 503. It must be below `connections`.
  std::size_t calls = 64;
  /// For the whole of a request: from its first byte, or for a connection's first request from the start.
  std::chrono::milliseconds requestTime{10'000};
  /// For the client to take the whole of an answer.
  std::chrono::milliseconds responseTime{60'000};
  /// Between requests.
  std::chrono::milliseconds idleTime{75'000};
};

struct HttpOptions {
  /// Port 0 takes a free one.
  Address address{"127.0.0.1", 0};
  /// How others reach this machine, if `address` is 0.0.0.0.
  std::string machineName = "127.0.0.1";
  /// See `DoorRules`.
  std::vector<std::string> allowedHosts{};
  /// PEM files. If either is set, it speaks only TLS.
  std::filesystem::path certificate{};
  std::filesystem::path key{};
  HttpTokens tokens;
  std::span<const Asset> assets = uiAssets();
  HttpLimits limits{};
};

/// The address is taken, or is not this machine's.
class CannotListen : public Error {
 public:
  using Error::Error;
};

/// One thread does all the reading and writing, and never waits for a client. Each call of the handler has a thread
/// of its own.
class HttpServer {
 public:
  /// Starts it. Throws `Error` for a bad certificate or key, and only then `CannotListen`.
  HttpServer(const HttpOptions& options, HttpHandler handler);
  /// Waits for the calls of the handler that are under way, and for no client.
  ~HttpServer();

  /// With no slash at the end.
  [[nodiscard]] const std::string& url() const;
  [[nodiscard]] bool isLoopback() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace bora::internal
