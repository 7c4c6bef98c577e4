// Run it in a copy of the folder above.
#include <iostream>

#include "check.hpp"

int main() {
  try {
    checkValues();
    checkComponents();
    checkConnectors();
    checkSampling();
    checkStreams();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
