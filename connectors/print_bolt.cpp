#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <map>
#include <mutex>
#include <system_error>

#include <fmt/core.h>

#include <bora/print_bolt.hpp>

#include "connectors/keep_alive.hpp"
#include "connectors/row_formats.hpp"
#include "connectors/table.hpp"

namespace bora {
namespace {

// A task writes when it holds this much, or has no more input.
constexpr std::size_t kMaxHeldBytes = std::size_t{64} * 1024;
constexpr std::size_t kMaxHeldTuples = 2048;

/// What all tasks that write to one descriptor share.
struct Destination {
  std::timed_mutex mutex;
  internal::Table table;
};

std::shared_ptr<Destination> destinationOf(int descriptor) {
  static std::mutex mutex;
  static std::map<int, std::weak_ptr<Destination>> destinations;
  const std::scoped_lock lock{mutex};
  std::shared_ptr<Destination> destination = destinations[descriptor].lock();
  if (!destination) destinations[descriptor] = destination = std::make_shared<Destination>();
  return destination;
}

bool isRegularFile(int descriptor) {
  struct stat status{};
  return ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);
}

}  // namespace

class PrintBolt::Task {
 public:
  Task(int descriptor, TaskContext& context)
      : descriptor_(descriptor),
        terminal_(::isatty(descriptor) == 1),
        regularFile_(isRegularFile(descriptor)),
        patience_(internal::keepAlivePeriodOf(context.config())),
        context_(context),
        destination_(destinationOf(descriptor)) {}

  void add(const Tuple& in, Collector& out) {
    if (terminal_) {
      for (const internal::Table::Cell& cell : rows_.emplace_back(in).cells) heldBytes_ += cell.shown.text.size();
      held_.push_back(rows_.back().tuple);
    } else {
      json_.append(text_, in);
      heldBytes_ = text_.size();
      held_.push_back(in);
    }
    if (heldBytes_ >= kMaxHeldBytes || held_.size() >= kMaxHeldTuples) write(out);
  }

  void write(Collector& out) {
    if (held_.empty()) return;
    std::unique_lock lock{destination_->mutex, std::try_to_lock};
    while (!lock && !lock.try_lock_until(std::chrono::system_clock::now() + patience_)) keepAlive(out);
    if (terminal_) text_ = destination_->table.format(rows_);
    const std::error_code error = writeAll(text_, out);
    lock.unlock();

    if (error) context_.escalate(fmt::format("cannot write to {}: {}", label(), error.message()));
    for (const Tuple& tuple : held_) error ? out.fail(tuple) : out.ack(tuple);
    held_.clear();
    rows_.clear();
    text_.clear();
    heldBytes_ = 0;
  }

 private:
  /// A reader that pauses, as a pager does, must not make tuples time out and be printed twice.
  void keepAlive(Collector& out) {
    const auto now = std::chrono::steady_clock::now();
    if (now < keptAliveAt_ + patience_) return;
    keptAliveAt_ = now;
    for (const Tuple& tuple : held_) out.resetTimeout(tuple);
  }

  // A closed pipe raises SIGPIPE, which ends the process quietly unless it has chosen otherwise.
  std::error_code writeAll(std::string_view text, Collector& out) {
    while (!text.empty()) {
      pollfd request{descriptor_, POLLOUT, 0};
      const bool ready = regularFile_ || ::poll(&request, 1, static_cast<int>(patience_.count())) > 0;
      keepAlive(out);
      if (!ready) continue;
      // `poll` promises room for no more than PIPE_BUF.
      const std::size_t size = regularFile_ ? text.size() : std::min<std::size_t>(text.size(), PIPE_BUF);
      const ssize_t count = ::write(descriptor_, text.data(), size);
      if (count < 0 && errno != EAGAIN && errno != EINTR) return {errno, std::generic_category()};
      if (count > 0) text.remove_prefix(static_cast<std::size_t>(count));
    }
    return {};
  }

  [[nodiscard]] std::string label() const {
    return descriptor_ == STDOUT_FILENO ? "standard output" : fmt::format("file descriptor {}", descriptor_);
  }

  int descriptor_;
  bool terminal_;
  bool regularFile_;
  std::chrono::milliseconds patience_;
  std::chrono::steady_clock::time_point keptAliveAt_;
  TaskContext& context_;
  std::shared_ptr<Destination> destination_;
  std::vector<Tuple> held_;
  std::vector<internal::Table::Row> rows_;
  internal::JsonLines json_;
  std::string text_;
  std::size_t heldBytes_ = 0;
};

void PrintBolt::prepare(TaskContext& context) {
  task_ = std::make_shared<Task>(descriptor_, context);
}

void PrintBolt::execute(const Tuple& in, Collector& out) {
  task_->add(in, out);
}

void PrintBolt::idle(Collector& out) {
  task_->write(out);
}

void PrintBolt::flush(Collector& out) {
  task_->write(out);
}

void PrintBolt::finish(Collector& out) {
  task_->write(out);
}

}  // namespace bora
