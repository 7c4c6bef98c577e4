#include "connectors/shell/shell_child.hpp"

#include <dlfcn.h>

#include <cstdlib>

#include <fmt/core.h>

#include "connectors/shell/handshake.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Command = ShellMessage::Command;

constexpr std::string_view kTimeoutKey = "topology.subprocess.timeout.secs";
constexpr std::string_view kStartupKey = "topology.subprocess.startup.timeout.secs";
constexpr auto kExitGrace = 2s;
constexpr std::size_t kMiB = 1024 * 1024;
/// Tuples are bounded by other means, but task ids that a child never reads are not.
constexpr std::size_t kMaxUnreadBytes = 64 * kMiB;
constexpr int kErrorLinesLoggedPerSecond = 1'000;
// With the cause, these fit in the 2,000 bytes that are kept of an error.
constexpr std::size_t kErrorTailBytes = 900;
constexpr std::size_t kLastErrorBytes = 300;

/// The end of `text`, on one line.
std::string tailOf(std::string_view text, std::size_t limit) {
  text = text.substr(0, text.find_last_not_of('\n') + 1);
  std::string tail = text.size() > limit ? "..." : "";
  for (const char byte : text.substr(text.size() - std::min(text.size(), limit))) {
    byte == '\n' ? tail += " | " : tail += byte;
  }
  return tail;
}

/// Only its words tell such an error from those of Storm's adapters, after which a `sync` is a true answer.
bool isPystormException(std::string_view error) {
  constexpr std::string_view kStart = "Python ";
  const std::size_t nameEnd = std::min(error.find(' ', kStart.size()), error.size());
  return error.starts_with(kStart) && error.substr(nameEnd).starts_with(" raised");
}

/// Where the module `bora` is. It lies beside this library, in the build tree too, so either may be moved.
const std::string& pythonFolder() {
  static const std::string kFolder = [] {
    Dl_info library{};
    ::dladdr(&kTimeoutKey, &library);
    std::error_code ignored;
    return (fs::canonical(library.dli_fname, ignored).parent_path() / BORA_PYTHON_IN_LIBDIR).string();
  }();
  return kFolder;
}

ChildProcess::Environment environmentFor(const detail::ShellProgram& program) {
  ChildProcess::Environment environment = program.environment;
  const char* const inherited = std::getenv("PYTHONPATH");  // NOLINT(concurrency-mt-unsafe): Bora never sets any
  std::string& path = environment.try_emplace("PYTHONPATH", inherited != nullptr ? inherited : "").first->second;
  path += (path.empty() ? "" : ":") + pythonFolder();
  environment.emplace("BORA_MULTILANG", "1");
  return environment;
}

}  // namespace

ShellChild::PidFolder::PidFolder() : path(fs::absolute(fs::temp_directory_path()) / "bora-pids-XXXXXX") {
  if (::mkdtemp(path.data()) == nullptr) throwErrno("create the folder", path);
}

ShellChild::PidFolder::~PidFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

ShellChild::ShellChild(const detail::ShellProgram& program, TaskContext& context)
    : context_(context),
      // JSON takes up to six bytes for one.
      maxMessageBytes_(6 * context.config().get<std::size_t>("topology.max.tuple.bytes") + 16 * kMiB),
      timeoutSeconds_(context.config().get<double>(kTimeoutKey)),
      startupSeconds_(context.config().get<double>(kStartupKey)),
      outgoing_(handshakeFor(context, program.streams, pidFolder_->path)),
      reader_(maxMessageBytes_),
      process_(program.command, environmentFor(program), [this](std::string_view line) { hearErrorLine(line); }) {}

void ShellChild::exchange(Clock::time_point deadline, std::optional<Clock::time_point> owedSince, int other) {
  written_ += process_.write(std::string_view{outgoing_}.substr(written_));
  if (written_ >= unwrittenBytes()) outgoing_.erase(0, std::exchange(written_, 0));
  if (unwrittenBytes() > maxMessageBytes_ + kMaxUnreadBytes) throw ChildFault{"does not read its standard input"};

  const double seconds = isReady_ ? timeoutSeconds_ : startupSeconds_;
  const auto hungAt = [&] {
    if (!owedSince) return Clock::time_point::max();
    return std::max(*owedSince, lastOutputAt()) +
           std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>{seconds});
  };
  process_.wait(std::min(deadline, hungAt()), unwrittenBytes() > 0, other);
  // The clock comes first, so that a worker that was stopped for a while blames nobody.
  const Clock::time_point now = Clock::now();
  const std::optional<std::size_t> count = process_.read(reader_.buffer());
  hasEnded_ = !count;
  hasNews_ = count.value_or(0) > 0;
  if (hasEnded_ || hasNews_ || now < hungAt()) return;
  std::string cause = fmt::format("{} for {} s ({})", isReady_ ? "has not answered" : "has been silent while starting",
                                  seconds, isReady_ ? kTimeoutKey : kStartupKey);
  if (!reader_.unfinished().empty()) cause += fmt::format(", after writing {}", quoted(reader_.unfinished()));
  throw ChildFault{cause};
}

