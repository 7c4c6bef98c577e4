// The cluster's one secret, and the keys that are derived from it.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>

namespace bora::internal {

/// 256 random bits, kept as hex in a file that only its owner may read.
class Secret {
 public:
  /// Throws `Error` if the file is missing, malformed, or open to others.
  static Secret load(const std::filesystem::path& file);
  /// Writes a new one if there is no such file.
  static Secret loadOrCreate(const std::filesystem::path& file);

  using Key = std::array<std::uint8_t, 32>;
  /// Each gives a key that tells nothing of the secret or of the others. The numbers never change.
  enum class Purpose : std::uint8_t { CurveServer = 1, CurveClient = 2, ZooKeeper = 3, HttpAdmin = 4, HttpRead = 5 };
  [[nodiscard]] Key derive(Purpose purpose) const;

  [[nodiscard]] std::string zooKeeperPassword() const;

 private:
  Key bits_{};
};

}  // namespace bora::internal
