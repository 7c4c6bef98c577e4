// The input of the word counts, and their checksum.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "bench/topologies/support.hpp"

namespace bora::bench {

using WordCounts = absl::flat_hash_map<std::string, std::int64_t>;

/// A word's part of the checksum: the sum of its running counts.
inline std::int64_t sumUpTo(std::int64_t count) {
  return count * (count + 1) / 2;
}

/// The lines of a file, over and over.
class CycledText {
 public:
  CycledText(const std::string& path, std::int64_t passes) : passes_(passes) {
    std::ifstream file{path};
    for (std::string line; std::getline(file, line);) {
      forEachWord(line, [&](std::string_view) { ++wordsInPass_; });
      lines_.push_back(line);
    }
    if (wordsInPass_ == 0) throw TopologyError{"cannot read any word from '" + path + "'"};
  }

  [[nodiscard]] std::int64_t lines() const { return passes_ * std::ssize(lines_); }
  [[nodiscard]] std::int64_t words() const { return passes_ * wordsInPass_; }
  [[nodiscard]] std::string_view line(std::uint64_t number) const { return lines_[number % lines_.size()]; }

 private:
  std::vector<std::string> lines_;
  std::int64_t passes_;
  std::int64_t wordsInPass_ = 0;
};

}  // namespace bora::bench
