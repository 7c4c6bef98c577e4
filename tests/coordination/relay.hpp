// A TCP relay on loopback, to cut one client off from a server that others still reach.
#pragma once

#include <atomic>
#include <thread>

#include "os/files.hpp"

namespace bora::internal {

/// A loopback port that was free a moment ago.
std::uint16_t freePort();

class Relay {
 public:
  explicit Relay(std::uint16_t serverPort);

  [[nodiscard]] std::uint16_t port() const;
  /// While it is cut, it hangs up on every connection.
  void setCut(bool cut) { cut_ = cut; }

 private:
  void run(const std::stop_token& stop) const;

  std::uint16_t serverPort_;
  Descriptor listener_;
  std::atomic<bool> cut_ = false;
  std::jthread thread_;
};

}  // namespace bora::internal
