// A short name for a sequence of texts and numbers.
#pragma once

#include <string>
#include <string_view>

namespace bora::internal {

/// XXH3 with 128 bits. Its results are stored, so they never change. It does not resist forgery.
class Digest {
 public:
  Digest& add(std::string_view text);
  Digest& add(std::size_t number);
  /// 32 hex digits.
  [[nodiscard]] std::string hex() const;

 private:
  std::string input_;
};

}  // namespace bora::internal
