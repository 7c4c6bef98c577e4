// What the parts of this program share. It uses the public API as a user's unit tests would.
#pragma once

#include <algorithm>

#include <bora/bora.hpp>
#include <bora/testing.hpp>

#define CHECK(...) \
  ((__VA_ARGS__) ? void() : throw std::logic_error{__FILE__ ":" + std::to_string(__LINE__) + ": " #__VA_ARGS__})

using namespace std::chrono_literals;
using Rows = std::vector<bora::Values>;

template <class Exception, class Action>
bool throws(Action action) {
  try {
    action();
  } catch (const Exception&) {
    return true;
  }
  return false;
}

inline bool same(const Rows& rows, const Rows& wanted) {
  return std::ranges::is_permutation(rows, wanted);
}

void checkComponents();
void checkValues();
void checkConnectors();
void checkSampling();
void checkStreams();
