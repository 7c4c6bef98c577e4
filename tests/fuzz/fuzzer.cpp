// libFuzzer's way into the target that BORA_FUZZ_TARGET names. Without that variable, it lists the targets.
// With BORA_FUZZ_SEEDS, it first writes the target's seeds into that folder.
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <map>
#include <random>

#include <bora/value.hpp>

#include "tests/fuzz/target.hpp"

namespace {

using bora::fuzz::Target;

// NOLINTBEGIN(concurrency-mt-unsafe): no other thread has started
const Target& chosenTarget() {
  const bora::fuzz::Targets& targets = bora::fuzz::allTargets();
  const char* const name = std::getenv("BORA_FUZZ_TARGET");
  if (name == nullptr) {
    for (const Target& target : targets) std::cout << target.name << '\n';
    std::exit(0);
  }
  const auto target = std::ranges::find(targets, name, &Target::name);
  if (target != targets.end()) return *target;
  std::cerr << "there is no fuzz target '" << name << "'\n";
  std::exit(2);
}

void writeSeeds(const Target& target) {
  const char* const folder = std::getenv("BORA_FUZZ_SEEDS");
  if (folder == nullptr) return;
  std::size_t number = 0;
  for (const std::string& seed : target.seeds()) {
    std::ofstream{std::filesystem::path{folder} / ("seed-" + std::to_string(number++)), std::ios::binary} << seed;
  }
}
// NOLINTEND(concurrency-mt-unsafe)

const Target* fuzzed = nullptr;

/// Another value of the same type: an end of its range, or a list of another length.
std::string oddValueFor(std::string_view value, std::minstd_rand& random) {
  using bora::Time;
  const auto oneOf = [&](const bora::Values& values) {
    return std::string{values[random() % values.size()].encoded().bytes};
  };
  switch (bora::Encoded{value}.type()) {
    case bora::ValueType::Int:
      return oneOf({0, 1, 2, -1, 70, INT32_MAX, INT64_MIN, INT64_MAX, UINT64_MAX});
    case bora::ValueType::Double:
      return oneOf({0.0, -1.0, 1e-300, 1e300, HUGE_VAL, std::nan("")});
    case bora::ValueType::Time:
      return oneOf({Time::min(), Time{}, Time::max()});
    case bora::ValueType::List: {
      bora::Values items = bora::Value{bora::Encoded{value}}.as<bora::Values>();
      items.resize(random() % (items.size() + 2), items.empty() ? bora::Value{} : bora::Value{items.back()});
      return oneOf({bora::Value{items}});
    }
    default:
      return oneOf({{}, true, "", std::map<int, int>{}});
  }
}

/// Replaces a whole MessagePack value, which changing bytes at random seldom does. False if it has hit none.
bool replaceValue(std::string& bytes, std::minstd_rand& random) {
  for (int attempt = 0; attempt < 4 && !bytes.empty(); ++attempt) {
    const std::size_t at = random() % bytes.size();
    if (bytes[at] >= '\t' && bytes[at] <= '~') continue;  // more likely text than a small integer
    const auto replace = [&] {
      const std::string_view value = bora::Decoder{std::string_view{bytes}.substr(at)}.readEncoded();
      bytes.replace(at, value.size(), oddValueFor(value, random));
    };
    if (bora::fuzz::unlessRefused(replace)) return true;
  }
  return false;
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  fuzzed = &chosenTarget();
  writeSeeds(*fuzzed);
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t maxSize);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t maxSize,
                                               unsigned seed) {
  std::minstd_rand random{seed};
  std::string bytes{reinterpret_cast<const char*>(data), size};
  if (random() % 2 == 0 || !replaceValue(bytes, random)) return LLVMFuzzerMutate(data, size, maxSize);
  return bytes.copy(reinterpret_cast<char*>(data), maxSize);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  fuzzed->read(bora::fuzz::Input{{reinterpret_cast<const char*>(data), size}});
  return 0;
}
