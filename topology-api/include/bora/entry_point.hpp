// Makes a shared object a topology that `bora` can load.
// The function runs on one thread, before any task: once in the client, and again in each worker.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <bora/config.hpp>
#include <bora/topology_builder.hpp>

namespace bora::detail {

/// Raise this with any change to the public headers that code compiled earlier would not survive.
/// It is also the number in the library's soname.
inline constexpr std::uint32_t kAbiVersion = 1;

/// How a topology was compiled. Code that disagrees with Bora on any of this would load, and then
/// corrupt memory, so the stamp has a section of its own that is read before the file is loaded.
struct AbiStamp {
  enum Flag : std::uint8_t { kLibstdcxx = 1, kCxx11Strings = 2, kDebugContainers = 4, kRtti = 8 };

  std::uint32_t version;  // first, in every version
  std::uint32_t flags;
};

/// Not inline: each source file has its own, made from its own compiler options.
constexpr AbiStamp kAbiStamp{kAbiVersion, 0U
#ifdef __GLIBCXX__
                                              | AbiStamp::kLibstdcxx
#endif
#if defined(_GLIBCXX_USE_CXX11_ABI) && _GLIBCXX_USE_CXX11_ABI
                                              | AbiStamp::kCxx11Strings
#endif
#ifdef _GLIBCXX_DEBUG
                                              | AbiStamp::kDebugContainers
#endif
#ifdef __cpp_rtti
                                              | AbiStamp::kRtti
#endif
};

using EntryPoint = void(TopologyBuilder&, Config&, const std::vector<std::string>&);

}  // namespace bora::detail

#define BORA_DETAIL_ABI_SECTION "bora_abi"

/// Opens the function that builds the topology. Use it once in a shared object, outside any namespace.
///
///   BORA_TOPOLOGY(builder, config, args) {
///     builder.setSpout("lines", bora::LineSpout{args.at(0)});
///   }
///
/// `builder` is a `TopologyBuilder&`. `config` is a `Config&` that already holds the `-c` values.
/// `args` is a `const std::vector<std::string>&` of what followed `--`. To refuse them, throw `TopologyError`.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define BORA_TOPOLOGY(builder, config, args)                                                                    \
  extern "C" {                                                                                                  \
  __attribute__((visibility("default"))) extern const ::bora::detail::AbiStamp kBoraAbiStamp;                   \
  __attribute__((visibility("default"))) ::bora::detail::EntryPoint boraTopology;                               \
  }                                                                                                             \
  __attribute__((used, section(BORA_DETAIL_ABI_SECTION))) const ::bora::detail::AbiStamp kBoraAbiStamp =        \
      ::bora::detail::kAbiStamp;                                                                                \
  void boraTopology([[maybe_unused]] ::bora::TopologyBuilder& builder, [[maybe_unused]] ::bora::Config& config, \
                    [[maybe_unused]] const ::std::vector<::std::string>& args)
// NOLINTEND(bugprone-macro-parentheses)
