// Compares an answer with the part of it that a test spells out.
#pragma once

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

namespace bora::test {

using Json = nlohmann::json;

/// Empty if there is none. `actual` may have further keys, but no further items. 1, 1.0 and "1" all differ.
inline std::string firstDifference(const Json& actual, const Json& expected, const std::string& path) {
  if (actual.is_object() && expected.is_object()) {
    for (const auto& [key, value] : expected.items()) {
      if (!actual.contains(key)) return path + " lacks " + key;
      if (std::string found = firstDifference(actual.at(key), value, path + '.' + key); !found.empty()) return found;
    }
    return "";
  }
  if (actual.is_array() && expected.is_array() && actual.size() == expected.size()) {
    for (std::size_t i = 0; i < actual.size(); ++i) {
      std::string found = firstDifference(actual[i], expected[i], path + '[' + std::to_string(i) + ']');
      if (!found.empty()) return found;
    }
    return "";
  }
  return actual.dump() == expected.dump() ? "" : path + " is " + actual.dump() + ", not " + expected.dump();
}

inline testing::AssertionResult holds(const Json& actual, std::string_view expected) {
  const std::string difference = firstDifference(actual, Json::parse(expected), "the answer");
  return difference.empty() ? testing::AssertionSuccess() : testing::AssertionFailure() << difference;
}

}  // namespace bora::test
