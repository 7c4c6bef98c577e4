// Emits a row that is encoded already, without taking it apart.
#pragma once

#include <ranges>

#include <bora/collector.hpp>

namespace bora::internal {

/// Emits `count` values that are encoded one after the other.
template <class Out>
void emitEncoded(const Out& out, std::string_view values, std::size_t count) {
  const auto piece = [values](std::size_t index) { return Encoded{index == 0 ? values : std::string_view{}}; };
  out.emitValues(std::views::iota(std::size_t{0}, count) | std::views::transform(piece));
}

}  // namespace bora::internal
