// All that a running worker can hear from a peer: batches, credit, acks, markers, and questions about its board.
//
// After the choices, each message ends with "<end>", and an empty one restarts the peer. A spout draws its roots at
// random, so an ack with a root of n stands for the n-th tracked tuple that the peer was sent.
#include <bora/state.hpp>
#include <bora/testing.hpp>

#include "metrics/reading_wire.hpp"
#include "tests/durability/fake_file_system.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/waiting.hpp"
#include "worker/batch_format.hpp"
#include "worker/cluster/peer_protocol.hpp"
#include "worker/cycle_ending.hpp"

namespace bora::fuzz {
namespace {

using internal::AckUpdate;
using internal::ExecutorId;
using internal::kAckUpdateBytes;
using internal::Marker;
using internal::MessageKind;
using internal::RootId;
using internal::WireHeader;

constexpr std::string_view kMessageEnd = "<end>";
constexpr std::size_t kRowsOfEachTask = 2;

enum class Shape : std::uint8_t { Cycle, AtLeastOnce, ExactlyOnce };
constexpr std::size_t kShapes = 3;

/// Each component has an executor of one task on either worker.
enum Place : std::uint8_t { kSpout = 0, kFirstBolt = 2, kSecondBolt = 4 };

ExecutorId executorAt(Place place, std::size_t worker) {
  return static_cast<ExecutorId>(place + worker);
}

/// Passes on a small number less one, so that a cycle comes to rest.
class Countdown final : public BasicBolt {
 public:
  explicit Countdown(bool hasState) : hasState_(hasState) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"n"}); }
  void prepare(TaskContext& context) override {
    if (hasState_) seen_ = context.state().byTask<std::int64_t>("seen");
  }
  void execute(const Tuple& in, BasicCollector& out) override {
    const auto number = in.get<std::int64_t>("n");
    if (hasState_) seen_->push_back(number);
    if (number > 0 && number < 4) out.emit(number - 1);
  }

 private:
  bool hasState_;
  TaskState<std::vector<std::int64_t>> seen_;
};

std::shared_ptr<const internal::Topology> topologyOf(Shape shape) {
  const Countdown bolt{shape != Shape::Cycle};
  TopologyBuilder builder;
  builder.setSpout("a", ListSpout{{"n"}, std::vector<Values>(2 * kRowsOfEachTask, Values{0})}, 2);
  BoltDeclarer first = builder.setBolt("b", bolt, 2);
  first.allGrouping("a");
  if (shape == Shape::Cycle) first.allGrouping("c");
  builder.setBolt("c", bolt, 2).fieldsGrouping("b", {"n"});
  Config config;
  config.set("topology.guarantee", shape == Shape::ExactlyOnce ? "exactly-once" : "at-least-once");
  config.set("topology.state.checkpoint.interval.ms", 1);
  return std::make_shared<const internal::Topology>(builder, config);
}

/// A worker, and the books of the peer that the input plays.
class Conversation final : private internal::Surroundings {
 public:
  /// Returns once the spout has emitted its rows, and a coordinator has begun a checkpoint.
  Conversation(Shape shape, std::size_t self)
      : topology_(topologyOf(shape)),
        peer_(1 - self),
        tracksTuples_(shape != Shape::ExactlyOnce),
        protocol_(*topology_, assignment(), self, *board_,
                  [this](std::size_t /*peer*/, std::string wire) { hear(std::move(wire)); }),
        worker_(topology_, shape == Shape::Cycle ? internal::Recovery{} : recovery(), this, board_) {
    board_->peers.connect(self, 2, [] {});
    board_->demand.addTopic("topic");
    protocol_.serve(worker_);
    protocol_.meet(peer_);
    protocol_.askQuestions(true);
    worker_.start(shape != Shape::Cycle);
    worker_.activate();
    const bool coordinates = shape != Shape::Cycle && self == 0;
    require(test::eventually([&] {
              passOnOutput();
              return tuplesHeard_ >= kRowsOfEachTask && (hasHeardBarrier_ || !coordinates);
            }),
            "the worker starts");
  }

  /// Whether the worker takes all of it, and runs on.
  bool play(Input input) {
    bool isSound = true;
    while (!input.rest().empty()) {
      isSound = say(std::string{input.upTo(kMessageEnd)}) && isSound;
      letExecutorsWork();
      passOnOutput();
    }
    require(tuplesRepaid_ <= tuplesSaid_, "credit comes back only for what was sent");
    require(!tracksTuples_ || worker_.stats().spouts.acked <= acksSaid_, "a tree waits for the peer's ack");
    return isSound && !worker_.failure();
  }

 private:
  static std::vector<internal::WorkerAssignment> assignment() {
    std::vector<internal::WorkerAssignment> workers(2);
    workers[0].executors = {0, 2, 4};
    workers[1].executors = {1, 3, 5};
    return workers;
  }

  internal::Recovery recovery() {
    internal::Recovery planned =
        internal::planRecovery(std::make_shared<internal::StateFolder>(disk_, "/state"), {}, {});
    planned.attempt = "a";
    planned.environment.runId = planned.folder->claim("words");
    return planned;
  }

