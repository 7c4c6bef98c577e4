#include "worker/topology_library.hpp"

#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include <fmt/core.h>

#include "os/files.hpp"
#include "topology-api/text.hpp"
#include "worker/elf_file.hpp"

namespace bora::internal {
namespace {

using detail::AbiStamp;

/// How to describe a topology that has a flag which Bora lacks, and the reverse.
struct FlagWords {
  AbiStamp::Flag flag;
  std::string_view whenSet;
  std::string_view whenClear;
};

constexpr std::array<FlagWords, 4> kFlagWords{{
    {AbiStamp::kLibstdcxx, "with libstdc++", "without libstdc++"},
    {AbiStamp::kCxx11Strings, "with _GLIBCXX_USE_CXX11_ABI=1", "with _GLIBCXX_USE_CXX11_ABI=0"},
    {AbiStamp::kDebugContainers, "with _GLIBCXX_DEBUG", "without _GLIBCXX_DEBUG"},
    {AbiStamp::kRtti, "with RTTI", "with -fno-rtti"},
}};

[[noreturn]] void rejectAsNoTopology(const std::string& name) {
  throw Error{fmt::format("{} is not a topology: it exports no BORA_TOPOLOGY", name)};
}

constexpr const char* kOtherRelease = "; it was built against another release of Bora, so rebuild it";

/// Whether the loader missed libbora under another soname, or the private symbols of another release.
bool isAboutLibbora(std::string_view loadError) {
  return loadError.starts_with("libbora.so.") || loadError.find("version `BORA_") != std::string_view::npos;
}

/// Turns what `dlerror` said into the end of a sentence.
std::string explainLoadError(std::string_view text) {
  constexpr std::string_view kUndefined = "undefined symbol: ";
  const std::size_t start = text.find(kUndefined);
  if (start == std::string_view::npos) return printable(text) + (isAboutLibbora(text) ? kOtherRelease : "");
  text.remove_prefix(start + kUndefined.size());
  const std::string symbol{text.substr(0, text.find(','))};  // a version may follow
  const std::string name = symbol.starts_with("_Z") ? demangled(symbol.c_str()) : symbol;
  const bool isBoras = name.starts_with("bora::") || name.find(" for bora::") != std::string::npos ||
                       text.find(", version BORA_") != std::string_view::npos;
  return fmt::format("it uses the undefined symbol {}{}", internal::quoted(name),
                     isBoras ? kOtherRelease : "; link it with the code that defines this");
}

void* openLibrary(const std::string& absolutePath, const std::string& name) {
  // A terminate handler takes no arguments, and there is one for the whole process.
  static std::mutex mutex;
  static std::string loading;
  const std::scoped_lock lock{mutex};
  loading = name;
  const std::terminate_handler usual = std::set_terminate([] {
    const std::string cause = std::current_exception() ? printable(currentExceptionText()) : "it called std::terminate";
    std::fputs(fmt::format("bora: a static initialiser of {} failed: {}\n", loading, cause).c_str(), stderr);
    std::_Exit(EXIT_FAILURE);
  });
  // RTLD_NOW, so that a missing symbol is an error here and not a crash in the middle of a run.
  void* const handle = [&]() noexcept { return dlopen(absolutePath.c_str(), RTLD_NOW | RTLD_LOCAL); }();
  std::set_terminate(usual);
  if (handle == nullptr) throw Error{fmt::format("cannot load {}: {}", name, explainLoadError(dlerror()))};
  return handle;
}

/// Whether `error` is what `args.at` throws past the end, whose own text would puzzle a user.
bool isMissingArgument(const std::out_of_range& error, const std::vector<std::string>& args) {
  const std::string_view text = error.what();
  return text.starts_with("vector::") && text.ends_with(fmt::format("size() (which is {})", args.size()));
}

}  // namespace

void checkTopologyLibrary(const std::filesystem::path& path) {
  const std::string name = quotedPath(path);
  const std::optional<std::string> section = readElfSection(path, BORA_DETAIL_ABI_SECTION);
  if (!section || section->size() < sizeof(AbiStamp)) rejectAsNoTopology(name);
  AbiStamp stamp{};
  std::memcpy(&stamp, section->data(), sizeof stamp);

  if (stamp.version != detail::kAbiVersion) {
    throw Error{fmt::format("{} was compiled for Bora's ABI {}, and this Bora has ABI {}; rebuild it", name,
                            stamp.version, detail::kAbiVersion)};
  }
  for (const auto& [flag, whenSet, whenClear] : kFlagWords) {
    if ((stamp.flags & flag) == (detail::kAbiStamp.flags & flag)) continue;
    throw Error{fmt::format("{} has another ABI than Bora, because it was compiled {}; rebuild it", name,
                            (stamp.flags & flag) != 0 ? whenSet : whenClear)};
  }
}

TopologyLibrary::TopologyLibrary(const std::filesystem::path& path) : name_(quotedPath(path)) {
  checkTopologyLibrary(path);
  void* const handle = openLibrary(std::filesystem::absolute(path), name_);
  entryPoint_ = reinterpret_cast<detail::EntryPoint*>(dlsym(handle, "boraTopology"));
  if (entryPoint_ == nullptr) rejectAsNoTopology(name_);
}

std::shared_ptr<const Topology> TopologyLibrary::build(const std::vector<std::string>& args, const Config& overrides,
                                                       const Deployment& deployment) const {
  TopologyBuilder builder;
  Config config = overrides;
  const auto failure = [&] {
    return Error{fmt::format("{} could not build its topology: {}", name_, printable(currentExceptionText()))};
  };
  try {
    entryPoint_(builder, config, args);
  } catch (const Error&) {
    throw;
  } catch (const std::out_of_range& error) {
    if (!isMissingArgument(error, args)) throw failure();
    throw Error{fmt::format("{} seems to need more arguments after '--' than the {} given", name_, args.size())};
  } catch (...) {
    throw failure();
  }
  return std::make_shared<const Topology>(builder, config, overrides, deployment);
}

}  // namespace bora::internal