const ShellMessage* ShellChild::next() {
  while (const ShellMessage* const message = reader_.next()) {
    if (!handleIfCommon(*message)) return message;
  }
  noteAllRead();
  return nullptr;
}

void ShellChild::awaitGreeting() {
  while (!hasGreeted_) {
    if (const ShellMessage* const message = reader_.next()) {
      handleIfCommon(*message);
    } else {
      noteAllRead();
      exchange(Clock::time_point::max(), startedAt_);
    }
  }
}

void ShellChild::noteAllRead() {
  // Only now, since back pressure may have kept the caller, and so the child, waiting.
  if (std::exchange(hasNews_, false)) heardAt_ = Clock::now();
  if (!hasEnded_) return;
  std::string cause = process_.awaitExit(Clock::now() + kExitGrace).value_or("closed its standard output");
  if (!reader_.unfinished().empty()) {
    cause += fmt::format(" after writing {}", quoted(reader_.unfinished()));
  } else if (cause == "exited with status 0") {
    cause += hasGreeted_ ? ", but even a child that has finished must go on until its input is closed"
                         : " without answering the handshake; does it run a component?";
  }
  throw ChildFault{cause};
}

bool ShellChild::handleIfCommon(const ShellMessage& message) {
  hasFinished_ = hasFinished_ || message.finished;
  switch (message.command) {
    case Command::Pid:
      if (std::exchange(hasGreeted_, true)) throw ChildFault{"answered the handshake twice"};
      knowsBora_ = message.knowsBora;
      return true;
    case Command::Log:
      if (const std::int64_t level = message.level.value_or(2); level == 0 || level == 1) {
        context_.log().debug(message.text);
      } else if (level == 3) {
        context_.log().warn(message.text);
      } else {
        level == 4 ? context_.log().error(message.text) : context_.log().info(message.text);
      }
      return true;
    case Command::Error:
      // A traceback has its cause at the end.
      context_.reportError(tailOf(message.text, kErrorTailBytes + kLastErrorBytes));
      lastError_ = tailOf(message.text, kLastErrorBytes);
      hasRaised_ = hasRaised_ || (!knowsBora_ && isPystormException(message.text));
      return true;
    case Command::Metrics:
      updateMetric(message);
      return true;
    case Command::Unknown:
      context_.reportError(fmt::format("its child sent {}, which has no known command", quoted(message.json)));
      return true;
    default:
      break;
  }
  if (!hasGreeted_) throw ChildFault{fmt::format("sent {} before its pid", quoted(message.json))};
  if (message.command == Command::Sync && !std::exchange(isReady_, true)) pidFolder_.reset();
  return false;
}

void ShellChild::updateMetric(const ShellMessage& message) {
  try {
    if (message.params.type() == ValueType::Double)
      return context_.metrics().gauge(message.text).set(message.params.as<double>());
    const std::int64_t amount = message.params.isNull() ? 1 : message.params.as<std::int64_t>();
    context_.metrics().counter(message.text).add(amount);
  } catch (const Error& error) {
    context_.reportError(fmt::format("cannot update the metric {}: {}", internal::quoted(message.text), error.what()));
  }
}

void ShellChild::hearErrorLine(std::string_view line) {
  (errorTail_ += line) += '\n';
  if (errorTail_.size() > 4 * kErrorTailBytes) errorTail_.erase(0, errorTail_.size() - 2 * kErrorTailBytes);

  if (const Clock::time_point now = Clock::now(); now >= logWindowEnd_) {
    logWindowEnd_ = now + 1s;
    linesInWindow_ = 0;
  }
  if (++linesInWindow_ <= kErrorLinesLoggedPerSecond) {
    logsErrorLines_ ? context_.log().info(line) : context_.log().debug(line);
  } else if (linesInWindow_ == kErrorLinesLoggedPerSecond + 1) {
    context_.log().warn("its child floods its standard error, so the rest of this second's lines are left out");
  }
}

void ShellChild::stop() {
  // Storm's adapters take the end of their input for an error.
  logsErrorLines_ = knowsBora_;
  process_.closeInput();
  const Clock::time_point deadline = Clock::now() + kExitGrace;
  if (knowsBora_) hearOut(deadline);
  if (!process_.awaitExit(deadline) && knowsBora_) {
    context_.log().warn(
        fmt::format("its child has not exited {} s after the end of its input, and is killed", kExitGrace.count()));
  }
  process_.kill();
}

/// Passes on what a stopping child logs and reports. It is too late for all else.
void ShellChild::hearOut(Clock::time_point deadline) {
  try {
    while (Clock::now() < deadline) {
      process_.wait(deadline, false);
      if (!process_.read(reader_.buffer())) return;
      while (const ShellMessage* const message = reader_.next()) handleIfCommon(*message);
    }
  } catch (const ChildFault& fault) {
    context_.log().warn(fmt::format("while stopping, its child {}", fault.what()));
  }
}

std::string ShellChild::kill() {
  process_.kill();
  std::string words;
  if (!lastError_.empty()) words += "; the last error that it sent was: " + lastError_;
  if (!errorTail_.empty()) words += "; its standard error ends: " + tailOf(errorTail_, kErrorTailBytes);
  return words;
}

}  // namespace bora::internal
