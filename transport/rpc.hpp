// Requests and replies over ZeroMQ, between holders of the cluster's secret.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>

#include <bora/error.hpp>

#include "os/address.hpp"
#include "transport/secret.hpp"

namespace bora::internal {

/// Of a request's or a reply's body.
inline constexpr std::size_t kMaxRpcBytes = std::size_t{8} << 20U;

/// Thrown by a handler, it is thrown again in the caller. Any other exception arrives as `Refused`.
class RpcError : public Error {
 public:
  enum class Code : std::uint8_t {
    Refused = 1,
    NotFound = 2,
    /// Another server may do it, or this one later. Nothing was changed.
    NotLeader = 3,
    // These arise in the caller.
    /// The request was never sent.
    Unreachable = 4,
    WrongSecret = 5,
    /// The request may have been carried out.
    TimedOut = 6,
  };

  RpcError(Code code, const std::string& text) : Error(text), code_(code) {}
  [[nodiscard]] Code code() const { return code_; }

 private:
  Code code_;
};

/// Not thread-safe.
class RpcServer {
 public:
  using Handler = std::function<std::string(std::string_view method, std::string_view body)>;

  /// Port 0 takes a free one. Throws `Error`, for a port in use too.
  RpcServer(const Secret& secret, const Address& address, Handler handler);
  ~RpcServer();

  [[nodiscard]] const Address& address() const;

  /// Waits until a request comes, one of `descriptors` is readable, or `timeout` has passed. Then
  /// handles the requests that are waiting, up to a few hundred.
  void serve(std::chrono::milliseconds timeout, std::span<const int> descriptors = {});

  [[nodiscard]] std::uint64_t malformedRequests() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Connects when first used, and again as needed. Not thread-safe.
class RpcClient {
 public:
  RpcClient(const Secret& secret, Address server);
  RpcClient(RpcClient&& other) noexcept;
  RpcClient& operator=(RpcClient&& other) noexcept;
  ~RpcClient();

  [[nodiscard]] const Address& server() const;

  /// Throws `RpcError`: at once if the connection is refused or lost, or the secret is wrong.
  /// A request that has failed is never sent later.
  std::string call(std::string_view method, std::string_view body, std::chrono::milliseconds timeout);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bora::internal
