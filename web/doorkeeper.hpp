// Decides who gets what: by `Host`, `Origin` and token.
#pragma once

#include <set>
#include <variant>

#include "web/assets.hpp"
#include "web/http.hpp"
#include "web/tokens.hpp"
#include "web/wire.hpp"

namespace bora::internal {

struct DoorRules {
  HttpTokens tokens;
  /// Beside the names of loopback. No port is compared, since a tunnel or a proxy has its own.
  std::vector<std::string> ownHosts{};
  /// These may also be the `Origin` of a request whose `Host` is another, as behind a proxy.
  std::vector<std::string> allowedHosts{};
  bool usesTls = false;
  std::span<const Asset> assets{};
};

class Doorkeeper {
 public:
  explicit Doorkeeper(DoorRules rules);

  /// A file, or a request for the handler. Throws `HttpRefusal`.
  [[nodiscard]] std::variant<Asset, HttpRequest> admit(RawRequest request) const;

 private:
  void checkHostAndOrigin(const RawRequest& request) const;
  /// Returns whether it is the admin's.
  [[nodiscard]] bool checkToken(const RawRequest& request) const;

  DoorRules rules_;
  std::set<std::string> hosts_{"localhost", "127.0.0.1", "[::1]"};
  std::set<std::string> origins_;
};

/// This machine's host name, and the IPv4 address of each of its interfaces. Asks no name server.
std::vector<std::string> machineNames();

}  // namespace bora::internal
