#include "connectors/shell/shell_task.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "topology-api/text.hpp"

namespace bora {
namespace {

void checkHasNoNull(std::string_view text) {
  if (text.find('\0') == std::string_view::npos) return;
  throw TopologyError{fmt::format("no process can be given {}, which has a null byte", internal::quoted(text))};
}

}  // namespace

detail::ShellProgram::ShellProgram(Words words, Words fields) : command(std::move(words.list)) {
  if (command.empty() || command.front().empty()) throw TopologyError{"a shell component needs a program to run"};
  for (const std::string& word : command) checkHasNoNull(word);
  if (!fields.list.empty()) streams.push_back({{}, std::string{kDefaultStream}, std::move(fields.list)});
}

void detail::ShellProgram::setEnv(std::string name, std::string value) {
  if (name.empty() || name.find_first_of(std::string_view{"=\0", 2}) != std::string::npos) {
    throw TopologyError{fmt::format("{} cannot be the name of an environment variable", internal::quoted(name))};
  }
  if (value.find('\0') != std::string::npos) {
    throw TopologyError{fmt::format("the environment variable {} has a null byte", internal::quoted(name))};
  }
  environment[std::move(name)] = std::move(value);
}

void detail::ShellProgram::declareTo(OutputDeclarer& out) const {
  for (const StreamSchema& stream : streams) {
    stream.direct ? out.declareDirectStream(stream.name, stream.fields) : out.declareStream(stream.name, stream.fields);
  }
}

namespace internal {
namespace {

using namespace std::chrono_literals;

constexpr int kFirstAttempts = 3;
constexpr auto kFirstBackoff = 50ms;
constexpr std::chrono::milliseconds kMaxBackoff = 10s;
/// A child that has answered for this long was not doomed from the start.
constexpr auto kHealthyLifetime = 10s;

}  // namespace

ShellTask::ShellTask(detail::ShellProgram program, TaskContext& context)
    : program_(std::move(program)),
      context_(context),
      maxTupleBytes_(context.config().get<std::size_t>("topology.max.tuple.bytes")) {
  for (const Wiring::Edge& edge : context.wiring().edges) {
    if (edge.stream.component != context.componentId() || !edge.stream.direct) continue;
    std::vector<TaskId>& tasks = subscribers_[edge.stream.name];
    std::ranges::copy(context.tasksOf(edge.subscriber), std::back_inserter(tasks));
    std::ranges::sort(tasks);
  }
}

void ShellTask::startFirst(const std::function<void()>& greet) {
  for (int attempt = 1;; ++attempt) {
    try {
      start();
      return greet();
    } catch (const ChildFault& fault) {
      discard(fault);
      if (attempt == kFirstAttempts) throw Error{lastLoss_};
      context_.reportError(lastLoss_);
      std::this_thread::sleep_until(restartAt_);
    }
  }
}

void ShellTask::start() {
  try {
    child_ = std::make_unique<ShellChild>(program_, context_);
  } catch (const std::runtime_error& error) {
    throw ChildFault{fmt::format("did not start: {}", error.what())};
  }
}

void ShellTask::discard(const ChildFault& fault) {
  const std::string command = fmt::format("{}", fmt::join(program_.command, " "));
  lastLoss_ = fmt::format("{} {}", internal::quoted(command), fault.what());
  if (const std::unique_ptr<ShellChild> child = std::move(child_)) {
    if (child->isReady() && child->lifetime() >= kHealthyLifetime) noteProgress();
    lastLoss_ += child->kill();
  }
  restartAt_ = Clock::now() + std::min(kFirstBackoff * (1 << std::min(lossesInARow_, 16)), kMaxBackoff);
  ++lossesInARow_;
}

void ShellTask::lose(const ChildFault& fault, bool excused) {
  discard(fault);
  if (excused) noteProgress();
  if (lossesInARow_ <= std::max(context_.config().get<int>("topology.max.replays"), 1)) {
    return context_.reportError(lastLoss_);
  }
  context_.escalate(fmt::format("its child has failed {} times in a row: {}", lossesInARow_, lastLoss_));
}

void ShellTask::stop() {
  if (const std::unique_ptr<ShellChild> child = std::move(child_)) child->stop();
}

// The collector would take these mistakes for the topology's own, and stop the worker.
void ShellTask::check(const ShellMessage& message) const {
  const auto refuse = [&](std::string_view problem) {
    const std::string_view json = message.json.substr(0, message.json.size() - 1);
    throw ChildFault{fmt::format("sent {}, but stream {} {}", quoted(json), quoted(message.stream), problem)};
  };
  const auto stream = std::ranges::find(program_.streams, message.stream, &StreamSchema::name);
  if (stream == program_.streams.end()) refuse("is not declared");
  if (message.values.size() != stream->fields.size()) {
    refuse(fmt::format("has the fields ({})", abbreviated(fmt::format("{}", fmt::join(stream->fields, ", ")))));
  }
  std::size_t bytes = 0;
  for (const Encoded value : message.values) bytes += value.bytes.size();
  if (bytes > maxTupleBytes_) {
    refuse(fmt::format("takes no tuple of more than {} bytes (topology.max.tuple.bytes)", maxTupleBytes_));
  }
  if (stream->direct != (message.task != 0)) refuse(stream->direct ? "is direct, and needs a task" : "is not direct");
  if (!stream->direct) return;
  const auto tasks = subscribers_.find(stream->name);
  if (tasks == subscribers_.end() || !std::ranges::binary_search(tasks->second, message.task)) {
    refuse(fmt::format("does not go to task {}", message.task));
  }
}

}  // namespace internal
}  // namespace bora
