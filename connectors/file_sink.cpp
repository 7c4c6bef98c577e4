#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <bora/file_sink.hpp>

#include "connectors/committing_files.hpp"
#include "connectors/row_formats.hpp"

namespace bora {
namespace {

using namespace std::chrono_literals;

// Lines are written in blocks of this size.
constexpr std::size_t kWriteBlockBytes = std::size_t{128} * 1024;
// A task whose disk has refused this much takes no more tuples.
constexpr std::size_t kMaxUnwrittenBytes = std::size_t{32} << 20;
constexpr std::chrono::nanoseconds kRollAgeWithoutCheckpoints = 1s;

}  // namespace

/// Gathers lines on the task's thread, and takes the lock once for each block. The lock is for `roller_`, which
/// runs only without checkpoints: no callback then comes while the input is quiet.
class FileSink::Task {
 public:
  Task(const FileSink& sink, TaskContext& context)
      : context_(context),
        csv_(sink.csv_),
        durable_(context.state().isDurable()),
        files_({.folder = sink.folder_,
                .extension = csv_ ? ".csv" : ".jsonl",
                .rollBytes = sink.rollBytes_,
                .rollAge = sink.rollAge_.value_or(durable_ ? 0ns : kRollAgeWithoutCheckpoints)},
               context) {
    if (!durable_) roller_ = std::jthread{[this](const std::stop_token& stop) { rollByTime(stop); }};
  }

  void add(const Tuple& in) {
    if (refusing_.load(std::memory_order_relaxed)) [[unlikely]] {
      withFiles([&] { files_.write(); });
    }
    if (csv_) {
      if (!std::exchange(hasHeader_, true)) withFiles([&] { files_.setHeader(CsvLines::header(in.fields())); });
      csvLines_.append(lines_, in);
    } else {
      jsonLines_.append(lines_, in);
    }
    if (lines_.size() >= blockBytes_) withFiles([&] { tryToWrite(); });
  }

  void idle() {
    if (durable_ || lines_.empty()) return;
    withFiles([&] {
      if (files_.unwrittenBytes() >= kWriteBlockBytes || files_.room() == 0) tryToWrite();
    });
  }

  void snapshot(const Checkpoint& checkpoint) {
    withFiles([&] { files_.snapshot(checkpoint); });
  }

  void commit(CheckpointId id) {
    withFiles([&] { files_.commit(id); });
  }

 private:
  using CsvLines = internal::CsvLines;

  /// Hands over the gathered lines, and takes `step` under the lock.
  template <class Step>
  void withFiles(const Step& step) {
    const std::scoped_lock lock{mutex_};
    files_.add(lines_.view());
    lines_.truncate(0);
    try {
      step();
    } catch (const Error&) {
      noteCondition();
      throw;
    }
    noteCondition();
    const bool overdue = failing_ && files_.room() == 0;
    blockBytes_ = overdue ? kWriteBlockBytes : std::min<std::uint64_t>(kWriteBlockBytes, files_.room());
  }

  void noteCondition() {
    refusing_.store(files_.isBroken() || files_.unwrittenBytes() >= kMaxUnwrittenBytes, std::memory_order_relaxed);
  }

  /// The lines are kept either way, so their tuples must not fail.
  void tryToWrite() {
    try {
      files_.write();
      failing_ = false;
    } catch (const Error& error) {
      if (!std::exchange(failing_, true)) context_.reportError(error.what());
    }
  }

  void rollByTime(const std::stop_token& stop) {
    std::unique_lock lock{mutex_};
    std::condition_variable_any sleep;
    for (;;) {
      const auto pause = std::clamp<std::chrono::nanoseconds>(files_.timeLeft(), failing_ ? 100ms : 1ms, 1s);
      if (sleep.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) return;
      tryToWrite();
      noteCondition();
    }
  }

  TaskContext& context_;
  bool csv_;
  bool durable_;
  bool hasHeader_ = false;
  internal::JsonLines jsonLines_;
  CsvLines csvLines_;
  internal::TextBuffer lines_;
  std::size_t blockBytes_ = 0;  // so many gathered bytes are due to be written
  std::atomic<bool> refusing_ = false;

  std::mutex mutex_;
  internal::CommittingFiles files_;
  bool failing_ = false;
  std::jthread roller_;  // last, so that it stops first
};

FileSink::FileSink(std::string folder) : folder_(std::move(folder)) {
  if (folder_.empty()) throw TopologyError{"a FileSink needs a folder, and was given an empty name"};
}

FileSink& FileSink::csv() {
  csv_ = true;
  return *this;
}

FileSink& FileSink::rollAt(std::uint64_t bytes) {
  if (bytes == 0) throw TopologyError{"a FileSink must roll at one byte or more"};
  rollBytes_ = bytes;
  return *this;
}

FileSink& FileSink::rollEvery(std::chrono::nanoseconds age) {
  if (age <= 0ns) throw TopologyError{"a FileSink must roll after a time that is above zero"};
  rollAge_ = age;
  return *this;
}

void FileSink::declareOutputFields(OutputDeclarer& out) {
  if (csv_) static_cast<void>(out.inputFields());  // which throws if they differ
}

void FileSink::prepare(TaskContext& context) {
  task_ = std::make_shared<Task>(*this, context);
}

void FileSink::execute(const Tuple& in, BasicCollector& /*out*/) {
  task_->add(in);
}

void FileSink::idle(BasicCollector& /*out*/) {
  task_->idle();
}

void FileSink::snapshot(const Checkpoint& checkpoint) {
  task_->snapshot(checkpoint);
}

void FileSink::commit(CheckpointId id) {
  task_->commit(id);
}

void FileSink::cleanup() {
  task_.reset();
}

}  // namespace bora
