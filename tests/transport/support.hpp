// Secrets, servers and sockets for the transport's tests.
#pragma once

#include <atomic>
#include <thread>

#include <gmock/gmock.h>

#include "os/files.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/waiting.hpp"
#include "transport/rpc.hpp"

namespace bora::test {

inline const internal::Address kAnyPort{"127.0.0.1", 0};

inline internal::Secret newSecret() {
  const TempDir folder;
  return internal::Secret::loadOrCreate(folder.path() / "secret");
}

inline auto throwsError(const std::string& part) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(part));
}

inline auto throwsRpc(internal::RpcError::Code code, const std::string& part = "") {
  return testing::Throws<internal::RpcError>(
      testing::AllOf(testing::Property(&internal::RpcError::code, code),
                     testing::Property(&internal::RpcError::what, testing::HasSubstr(part))));
}

/// An `RpcServer` on a thread of its own.
class RunningServer {
 public:
  RunningServer(const internal::Secret& secret, internal::RpcServer::Handler handler,
                const internal::Address& address = kAnyPort)
      : server_(secret, address, std::move(handler)), thread_([this] { run(); }) {}
  ~RunningServer() {
    stopping_ = true;
    doorbell_.ring();
    thread_.join();
  }

  [[nodiscard]] const internal::Address& address() const { return server_.address(); }
  [[nodiscard]] std::uint64_t malformed() const { return malformed_; }

 private:
  void run() {
    const int descriptor = doorbell_.descriptor();
    while (!stopping_) {
      server_.serve(std::chrono::hours{1}, {&descriptor, 1});
      malformed_ = server_.malformedRequests();
    }
  }

  internal::RpcServer server_;
  internal::Doorbell doorbell_;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::uint64_t> malformed_ = 0;
  std::thread thread_;
};

}  // namespace bora::test
