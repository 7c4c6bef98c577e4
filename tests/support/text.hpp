// Made-up text for tests.
#pragma once

#include <string>
#include <string_view>

namespace bora::test {

inline std::string repeated(std::string_view text, std::size_t times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

/// The numbers from 0, each on a line.
inline std::string numberedLines(int count) {
  std::string text;
  for (int number = 0; number < count; ++number) text += std::to_string(number) + '\n';
  return text;
}

}  // namespace bora::test
