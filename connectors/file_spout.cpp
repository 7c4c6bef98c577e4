#include <bora/file_spout.hpp>

#include "connectors/boundary_book.hpp"
#include "connectors/file_columns.hpp"
#include "connectors/reading_task.hpp"
#include "connectors/saved_types.hpp"

namespace bora {

struct FileSpout::Settings {
  internal::ReadingSettings reading;
  internal::RecordPlan records;
  internal::DeclaredColumns declared;
  std::shared_ptr<internal::BoundaryBook> boundaries;
};

class FileSpout::Task : public internal::ReadingTask {
 public:
  Task(internal::ReadingSettings reading, TaskContext& context, std::shared_ptr<internal::BoundaryBook> boundaries)
      : ReadingTask(std::move(reading), context), boundaries_(std::move(boundaries)) {
    boundaries_->addTask();
  }
  ~Task() { boundaries_->removeTask(); }

  SplitProgress unsavedTypes;

 private:
  std::shared_ptr<internal::BoundaryBook> boundaries_;
};

FileSpout::FileSpout(std::vector<std::string> paths) : settings_(std::make_shared<Settings>()) {
  if (paths.empty()) paths.emplace_back("-");
  change().reading.paths = std::move(paths);
}

// Copies of a spout share their settings until one of them is changed.
FileSpout::Settings& FileSpout::change() {
  const auto changed = std::make_shared<Settings>(*settings_);
  changed->boundaries = std::make_shared<internal::BoundaryBook>();
  settings_ = changed;
  return *changed;
}

FileSpout& FileSpout::columns(std::vector<Column> wanted) {
  if (wanted.empty()) throw TopologyError{"a FileSpout needs at least one column"};
  change().records.columns = std::move(wanted);
  return *this;
}

FileSpout& FileSpout::format(FileFormat format) {
  change().records.format = std::move(format);
  return *this;
}

FileSpout& FileSpout::eventTime(std::string column) {
  change().records.timeColumn = std::move(column);
  return *this;
}

FileSpout& FileSpout::delay(std::chrono::nanoseconds most) {
  if (most.count() < 0) throw TopologyError{"a FileSpout's delay cannot be negative"};
  change().reading.delay = most;
  return *this;
}

FileSpout& FileSpout::follow() {
  change().reading.follow = true;
  return *this;
}

FileSpout& FileSpout::rate(double rowsPerSecond) {
  change().reading.rate = internal::requirePositive(rowsPerSecond, "a FileSpout's rate");
  return *this;
}

FileSpout& FileSpout::speedUp(double factor) {
  change().reading.speedUp = internal::requirePositive(factor, "a FileSpout's speed-up");
  return *this;
}

FileSpout& FileSpout::splitBytes(std::uint64_t bytes) {
  if (bytes == 0) throw TopologyError{"a FileSpout's splits must have at least one byte"};
  change().reading.splitBytes = bytes;
  return *this;
}

FileSpout& FileSpout::emitErrors() {
  change().reading.emitErrors = true;
  return *this;
}

void FileSpout::declareOutputFields(OutputDeclarer& out) {
  const auto& [reading, records, declared, boundaries] = *settings_;
  if (!records.timeColumn && (reading.delay || reading.speedUp > 0)) {
    throw TopologyError{"delay() and speedUp() need eventTime(), which names the column with the time"};
  }
  Fields fields;
  for (const Column& column : declared.declare(reading.paths, records, reading.follow)) fields.push_back(column.name);
  out.declare(std::move(fields));
  if (reading.emitErrors) out.declareStream(kErrorStream, {"file", "line", "column", "cause", "text"});
  internal::declareReading(reading.paths, out);
}

void FileSpout::open(TaskContext& context) {
  internal::ReadingSettings reading = settings_->reading;
  const bool isFirst = context.taskIndex() == 0;
  internal::DeclaredColumns::Report report;
  if (isFirst) report = [&context](std::string_view text) { context.reportError(text); };
  internal::RowPlan plan = settings_->declared.plan(reading.paths, settings_->records, reading.follow, report);
  internal::restoreTypes(context.savedProgress(), plan);
  plan.boundaries = settings_->boundaries.get();
  reading.rows = plan;
  task_ = std::make_shared<Task>(std::move(reading), context, settings_->boundaries);
  if (isFirst) task_->unsavedTypes = internal::typesToSave(context.savedProgress(), plan);
}

void FileSpout::nextTuple(SpoutCollector& out) {
  task_->nextTuple(out);
}

void FileSpout::ack(MessageId id) {
  task_->ack(id);
}

void FileSpout::fail(MessageId id) {
  task_->fail(id);
}

void FileSpout::saveProgress(SplitProgress& changes) {
  for (const auto& [name, text] : std::exchange(task_->unsavedTypes, {})) changes[name] = text;
  task_->saveProgress(changes);
}

void FileSpout::deactivate() {
  task_->emitWhatWasTaken();
}

void FileSpout::close() {
  task_.reset();
}

void FileSpout::setGate(SourceGateFactory makeGate) {
  change().reading.makeGate = std::move(makeGate);
}

}  // namespace bora
