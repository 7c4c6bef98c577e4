#include "sql/lowering/chained_sink.hpp"

#include <map>
#include <mutex>

#include "streams/stages/plumbing.hpp"
#include "worker/task_stats.hpp"

namespace bora::sql {
namespace {

using detail::Stage;

/// Both threads own it, since after a failure either may be the last to stop.
struct SinkTask {
  SinkTask(std::unique_ptr<Bolt> sink, TaskContext& context)
      : bolt(std::move(sink)), input(std::make_shared<StreamSchema>(context.inputs().at(0).stream), context.taskId()) {
    bolt->prepare(context);
  }

  std::unique_ptr<Bolt> bolt;
  internal::InputView input;
};

}  // namespace

/// Thread-safe. All are added before a spout has its first row.
class ChainedSink::Tasks {
 public:
  void add(int index, const std::shared_ptr<SinkTask>& task) {
    const std::scoped_lock lock{mutex_};
    byIndex_[index] = task;
  }
  /// Null if the run has been stopped.
  std::shared_ptr<SinkTask> at(int index) {
    const std::scoped_lock lock{mutex_};
    return byIndex_.at(index).lock();
  }

 private:
  std::mutex mutex_;
  std::map<int, std::weak_ptr<SinkTask>> byIndex_;
};

namespace {

/// It calls the sink only before the spout starts and after it has ended, so the sink needs no lock.
class Keeper final : public Bolt {
 public:
  Keeper(detail::Factory<Bolt> sink, std::shared_ptr<ChainedSink::Tasks> tasks)
      : makeSink_(std::move(sink)), tasks_(std::move(tasks)) {}

  void declareOutputFields(OutputDeclarer& out) override { makeSink_()->declareOutputFields(out); }
  void prepare(TaskContext& context) override {
    task_ = std::make_shared<SinkTask>(makeSink_(), context);
    tasks_->add(context.taskIndex(), task_);
  }
  void execute(const Tuple& /*in*/, Collector& /*out*/) override {
    throw TopologyError{"a row came by the queue of a chained sink"};
  }
  void snapshot(const Checkpoint& checkpoint) override { task_->bolt->snapshot(checkpoint); }
  void commit(CheckpointId id) override {
    // The one that starts a run would race with the first row.
    if (id > 0) task_->bolt->commit(id);
  }
  void cleanup() override { task_.reset(); }

 private:
  detail::Factory<Bolt> makeSink_;
  std::shared_ptr<ChainedSink::Tasks> tasks_;
  std::shared_ptr<SinkTask> task_;
};

/// The output of a stage, and that of the sink, which only settles its rows.
class ChainingStage final : public Stage, private detail::BoltOutput {
 public:
  ChainingStage(std::unique_ptr<Stage> stage, std::shared_ptr<ChainedSink::Tasks> tasks)
      : stage_(std::move(stage)), tasks_(std::move(tasks)) {}

  void declare(const Fields& input, OutputDeclarer& out) override { stage_->declare(input, out); }
  void prepare(TaskContext& context) override {
    index_ = context.taskIndex();
    meter_ = &dynamic_cast<internal::TaskStats&>(context.metrics()).output(0);
    maxTupleBytes_ = context.config().get<std::size_t>("topology.max.tuple.bytes");
    stage_->prepare(context);
  }
  void push(const Tuple& in, BasicCollector& out) override {
    // A spout goes on for a moment after a row has failed, and those that follow must not reach a file.
    if (hasFailed_) return;
    engine_ = &out;
    try {
      stage_->push(in, stageOut_);
    } catch (...) {
      hasFailed_ = true;
      throw;
    }
  }

 private:
  void emit(const detail::EmitOptions& options, std::string_view payload, std::size_t count) override {
    if (payload.size() > maxTupleBytes_) [[unlikely]]
      return internal::outputOf(*engine_).emit(options, payload, count);  // which refuses it
    if (!sink_) sink_ = tasks_->at(index_);
    if (!sink_) return;
    meter_->emitted.increment();
    sink_->bolt->execute(sink_->input.show(payload, count), sinkOut_);
  }
  [[nodiscard]] std::size_t findStream(std::string_view name) const override {
    return internal::outputOf(*engine_).findStream(name);
  }
  void ack(const Tuple& /*row*/) override {}
  void fail(const Tuple& /*row*/) override { throw Error{"the sink refused it"}; }
  void resetTimeout(const Tuple& /*row*/) override {}

  std::unique_ptr<Stage> stage_;
  std::shared_ptr<ChainedSink::Tasks> tasks_;
  std::shared_ptr<SinkTask> sink_;
  int index_ = 0;
  bool hasFailed_ = false;
  internal::StreamMeter* meter_ = nullptr;
  std::size_t maxTupleBytes_ = 0;
  BasicCollector* engine_ = nullptr;
  BasicCollector stageOut_{this};
  Collector sinkOut_{this};
};

}  // namespace

ChainedSink::ChainedSink(detail::Factory<Bolt> sink) : sink_(std::move(sink)), tasks_(std::make_shared<Tasks>()) {}

detail::Factory<Bolt> ChainedSink::bolt() const {
  return [sink = sink_, tasks = tasks_] { return std::make_unique<Keeper>(sink, tasks); };
}

std::unique_ptr<Stage> ChainedSink::after(std::unique_ptr<Stage> stage) const {
  return std::make_unique<ChainingStage>(std::move(stage), tasks_);
}

}  // namespace bora::sql
