// Fixed input and captured output, for unit tests of bolts and topologies.
//
//   auto words = bora::runBolt(Split{}, {"line"}, {{"to be"}, {"or not"}});
//   EXPECT_EQ(words.at(0).get<std::string>("word"), "to");
//
// The components run on their tasks' threads. The test's own thread may read a `CaptureBolt` meanwhile.
#pragma once

#include <bora/local_cluster.hpp>
#include <bora/replays.hpp>

namespace bora {

/// Emits each row reliably from one of its tasks, replays those that fail, and finishes.
/// Its dead-letter stream has the same fields. It is rewindable: progress is kept by the rows' positions.
class ListSpout : public Spout {
 public:
  ListSpout(Fields fields, std::vector<Values> rows);

  void declareOutputFields(OutputDeclarer& out) override;
  void open(TaskContext& context) override;
  void nextTuple(SpoutCollector& out) override;
  void ack(MessageId id) override;
  void fail(MessageId id) override { replays_.failed(id); }
  void saveProgress(SplitProgress& changes) override;
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return false; }

 private:
  void replay(const Replays::Due& due, SpoutCollector& out);
  [[nodiscard]] std::size_t firstUndoneFrom(std::size_t row) const;

  Fields fields_;
  std::shared_ptr<const std::vector<Values>> rows_;
  TaskContext* context_ = nullptr;
  std::size_t step_ = 1;
  std::size_t next_ = 0;
  std::vector<bool> done_;
  std::size_t saved_ = 0;  // this task's rows before it are done
  Replays replays_;
};

/// Keeps every tuple that it gets. All copies share one list, which any thread may read.
class CaptureBolt : public BasicBolt {
 public:
  CaptureBolt();

  void execute(const Tuple& in, BasicCollector& out) override;

  /// In the order of arrival.
  [[nodiscard]] std::vector<Tuple> tuples() const;
  /// The values of those tuples.
  [[nodiscard]] std::vector<Values> rows() const;
  /// Whether `count` tuples arrived within `limit`.
  [[nodiscard]] bool waitFor(std::size_t count, std::chrono::nanoseconds limit) const;

 private:
  struct Shared;
  std::shared_ptr<Shared> shared_;
};

/// Feeds `rows` to one task of `bolt`, lets it finish, and returns its default stream.
template <class Source>
std::vector<Tuple> runBolt(Source bolt, Fields fields, std::vector<Values> rows, const Config& config = {}) {
  const CaptureBolt output;
  TopologyBuilder builder;
  builder.setSpout("input", ListSpout{std::move(fields), std::move(rows)});
  builder.setBolt("bolt", std::move(bolt)).shuffleGrouping("input");
  builder.setBolt("output", output).globalGrouping("bolt");
  LocalCluster{builder, config}.wait();
  return output.tuples();
}

}  // namespace bora
