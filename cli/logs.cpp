// `bora logs`: what a topology's workers have written, gathered from the supervisors.
#include <unistd.h>

#include <cstdio>
#include <limits>
#include <thread>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/json_reports.hpp"
#include "cli/messages.hpp"
#include "cli/supervisor_clients.hpp"
#include "cli/verbs.hpp"
#include "connectors/terminal_text.hpp"
#include "worker/cluster/log_folder.hpp"

namespace bora::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Option kFollowOption{
    .name = "follow", .letter = 'f', .help = "Keep showing new lines until the topology ends"};
constexpr Option kPrefixOption{.name = "prefix", .help = "Start each line with its worker, as on a terminal"};

constexpr auto kFollowPause = 100ms;
constexpr auto kRefreshInterval = 1s;

/// When to stop reading from one supervisor, although it has more.
struct Quota {
  int replies = std::numeric_limits<int>::max();
  std::uint64_t bytesOfEachWorker = std::numeric_limits<std::uint64_t>::max();
};

/// Gives the other supervisors their turn.
constexpr Quota kWhileFollowing{.replies = 16};

/// Ends the chase after workers that never pause, once more has been read than a supervisor keeps.
Quota quotaForOneLook(const internal::ClusterConfig& config) {
  return {.replies = 2'048, .bytesOfEachWorker = config.maxLogBytes * (internal::LogFolder::kRotatedLogsKept + 4)};
}

/// Writes lines to standard output. A pipe gets the workers' own bytes.
class LogPrinter {
 public:
  explicit LogPrinter(const Arguments& arguments)
      : json_(arguments.has(kJsonOption.name)),
        array_(json_ && !arguments.has(kFollowOption.name)),
        prefix_(terminal_ || arguments.has(kPrefixOption.name)) {}

  void print(const internal::LogPiece& piece) {
    std::string text;
    for (std::string_view rest = piece.text; !rest.empty();) {
      const std::string_view line = rest.substr(0, rest.find('\n'));
      rest.remove_prefix(std::min(line.size() + 1, rest.size()));
      append(text, piece.worker, line);
    }
    std::fwrite(text.data(), 1, text.size(), stdout);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error{"cannot write to standard output"};
  }

  void finish() const {
    if (array_) fmt::print("{}]\n", first_ ? '[' : '\n');
  }

 private:
  void append(std::string& text, const internal::Address& worker, std::string_view line) {
    if (array_) text += std::exchange(first_, false) ? "[\n" : ",\n";
    if (json_) {
      text += logLineJson(worker, line);
    } else {
      const std::size_t start = text.size();
      if (prefix_) text += worker.text() + " | ";
      text += line;
      if (terminal_) text.replace(start, std::string::npos, internal::forTerminal(text.substr(start)).text);
    }
    if (!array_) text += '\n';
  }

  bool terminal_ = isatty(STDOUT_FILENO) != 0;
  bool json_;
  bool array_;
  bool prefix_;
  bool first_ = true;
};

/// Prints what each supervisor has that is new.
class LogReader {
 public:
  LogReader(SupervisorClients& supervisors, LogPrinter& printer, std::string topologyId)
      : supervisors_(supervisors), printer_(printer), topologyId_(std::move(topologyId)) {}

  struct Outcome {
    bool answered = false;
    bool caughtUp = true;
  };

  Outcome read(const Quota& quota) {
    Outcome outcome;
    outcome.answered = supervisors_.askEach([&](const std::string& id, internal::RpcClient& supervisor) {
      if (!readOne(supervisor, cursors_[id], quota)) outcome.caughtUp = false;
    });
    return outcome;
  }

 private:
  bool readOne(internal::RpcClient& supervisor, internal::LogCursor& cursor, const Quota& quota) {
    std::map<internal::Address, std::uint64_t> bytes;
    for (int replies = 0; replies < quota.replies; ++replies) {
      auto reply = internal::call(supervisor, internal::supervisor_rpc::kLogs, {topologyId_, cursor}, kReadTimeout);
      cursor = std::move(reply.cursor);
      if (reply.pieces.empty()) return true;
      bool wantsMore = false;
      for (const internal::LogPiece& piece : reply.pieces) {
        printer_.print(piece);
        bytes[piece.worker] += piece.text.size();
        if (bytes[piece.worker] < quota.bytesOfEachWorker) wantsMore = true;
      }
      if (!wantsMore) break;
    }
    return false;
  }

  SupervisorClients& supervisors_;
  LogPrinter& printer_;
  std::string topologyId_;
  std::map<std::string, internal::LogCursor> cursors_;  // by supervisor; kept, since one may come back
};

void follow(NimbusClient& nimbus, SupervisorClients& supervisors, LogReader& reader,
            const internal::TopologyReport& first) {
  nimbus.bePatient();
  Clock::time_point refreshed = Clock::now();
  std::optional<internal::TopologyReport> topology = first;
  while (topology && topology->status != "FINISHED" && topology->status != "FAILED") {
    if (reader.read(kWhileFollowing).caughtUp) std::this_thread::sleep_for(kFollowPause);
    if (Clock::now() - refreshed < kRefreshInterval) continue;
    topology = nimbus.describe(first.name, first.id);
    if (topology) supervisors.refresh(*topology);
    refreshed = Clock::now();
  }
  reader.read({});
  tell(fmt::format("'{}' {}", first.name, topology ? "is " + topology->status : "was killed"));
}

ExitStatus logs(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  NimbusClient nimbus{arguments};
  const internal::TopologyReport topology = nimbus.describe(name);
  if (topology.id.empty()) throw Error{fmt::format("'{}' is {}: {}", name, topology.status, topology.problem)};
  SupervisorClients supervisors{nimbus};
  supervisors.refresh(topology);
  LogPrinter printer{arguments};
  LogReader reader{supervisors, printer, topology.id};
  if (arguments.has(kFollowOption.name)) {
    follow(nimbus, supervisors, reader, topology);
    return ExitStatus::Done;
  }
  const LogReader::Outcome outcome = reader.read(topology.workers.empty() ? Quota{} : quotaForOneLook(nimbus.config()));
  printer.finish();
  if (!outcome.answered) throw Error{"no supervisor answered"};
  if (!outcome.caughtUp) tell("the workers are still writing; -f keeps reading");
  return ExitStatus::Done;
}

std::string logsDetails() {
  return "Each worker's standard output and error, in order; workers are not merged by time.\n"
         "A pipe gets the lines as they were written. With -f, --json writes one object a line.\n";
}

}  // namespace

Verb logsVerb() {
  return {.name = "logs",
          .summary = "Show what a topology's workers have written",
          .operands = {"NAME"},
          .options = {kFollowOption, kPrefixOption, kJsonOption, kConfigFileOption},
          .details = logsDetails,
          .run = logs};
}

}  // namespace bora::cli
