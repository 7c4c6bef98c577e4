// Reads a YAML file that a person wrote into a plain tree, in which each node knows its place.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <bora/error.hpp>

namespace bora::internal {

inline constexpr std::size_t kMaxYamlFileBytes = std::size_t{256} << 10U;
/// These three count what aliases stand for.
inline constexpr std::size_t kMaxYamlDepth = 32;
inline constexpr std::size_t kMaxYamlNodes = 100'000;
inline constexpr std::size_t kMaxYamlTextBytes = std::size_t{4} << 20U;

/// Both count from 1. A column is a character, not a byte.
struct YamlPosition {
  int line = 1;
  int column = 1;
};

/// Its text names neither the file nor the position.
class YamlError : public Error {
 public:
  YamlError(YamlPosition at, const std::string& complaint) : Error(complaint), at_(at) {}
  [[nodiscard]] YamlPosition at() const { return at_; }

 private:
  YamlPosition at_;
};

/// Aliases and `<<` keys are expanded. Scalars are left as text, so that `no` and `010` mean what their reader wants.
struct YamlNode {
  enum class Kind : std::uint8_t { Null, Text, List, Map };

  Kind kind = Kind::Null;
  YamlPosition at{};
  /// UTF-8 without NUL.
  std::string text{};
  /// The items of a list or the members of a map, in the order of the file.
  std::vector<YamlNode> children{};
  /// Of a member. For an item, empty and its own place.
  std::string key{};
  YamlPosition keyAt{};
  /// For readers that substitute: the text starts with something that is not the file's own.
  bool isFromOutside = false;

  /// For the end of "..., not ": "'text'", "a list of 2", "a map" or "nothing".
  [[nodiscard]] std::string describe() const;
};

/// The file's only document, which is null if it is empty. It may be UTF-8 or UTF-16, with any line ends.
/// Throws `YamlError`, or `Error` if the file cannot be read.
YamlNode readYamlFile(const std::filesystem::path& file);

}  // namespace bora::internal
