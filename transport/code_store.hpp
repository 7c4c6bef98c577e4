// A topology's shared object and resources, as one file that is named by its hash and copied by RPC.
#pragma once

#include <optional>
#include <set>
#include <vector>

#include "transport/rpc.hpp"

namespace bora::internal {

/// Writes a bundle of `library` and `resources` (files or folders, each under its own last name),
/// and returns its hash: SHA-256, in hex. Throws `Error`, also if it would have more than `maxBytes`.
std::string writeBundle(const std::filesystem::path& library, const std::vector<std::filesystem::path>& resources,
                        const std::filesystem::path& bundle, std::uint64_t maxBytes);

/// Checks the bundle against `hash`, and makes `folder`, whole or not at all, with these two in it.
void unpackBundle(const std::filesystem::path& bundle, std::string_view hash, const std::filesystem::path& folder);
inline constexpr std::string_view kUnpackedLibrary = "topology.so";
inline constexpr std::string_view kUnpackedResources = "resources";

/// A folder of bundles. A bundle appears only when it is whole and its hash is right. Thread-safe.
class CodeStore {
 public:
  CodeStore(std::filesystem::path folder, std::uint64_t maxBundleBytes);
  ~CodeStore();

  /// Both throw `Error` for text that is no hash.
  [[nodiscard]] bool contains(std::string_view hash) const;
  [[nodiscard]] std::filesystem::path pathOf(std::string_view hash) const;

  /// The server's side of `uploadBundle`, `hasBundle` and `fetch`. Returns nothing for other methods.
  std::optional<std::string> serve(std::string_view method, std::string_view body);

  /// Copies a bundle from another store's server. Throws `RpcError` or `Error`.
  void fetch(RpcClient& server, std::string_view hash);
  void remove(std::string_view hash);

  /// Removes the bundles that are not in `wanted`, and cut-off copies, once they are older than `age`. That wait is
  /// for an upload's submission, so a bundle that has been wanted since its last upload gets only a few seconds.
  void removeUnused(const std::set<std::string>& wanted, std::chrono::seconds age);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Throws `RpcError`.
bool hasBundle(RpcClient& server, std::string_view hash, std::chrono::milliseconds timeout);

/// Sends nothing if the server has it already, which then counts as new. Throws `RpcError` or `Error`.
void uploadBundle(RpcClient& server, const std::filesystem::path& bundle, std::string_view hash);

}  // namespace bora::internal
