// ZooKeeper's records, the bodies of RPC methods, and the files that carry a topology's code.
#include <elf.h>

#include <fstream>

#include <bora/entry_point.hpp>

#include "coordination/json.hpp"
#include "coordination/json_members.hpp"
#include "monitor/live_json.hpp"
#include "tests/coordination/samples.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/temp_dir.hpp"
#include "transport/code_store.hpp"
#include "transport/crypto.hpp"
#include "worker/topology_library.hpp"

namespace bora::fuzz {
namespace {

namespace fs = std::filesystem;
using internal::TopologyRecord;

/// Gives each list, map and optional one item, and each member a value that passes validation.
template <class T>
void fillIn(T& value, std::string_view name = {}) {
  if constexpr (std::same_as<T, TopologyRecord>) {
    value = internal::sampleRecord();
    fillIn(value.change);
    fillIn(value.fallback);
    fillIn(value.savepoints);
  } else if constexpr (std::same_as<T, internal::Graph>) {
    value = internal::sampleRecord().program.graph;
    value.components.front().autoscale = {1, 4, std::chrono::seconds{10}};
  } else if constexpr (std::same_as<T, std::string>) {
    value = name == "path" ? "/a" : std::string(name == "code" ? 64 : 32, 'a');
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = 1;
  } else if constexpr (requires { value.has_value(); }) {
    fillIn(value.emplace());
  } else if constexpr (requires { value.emplace_back(); }) {
    fillIn(value.emplace_back());
  } else if constexpr (requires { value["key"]; }) {
    fillIn(value["count"]);
  } else if constexpr (std::is_aggregate_v<T>) {
    internal::members(value, [](const char* member, auto& part, auto... /*mayBeAbsent*/) { fillIn(part, member); });
  }
}

/// As Nimbus does, which trusts what was validated.
void useRecord(const TopologyRecord& record) {
  const std::vector<std::size_t> components = scaled(record.program.graph, record.scale).componentOfExecutors();
  for (const internal::WorkerAssignment& worker : record.workers) {
    for (const std::size_t executor : worker.executors) require(executor < components.size(), "each executor exists");
  }
}

template <class T>
bool readJsonOf(std::string_view json) {
  return survivesRewriting(json, internal::fromJson<T>, [](const T& value) {
    if constexpr (std::same_as<T, TopologyRecord>) useRecord(value);
    return internal::toJson(value);
  });
}

template <class T>
std::string sampleJsonOf() {
  T value{};
  fillIn(value);
  return internal::toJson(value);
}

template <class... T>
Target jsonTarget(std::string_view name) {
  return {name,
          [](Input input) {
            const auto read = input.oneOf<bool (*)(std::string_view)>({readJsonOf<T>...});
            return read(input.rest());
          },
          [] {
            std::size_t choice = 0;
            return Seeds{digitFor(choice++) + sampleJsonOf<T>()...};
          }};
}

bool readLiveView(Input input) {
  return survivesRewriting(input.rest(), internal::liveViewFromJson,
                           [](const internal::LiveView& view) { return internal::liveJson(view); });
}

Seeds liveViewSeeds() {
  internal::LiveView view;
  view.components.resize(1);
  view.workers.resize(1);
  view.scaling.resize(1);
  view.checkpoints = internal::CheckpointView{};
  view.bottleneck = internal::Bottleneck{};
  return {internal::liveJson(view)};
}

/// It is given the right hash, which only tells of accidents.
bool readBundle(Input input) {
  internal::Sha256 hash;
  hash.add(input.rest());
  const fs::path bundle = scratchFile("bundle", input.rest());
  const fs::path around = scratchFolder() / "unpacking";
  const bool isUnpacked = unlessRefused([&] { internal::unpackBundle(bundle, hash.hex(), around / "code"); });
  require(std::distance(fs::directory_iterator{around}, {}) == (isUnpacked ? 1 : 0), "nothing is left beside the code");
  fs::remove_all(around);
  return isUnpacked;
}

Seeds bundleSeeds() {
  const fs::path bundle = scratchFolder() / "written";
  const fs::path resources = scratchFile("model/weights.txt", "1 2").parent_path();
  internal::writeBundle(scratchFile("code.yaml", "name: a"), {resources}, bundle, 1'000);
  return {test::readFile(bundle)};
}

bool readLibrary(Input input) {
  return unlessRefused([&] { internal::checkTopologyLibrary(scratchFile("library.so", input.rest())); });
}

/// The least shared object that has a stamp, for this kind of machine.
Seeds librarySeeds() {
  struct Library {
    Elf64_Ehdr header{};
    std::array<Elf64_Shdr, 3> sections{};
    Elf64_Phdr segment{};
    detail::AbiStamp stamp = detail::kAbiStamp;
    char names[16] = "\0" BORA_DETAIL_ABI_SECTION;
  } library;
  std::ifstream{"/proc/self/exe"}.read(reinterpret_cast<char*>(&library.header), sizeof library.header);
  library.header.e_type = ET_DYN;
  library.header.e_phoff = offsetof(Library, segment);
  library.header.e_phnum = 1;
  library.header.e_shoff = offsetof(Library, sections);
  library.header.e_shnum = 3;
  library.header.e_shstrndx = 2;
  library.sections[1] = {1, SHT_PROGBITS, 0, 0, offsetof(Library, stamp), sizeof library.stamp, 0, 0, 0, 0};
  library.sections[2] = {0, SHT_STRTAB, 0, 0, offsetof(Library, names), sizeof library.names, 0, 0, 0, 0};
  return {{reinterpret_cast<const char*>(&library), sizeof library}};
}

}  // namespace

Targets recordTargets() {
  namespace in = internal;
  return {jsonTarget<TopologyRecord, in::SupervisorRecord, in::CandidateRecord, in::ProgressRecord, in::PointerRecord,
                     in::Launch>("zookeeper"),
          jsonTarget<in::Submission, in::ChangeRequest, in::SavepointRequest, in::NoteRequest, in::OperatorNotes,
                     in::Accepted, in::TopologyName, in::TopologyId, in::Heartbeat, in::TopologyReport,
                     in::ClusterReport, in::UiReport, std::vector<in::ErrorReport>, in::LogRequest, in::LogReply,
                     in::WorkerQuery, in::QueryProgress, in::QueryAnswer, in::StateQuery, in::StateValues,
                     in::Explanation, in::PeekQuery, in::Peek>("rpc"),
          {"live_view", readLiveView, liveViewSeeds},
          {"bundle", readBundle, bundleSeeds},
          {"elf", readLibrary, librarySeeds}};
}

}  // namespace bora::fuzz