  bool say(std::string wire) {
    std::vector<std::string> unconfirmed = std::exchange(unconfirmed_, {});
    if (wire.empty()) {
      protocol_.meet(peer_);
      protocol_.restart(peer_, std::move(unconfirmed));
      return true;
    }
    const std::optional<WireHeader> header = internal::headerOf(wire);
    if (header && header->is(MessageKind::Tuples)) tuplesSaid_ += header->tuples;
    if (header && header->is(MessageKind::Acks)) fillInTrees(wire);
    // Of just that size, so that the address sanitizer sees a read beyond it.
    const std::vector<char> copy{wire.begin(), wire.end()};
    return protocol_.receive(peer_, {copy.data(), copy.size()});
  }

  void fillInTrees(std::string& acks) {
    for (std::size_t at = sizeof(WireHeader); at + kAckUpdateBytes <= acks.size(); at += kAckUpdateBytes) {
      std::array<std::uint64_t, 2> rootAndEdges{};
      std::memcpy(rootAndEdges.data(), &acks[at + 1], sizeof rootAndEdges);
      if (rootAndEdges[0] >= trees_.size()) continue;
      const auto [root, edge] = trees_[rootAndEdges[0]];
      rootAndEdges = {root, rootAndEdges[1] ^ edge};
      std::memcpy(&acks[at + 1], rootAndEdges.data(), sizeof rootAndEdges);
      ++acksSaid_;
    }
  }

  /// An executor answers between two of its steps, so by its third answer it has taken a step with its messages.
  void letExecutorsWork() {
    for (const internal::ComponentSpec& component : topology_->components()) {
      for (int round = 0; round < 3; ++round) {
        const bool hasAnswered = unlessRefused([&] { worker_.readState(component.id, Key{}, test::kPatience); });
        const auto executor = static_cast<ExecutorId>(component.firstExecutor + 1 - peer_);
        require(hasAnswered || worker_.hasEnded(executor) || worker_.failure(), "no executor is stuck");
      }
    }
  }

  void passOnOutput() {
    std::unique_lock lock{mutex_};
    auto output = std::exchange(output_, {});
    lock.unlock();
    for (auto& [wire, life] : output) protocol_.send(std::move(wire), life);
  }

  void hear(std::string wire) {
    const std::optional<WireHeader> header = internal::headerOf(wire);
    if (!header) return;
    // Acks go where the roots of the peer's tuples say.
    require(header->is(MessageKind::Acks) || hasRoute(*topology_, *header), "a worker sends what a peer would take");
    if (header->kind == WireHeader::kCredit) tuplesRepaid_ += header->tuples;
    if (header->is(MessageKind::Barrier)) hasHeardBarrier_ = true;
    if (header->is(MessageKind::Tuples)) noteTuples(internal::messageOf(*header, wire));
    unconfirmed_.push_back(std::move(wire));
  }

  void noteTuples(const internal::Message& batch) {
    for (internal::BatchReader reader{batch, *topology_}; !reader.atEnd(); ++tuplesHeard_) {
      const Tuple& tuple = reader.next();
      for (const RootId root : detail::TupleAccess::envelope(tuple).roots) {
        trees_.emplace_back(root, detail::TupleAccess::edge(tuple));
      }
    }
  }

  void enqueue(std::string wire, std::uint32_t life) {
    const std::lock_guard lock{mutex_};
    output_.emplace_back(std::move(wire), life);
  }

  [[nodiscard]] bool runsHere(ExecutorId executor) const override { return protocol_.runsHere(executor); }
  void send(const internal::Message& message) override { enqueue(toWire(message), 0); }
  void giveCredit(ExecutorId sender, ExecutorId receiver, const internal::Credit& credit) override {
    enqueue(toWire(sender, receiver, credit), credit.senderLife);
  }
  const SplitProgress& savedProgress(const std::string& /*component*/) override { return noProgress_; }
  void saveProgress(const std::string& /*component*/, SplitProgress /*changes*/) override {}
  bool publish(const internal::CheckpointPointer& /*checkpoint*/, std::stop_token /*stop*/) override { return true; }
  void executorThreadStarted() override {}
  void setFinishing(bool /*finishing*/) override {}
  void recordError(std::string_view /*component*/, std::string_view /*text*/) override {}
  void statusChanged() override {}

  std::shared_ptr<const internal::Topology> topology_;
  std::size_t peer_;
  bool tracksTuples_;
  test::FakeFileSystem disk_;
  std::shared_ptr<internal::WorkerBoard> board_ = std::make_shared<internal::WorkerBoard>();
  SplitProgress noProgress_;

  std::mutex mutex_;
  std::vector<std::pair<std::string, std::uint32_t>> output_;

  std::vector<std::string> unconfirmed_;
  std::vector<std::pair<RootId, std::uint64_t>> trees_;  // with the edge of the peer's tuple
  std::size_t tuplesHeard_ = 0;
  bool hasHeardBarrier_ = false;
  std::uint64_t tuplesSaid_ = 0;
  std::uint64_t tuplesRepaid_ = 0;
  std::uint64_t acksSaid_ = 0;

