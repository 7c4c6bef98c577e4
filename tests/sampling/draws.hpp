// Seeded random numbers.
#pragma once

#include <cmath>
#include <numbers>

#include "sampling-bolts/mix.hpp"

namespace bora::test {

/// Random numbers that, unlike those of <random>, are the same with every standard library.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : state_(internal::mixBits(seed)) {}

  std::uint64_t bits() { return internal::mixBits(state_++); }
  /// On (0, 1].
  double uniform() { return 1 - internal::uniformDraw(bits(), 0); }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  double lognormal(double sigma) { return std::exp(sigma * normal()); }
  double pareto(double shape) { return std::pow(uniform(), -1 / shape); }

 private:
  std::uint64_t state_;
};

inline double normal(Draws& draws) {
  return 100 + 15 * draws.normal();
}

}  // namespace bora::test
