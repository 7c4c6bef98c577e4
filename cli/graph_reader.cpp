#include "cli/graph_reader.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "cli/held_signals.hpp"
#include "cli/messages.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/topology_code.hpp"
#include "cli/verbs.hpp"
#include "coordination/json.hpp"
#include "coordination/scale_bounds.hpp"
#include "os/argv.hpp"
#include "os/files.hpp"
#include "os/spawn.hpp"
#include "supervisor/worker_slot.hpp"
#include "topology-api/text.hpp"
#include "transport/code_file.hpp"
#include "transport/code_store.hpp"

namespace bora::cli {
namespace {

namespace fs = std::filesystem;
using internal::Descriptor;

constexpr std::string_view kVerbName = "read-graph";
// Beside the code folder.
constexpr std::string_view kGraphFile = "graph.json";
constexpr std::string_view kErrorFile = "error.txt";

constexpr std::size_t kMaxOutputBytes = std::size_t{64} << 10U;
constexpr std::size_t kMaxFileBytes = std::size_t{64} << 20U;
/// How the loader starts its last words, when it cannot return.
constexpr std::string_view kLastWords = "bora: a static initialiser";

std::vector<std::string> commandFor(const fs::path& codeFolder, const internal::Submission& submission) {
  std::vector<std::string> words{"bora", std::string{kVerbName}, codeFolder};
  for (const auto& [key, value] : submission.program.overrides) {
    words.push_back(fmt::format("--{}={}={}", kSetOption.name, key, value));
  }
  words.insert(words.end(), {"-c", "topology.name=" + submission.name, "--"});
  words.insert(words.end(), submission.program.args.begin(), submission.program.args.end());
  return words;
}

using internal::pointersTo;

/// The hidden verb, in a process group of its own that ends with this object.
class Child {
 public:
  Child(const fs::path& codeFolder, const internal::Submission& submission) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) internal::throwErrno("create a pipe");
    reader_ = Descriptor{ends[0]};
    const Descriptor writer{ends[1]};
    const fs::path resources = codeFolder / internal::kUnpackedResources;
    std::vector<std::string> words = commandFor(codeFolder, submission);
    std::vector<std::string> environment = internal::environmentWith(internal::environmentForCode(resources));
    std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the child's status is lost

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, writer.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, writer.get(), STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawn_file_actions_addchdir_np(&actions, resources.c_str());
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    const int error = posix_spawn(&pid_, "/proc/self/exe", &actions, &attributes, pointersTo(words).data(),
                                  pointersTo(environment).data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    if (error != 0) internal::throwErrno("start a process to read the topology");
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    ::kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  /// How it ended, or nothing if it has not in time. It stays unreaped, so that its id is not used again.
  std::optional<siginfo_t> wait(std::chrono::milliseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    do {
      HeldSignals::check();
      gather(reader_ ? 20 : 1);
      siginfo_t end{};
      if (waitid(P_PID, static_cast<id_t>(pid_), &end, WEXITED | WNOHANG | WNOWAIT) != 0) internal::throwErrno("wait");
      if (end.si_pid == 0) continue;
      gather(0);
      return end;
    } while (std::chrono::steady_clock::now() < deadline);
    return std::nullopt;
  }

  [[nodiscard]] const std::string& output() const { return output_; }

 private:
  void gather(int millis) {
    pollfd watched{reader_.get(), POLLIN, 0};
    if (poll(&watched, 1, millis) <= 0) return;
    std::string bytes(kMaxOutputBytes, '\0');
    const ssize_t count = read(reader_.get(), bytes.data(), bytes.size());
    if (count == 0) reader_ = Descriptor{};
    if (count > 0) output_.append(bytes, 0, static_cast<std::size_t>(count));
    if (output_.size() > kMaxOutputBytes) output_.erase(0, output_.size() - kMaxOutputBytes);
  }

  pid_t pid_ = 0;
  Descriptor reader_;
  std::string output_;
};

void passOn(std::string_view output) {
  while (!output.empty()) {
    const std::string_view line = output.substr(0, output.find('\n'));
    writeToStandardError(internal::printable(line) + '\n');
    output.remove_prefix(std::min(line.size() + 1, output.size()));
  }
}

std::string describeEnd(const std::optional<siginfo_t>& end, std::chrono::milliseconds patience) {
  if (!end) return fmt::format("has not built its topology after {:g} s", static_cast<double>(patience.count()) / 1e3);
  if (end->si_code == CLD_EXITED)
    return fmt::format("exited with status {} while building its topology", end->si_status);
  return fmt::format("crashed with {} while building its topology", internal::signalName(end->si_status));
}

ExitStatus buildAndLeave(const Arguments& arguments) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const fs::path codeFolder = arguments.operands[0];
  const fs::path folder = codeFolder.parent_path();
  std::string_view file = kGraphFile;
  std::string answer;
  try {
    const auto code = loadUnpackedCode(codeFolder);
    const auto build = [&](const internal::Deployment& deployment) {
      return code->build(arguments.topologyArgs, configOverrides(arguments), deployment);
    };
    const internal::Graph graph = internal::graphOf(*build({}));
    internal::checkCanGrow(graph, build);
    answer = internal::toJson(graph);
  } catch (...) {
    file = kErrorFile;
    answer = internal::currentExceptionText();
  }
  internal::writeAll(internal::openFile(folder / file, O_WRONLY | O_CREAT | O_TRUNC), answer, folder / file);
  // The user's static destructors and threads have no say in the result.
  std::fflush(stdout);
  std::_Exit(EXIT_SUCCESS);
}

}  // namespace

internal::Graph readGraph(const fs::path& codeFolder, const internal::Submission& submission, const fs::path& original,
                          std::chrono::milliseconds patience) {
  const fs::path folder = codeFolder.parent_path();
  Child child{codeFolder, submission};
  const std::optional<siginfo_t> end = child.wait(patience);
  const bool left = end && end->si_code == CLD_EXITED;

  std::string_view output = child.output();
  std::string failure;
  if (const std::size_t start = output.rfind(kLastWords);
      left && end->si_status != 0 && start != std::string_view::npos) {
    failure = output.substr(start + kLastWords.find(' ') + 1);
    failure.resize(std::min(failure.size(), failure.find('\n')));
    output = output.substr(0, start);
  }
  passOn(output);
  if (left && end->si_status == 0) {
    if (exists(folder / kGraphFile)) {
      return internal::fromJson<internal::Graph>(internal::readWholeFile(folder / kGraphFile, kMaxFileBytes));
    }
    if (exists(folder / kErrorFile)) failure = internal::readWholeFile(folder / kErrorFile, kMaxFileBytes);
  }
  const std::string name = internal::quoted(original.native());
  if (failure.empty()) throw Error{fmt::format("{} {}", name, describeEnd(end, patience))};
  const std::string copy = internal::unpackedCode(codeFolder);
  throw Error{absl::StrReplaceAll(
      failure, {{internal::quoted(copy), name}, {internal::printable(copy), internal::printable(original.native())}})};
}

Verb readGraphVerb() {
  return {.name = kVerbName,
          .summary = "Build a topology for 'bora submit'",
          .operands = {"FOLDER"},
          .options = {kSetOption},
          .takesTopologyArgs = true,
          .run = buildAndLeave,
          .hidden = true};
}

}  // namespace bora::cli
