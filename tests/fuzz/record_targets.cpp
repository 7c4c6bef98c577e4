// ZooKeeper's records, RPC, the files in which a worker leaves its errors, and those that carry a topology's code.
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
#include "transport/rpc_frame.hpp"
#include "transport/wire.hpp"
#include "worker/cluster/log_folder.hpp"
#include "worker/topology_library.hpp"

namespace bora::fuzz {
namespace {

namespace fs = std::filesystem;
using internal::RpcError;
using internal::RpcReply;
using internal::RpcRequest;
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

/// "echo" returns the body, "fail" throws the code that the body names, and any other method throws another exception.
std::string handleRpc(std::string_view method, std::string_view body) {
  if (method == "echo") return std::string{body};
  if (method != "fail") throw std::out_of_range{"there is no such method"};
  throw RpcError{static_cast<RpcError::Code>(1 + Input{body}.choose(6)), "it has failed"};
}

bool readRpcFrame(Input input) {
  const std::optional<RpcReply> reply = RpcReply::of(input.rest());
  if (reply) requireSame(reply->frame(), input.rest(), "a reply has only one frame");
  const std::optional<RpcRequest> request = RpcRequest::of(input.rest());
  if (!request) return reply.has_value();
  requireSame(request->frame(), input.rest(), "a request has only one frame");
  const std::string frame = answerRpc(handleRpc, *request);
  const std::optional<RpcReply> answer = RpcReply::of(frame);
  require(answer.has_value(), "each request gets a sound reply");
  require(request->method == "echo" ? !answer->failure && answer->body == request->body : answer->failure.has_value(),
          "a reply says what the handler did");
  return true;
}

Seeds rpcFrameSeeds() {
  return {RpcRequest{"echo", "{}"}.frame(), RpcRequest{"fail", "5"}.frame(), RpcRequest{"other", ""}.frame(),
          RpcReply{std::nullopt, "{}"}.frame(), RpcReply{RpcError::Code::NotLeader, "no"}.frame()};
}

constexpr std::string_view kCrashStart = "<crash>";

/// The input is the file of errors, and then what a signal handler has written.
bool readErrorLog(Input input) {
  const internal::LogFolder folder{scratchFile("logs/errors.jsonl", input.upTo(kCrashStart)).parent_path()};
  scratchFile("logs/crash", input.rest());
  const std::size_t earlier = folder.readErrors().size();
  const bool hasCrashed = folder.collectCrash({"host", 6700});
  const std::vector<internal::ErrorReport> errors = folder.readErrors();
  require(errors.size() == earlier + (hasCrashed ? 1 : 0), "a crash adds one error, whatever is in the log");
  if (hasCrashed) requireSame(errors.back().signal, input.upTo("\n"), "the last error is the crash");
  return earlier > 0 && hasCrashed;
}

Seeds errorLogSeeds() {
  return {sampleJsonOf<internal::ErrorReport>() + '\n' + std::string{kCrashStart} + "SIGSEGV\nbolt\nit fell\nmain\n"};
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

std::string sha256Of(std::string_view bytes) {
  internal::Sha256 hash;
  hash.add(bytes);
  return hash.hex();
}

constexpr std::string_view kRequestEnd = "<end>";
constexpr std::size_t kMaxCodeBytes = 100;

/// Each request is the digit of its method and its body. Tickets are random, so "<ticket>" stands for the last.
bool readCodeRequests(Input input) {
  constexpr std::string_view kTicket = "<ticket>";
  const fs::path folder = scratchFolder() / "store";
  fs::remove_all(folder);
  {
    internal::CodeStore store{folder, kMaxCodeBytes};
    for (std::string ticket; !input.rest().empty();) {
      Input request{input.upTo(kRequestEnd)};
      const std::string_view method = request.oneOf({"code.begin", "code.put", "code.get", "code.has"});
      std::string body{request.rest()};
      if (const std::size_t at = body.find(kTicket); at != std::string::npos) body.replace(at, kTicket.size(), ticket);
      const auto reply = unlessRefused([&] { return store.serve(method, body).value(); });
      if (reply && method == "code.begin") ticket = *reply;
    }
  }
  for (const fs::path& file : fs::directory_iterator{folder}) {
    const std::string bytes = test::readFile(file);
    require(file.stem() == sha256Of(bytes) && bytes.size() <= kMaxCodeBytes, "only whole bundles are left");
  }
  return !fs::is_empty(folder);
}

Seeds codeRequestSeeds() {
  const std::string hash = sha256Of("code");
  const auto field = [](std::uint64_t number) {
    std::string bytes;
    internal::appendNumber(bytes, number);
    return bytes;
  };
  std::string requests;
  for (const std::string& request : {'0' + hash + field(4), '1' + hash + "<ticket>" + field(0) + "co",
                                     '1' + hash + "<ticket>" + field(2) + "de", '2' + hash + field(1), '3' + hash}) {
    requests.append(request).append(kRequestEnd);
  }
  return {requests};
}

/// It is given the right hash, which only tells of accidents.
bool readBundle(Input input) {
  const fs::path bundle = scratchFile("bundle", input.rest());
  const fs::path around = scratchFolder() / "unpacking";
  const bool isUnpacked =
      unlessRefused([&] { internal::unpackBundle(bundle, sha256Of(input.rest()), around / "code"); });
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
          {"rpc_frame", readRpcFrame, rpcFrameSeeds},
          {"error_log", readErrorLog, errorLogSeeds},
          {"live_view", readLiveView, liveViewSeeds},
          {"code_store", readCodeRequests, codeRequestSeeds},
          {"bundle", readBundle, bundleSeeds},
          {"elf", readLibrary, librarySeeds}};
}

}  // namespace bora::fuzz