  internal::PeerProtocol protocol_;
  internal::Worker worker_;  // last, so that its threads end first
};

bool readPeer(Input input) {
  const auto shape = static_cast<Shape>(input.choose(kShapes));
  return Conversation{shape, input.choose(2)}.play(input);
}

/// Writes what a correct peer might say.
class PeerScript {
 public:
  PeerScript(Shape shape, std::size_t self)
      : shape_(shape), self_(self), peer_(1 - self), text_{digitFor(static_cast<std::size_t>(shape)), digitFor(self)} {}

  std::string write() {
    addBatch();
    addAcks();
    addQuestions();
    add(MessageKind::Watermark, kSpout, kFirstBolt, 1'000);
    add(MessageKind::Draining, kSpout, kSecondBolt, 1);
    shape_ == Shape::Cycle ? addCycleEnding() : addCheckpoint();
    add("");
    addBatch();
    return text_;
  }

 private:
  void add(std::string_view wire) { text_.append(wire).append(kMessageEnd); }

  void add(MessageKind kind, Place from, Place to, std::uint64_t argument, std::string_view body = {}) {
    add(internal::toWire(
            {.kind = kind, .from = executorAt(from, peer_), .to = executorAt(to, self_), .argument = argument})
            .append(body));
  }

  void addBatch() {
    const ExecutorId from = executorAt(kSpout, peer_);
    const ExecutorId to = executorAt(kFirstBolt, self_);
    const RootId root = (RootId{from} + 1) << 48U;
    const detail::Heritage heritage;
    const internal::Outgoing tuple{{&root, shape_ == Shape::ExactlyOnce ? 0U : 1U}, &heritage, "\x03"};
    internal::BatchWriter writer{1};
    writer.buffer().reserve(tuple.mostBytes());
    writer.append(internal::batch::address(from + 1, 0, to + 1), tuple);
    add(toWire(writer.seal(from, to)));
  }

  void addAcks() {
    internal::Buffer acks{3 * kAckUpdateBytes};
    appendAck(acks, AckUpdate::Xor, 0, 0);
    appendAck(acks, AckUpdate::ResetTimeout, 1, 0);
    appendAck(acks, AckUpdate::Fail, 1, 0);
    add(MessageKind::Acks, kFirstBolt, kSpout, 0, acks.bytes());
    add(internal::toWire(executorAt(kSpout, self_), executorAt(kFirstBolt, peer_), {.tuples = 1, .window = 8}));
  }

  void addQuestions() {
    const std::chrono::seconds second{1};
    const TaskId task = executorAt(kFirstBolt, peer_) + 1;
    const internal::BoardAnswer answer{second, {{{"topic", 3, {task, "note", second}}}}, {{"b", task, second, 10}}};
    add(internal::kBoardAnswer + encoded(answer));
    add(internal::kBoardQuestion + encoded(internal::BoardQuestion{{{"topic", 0}}, true, 1}));
    add({&internal::kReadingQuestion, 1});
    add(internal::kReadingAnswer + internal::encodeReading({}));
  }

  void addCycleEnding() {
    add(MessageKind::Throttle, kSecondBolt, kSpout, 1);
    add(MessageKind::End, kSpout, kFirstBolt, 0);
    add(MessageKind::Probe, kFirstBolt, kSecondBolt, pack(internal::CycleProbe{.wave = 1, .stage = 2}));
    add(MessageKind::Report, kSecondBolt, kFirstBolt, pack(internal::Report{.ended = true}));
  }

  void addCheckpoint() {
    const std::uint64_t checkpoint = Marker{1}.pack();
    if (peer_ == 0) add(MessageKind::Barrier, kSpout, kSpout, checkpoint);
    add(MessageKind::Barrier, kSpout, kFirstBolt, checkpoint);
    add(MessageKind::Barrier, kFirstBolt, kSecondBolt, checkpoint);
    for (const Place place : {kSpout, kFirstBolt, kSecondBolt}) {
      peer_ == 0 ? add(MessageKind::Committed, kSpout, place, checkpoint)
                 : add(MessageKind::Saved, place, kSpout, checkpoint, internal::encodeParts({}));
    }
    if (self_ == 0) add(MessageKind::SpoutEnded, kSpout, kSpout, 0);
    add(MessageKind::End, kSpout, kFirstBolt, 0);
    add(MessageKind::End, kFirstBolt, kSecondBolt, 0);
  }

  Shape shape_;
  std::size_t self_;
  std::size_t peer_;
  std::string text_;
};

Seeds peerSeeds() {
  Seeds seeds;
  for (const Shape shape : {Shape::Cycle, Shape::AtLeastOnce, Shape::ExactlyOnce}) {
    for (const std::size_t self : {0U, 1U}) seeds.push_back(PeerScript{shape, self}.write());
  }
  return seeds;
}

}  // namespace

Targets peerTargets() {
  return {{"peer", readPeer, peerSeeds}};
}

}  // namespace bora::fuzz
