// Lists of words, as `exec` and `posix_spawn` take them.
#pragma once

#include <string>
#include <vector>

namespace bora::internal {

/// Ends with null, and points into `words`.
inline std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace bora::internal
