// Which vector instructions a loop uses. It is compiled once for each choice, and all give the same results.
#pragma once

#include <cstdint>

#ifdef __x86_64__
/// The attribute of a function that may be called only for `Instructions::Avx512`.
#define BORA_AVX512 gnu::target("avx512bw,avx512dq,avx512vl,avx512vbmi2,bmi,bmi2,popcnt")
#else
#define BORA_AVX512
#endif

namespace bora::internal {

enum class Instructions : std::uint8_t { Portable, Avx512 };

/// Of this processor.
inline Instructions bestInstructions() {
#ifdef __x86_64__
  // Whatever has the last of these has the rest.
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2")) return Instructions::Avx512;
#endif
  return Instructions::Portable;
}

}  // namespace bora::internal
