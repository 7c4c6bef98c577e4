// Where this build's files and tools are.
#pragma once

#include <string>

namespace bora::test {

struct Paths {
  std::string source;
  std::string build;
  /// Within an installed tree.
  std::string libdir;
  std::string cmake;
  std::string compiler;

  [[nodiscard]] std::string bora() const { return build + "/bin/bora"; }
  [[nodiscard]] std::string topology(const std::string& name) const {
    return build + "/tests/cli/topologies/" + name + ".so";
  }
};

Paths paths();

}  // namespace bora::test
