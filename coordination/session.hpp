// One ZooKeeper session: a thin wrapper that keeps the C client and its traps in one file.
#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "os/address.hpp"

namespace bora::internal::zk {

/// The server's answers. Without one, a call throws `StoreUnavailable`.
enum class Status : std::uint8_t { Ok, NoNode, NodeExists, BadVersion, NotEmpty, NoAuth };

inline constexpr std::int32_t kAnyVersion = -1;
/// Of the paths and data of one `commit`. The server hangs up on 1 MiB, which looks like an outage.
inline constexpr std::size_t kMaxCommitBytes = std::size_t{900} << 10U;

struct Request {
  enum class Kind : std::uint8_t { Get, Exists, Children, Acl, Sync };

  Kind kind;
  std::string path;
  /// Report the node's next change, once. Only `Exists` watches a node that is missing.
  bool watch = false;
};

struct Reply {
  Status status = Status::Ok;
  /// From `Get`.
  std::string data{};
  /// From `Get` and `Exists`.
  std::int32_t version = 0;
  std::size_t childCount = 0;
  bool ownedBySession = false;
  /// From `Children`, their names; from `Acl`, the scheme of each entry.
  std::vector<std::string> names{};
  /// From `commit`, unless it is `Ok`: the position of the operation that was refused.
  std::size_t refused = 0;
};

struct Operation {
  /// ACLs are not inherited, so each new node is closed to those without the password, but for `CreateOpen`.
  enum class Kind : std::uint8_t { Check, Create, CreateOpen, CreateEphemeral, CreateSequential, Set, Remove };

  Kind kind;
  std::string path;
  std::string data{};
  std::int32_t version = kAnyVersion;

  /// In a request, at most.
  [[nodiscard]] std::size_t bytes() const { return path.size() + data.size() + 64; }
};

/// The IPv4 addresses of those `servers` that resolve. Returns none as soon as `cancelled`.
std::vector<Address> resolve(const std::vector<Address>& servers, const std::function<bool()>& cancelled);

/// Thread-safe. It connects and reconnects in the background, until it expires.
class Session {
 public:
  /// Called on the client's thread, with the path of a watched node that has changed, or an empty one
  /// if the connection has. It must not call the session.
  using Listener = std::function<void(std::string_view path)>;

  /// `servers` are from `resolve`: the client gives up on all if one name fails, and looks them up very often.
  Session(const std::vector<Address>& servers, std::chrono::milliseconds timeout, const std::string& password,
          Listener listener);
  /// Ends the session. It waits under 2 s for a server that has stopped answering.
  ~Session();

  /// 0 while cut off. Otherwise it is new for each connection.
  [[nodiscard]] std::uint64_t connection() const;
  /// It learns this only when it reaches a server again.
  [[nodiscard]] bool expired() const;
  /// Makes all calls throw, those that are waiting too.
  void abandon();

  // These throw `StoreUnavailable` as soon as the session is cut off.

  /// Pipelined. The replies are in the same order.
  std::vector<Reply> readAll(std::span<const Request> requests);
  Reply read(const Request& request) { return std::move(readAll({&request, 1}).front()); }
  /// Applies all or none.
  Reply commit(std::span<const Operation> operations);
  Reply commit(const Operation& operation) { return commit(std::span{&operation, 1}); }

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace bora::internal::zk
