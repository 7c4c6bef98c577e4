// `runBolt` feeds rows to a bolt on the real engine, and returns what it emits. It fits any test framework.
#include "split.hpp"

#include <iostream>

#include <bora/testing.hpp>

int main() {
  std::string words;
  for (const bora::Tuple& tuple : bora::runBolt(Split{}, {"line"}, {{"  call me"}, {""}, {"Ishmael"}})) {
    words += "[" + tuple.get<std::string>("word") + "]";
  }
  const std::string expected = "[call][me][Ishmael]";
  if (words == expected) return 0;
  std::cerr << "expected " << expected << ", but got " << words << '\n';
  return 1;
}
