// A Bloom filter of fixed size, in which each key has its bits in one word. The fuller it is, the more often it errs.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace bora::internal {

class StoredKeyFilter {
 public:
  /// Takes the memory only once something is added.
  explicit StoredKeyFilter(std::size_t bytes)
      : wordCount_(std::min<std::size_t>(bytes / sizeof(std::uint64_t) + 1, UINT32_MAX)) {}

  void add(std::uint64_t hash) {
    if (words_.empty()) words_.resize(wordCount_);
    words_[wordOf(hash)] |= bitsOf(hash);
  }
  [[nodiscard]] bool mayContain(std::uint64_t hash) const {
    return !words_.empty() && (words_[wordOf(hash)] & bitsOf(hash)) == bitsOf(hash);
  }

 private:
  [[nodiscard]] std::size_t wordOf(std::uint64_t hash) const { return (hash >> 32U) * wordCount_ >> 32U; }
  static std::uint64_t bitsOf(std::uint64_t hash) {
    std::uint64_t bits = 0;
    for (unsigned shift = 0; shift < 30; shift += 6) bits |= std::uint64_t{1} << (hash >> shift & 63U);
    return bits;
  }

  std::size_t wordCount_;
  std::vector<std::uint64_t> words_;
};

}  // namespace bora::internal
