// What workers send each other: frames, batches, notes and readings.
#include <bora/testing.hpp>

#include "metrics/reading_wire.hpp"
#include "operators/joins/table_keys.hpp"
#include "sampling-bolts/manager/notes.hpp"
#include "tests/fuzz/target.hpp"
#include "topology-api/log_levels.hpp"
#include "transport/link.hpp"
#include "worker/batch_format.hpp"
#include "worker/cluster/board_wire.hpp"
#include "worker/cluster/wire_format.hpp"

namespace bora::fuzz {
namespace {

using namespace std::chrono_literals;
using detail::Heritage;
using detail::TupleAccess;
using internal::BatchReader;
using internal::BatchWriter;
using internal::FrameHeader;
using internal::Link;
using internal::Message;
using internal::Topic;

constexpr std::string_view kFrameEnd = "<end>";
constexpr std::size_t kLinkMessageBytes = 100;

/// One end of a link, which keeps the frames that it sends.
class LinkEnd final : private Link::Host {
 public:
  explicit LinkEnd(std::uint32_t self)
      : link_({.self = self, .peer = 1 - self, .incarnation = self + 1, .maxMessageBytes = kLinkMessageBytes}, *this,
              now_) {
    link_.send("first");
    link_.send(std::string(kLinkMessageBytes + 1, 'x'));
  }

  /// Returns what it sends in return, in a form that it takes itself.
  std::string exchange(Input frames) {
    while (!frames.rest().empty()) {
      now_ += frames.choose(200) * 10ms;
      std::string_view frame = frames.upTo(kFrameEnd);
      if (const auto header = FrameHeader::take(frame)) link_.receive(*header, frame, now_);
      link_.flush(now_);
    }
    link_.flush(now_);
    return std::exchange(sent_, {});
  }
  [[nodiscard]] bool hasReceived() const { return hasReceived_; }

 private:
  void met(bool /*replaces*/, std::vector<std::string> unconfirmed) override {
    for (std::string& message : unconfirmed) link_.send(std::move(message));
  }
  void received(std::string_view message) override {
    require(message.size() <= kLinkMessageBytes, "a message over the limit is passed over");
    if (!std::exchange(hasReceived_, true)) link_.send(std::string{message});
  }
  char* allocate(std::size_t bytes) override {
    frame_ = std::vector<char>(bytes);
    return frame_.data();
  }
  void transmit() override {
    std::string_view frame{frame_.data(), frame_.size()};
    sent_.append("1").append(frame).append(kFrameEnd);
    require(FrameHeader::take(frame).has_value(), "a link sends only sound frames");
  }
  void reconnect() override {}

  Link::Time now_;
  std::vector<char> frame_;
  std::string sent_;
  bool hasReceived_ = false;
  Link link_;
};

bool readFrames(Input input) {
  LinkEnd end{0};
  end.exchange(input);
  return end.hasReceived();
}

Seeds frameSeeds() {
  LinkEnd fuzzed{0};
  LinkEnd peer{1};
  std::string heard;
  std::string answer;
  for (int round = 0; round < 4; ++round) {
    const std::string frames = peer.exchange(Input{answer});
    answer = fuzzed.exchange(Input{frames});
    heard += frames;
  }
  return {heard};
}

/// Task 1 is a spout with two streams. Tasks 2 and 3 are in executor 1.
const internal::Topology& batchTopology() {
  static const internal::Topology topology = [] {
    TopologyBuilder builder;
    builder.setSpout("a", ListSpout{{"word", "count"}, {}});
    builder.setBolt("b", CaptureBolt{}).shuffleGrouping("a").setNumTasks(2);
    return internal::Topology{builder, {}};
  }();
  return topology;
}

/// Reads all of a batch and writes it again, so that equal results mean equal tuples.
std::string rewrittenBatch(const Message& batch, bool takesShortCut) {
  BatchReader reader{batch, batchTopology()};
  BatchWriter writer{batch.argument};
  for (;;) {
    if (!takesShortCut || reader.tuplesRead() == 0 || !reader.nextAlike()) {
      if (reader.atEnd()) break;
      reader.next();
    }
    const Tuple& tuple = reader.tuple();
    const detail::Envelope& envelope = TupleAccess::envelope(tuple);
    const internal::Outgoing outgoing{envelope.roots, &envelope.heritage, TupleAccess::payload(tuple)};
    // Buffers are pooled, so the sanitizer does not know where a batch ends.
    require(outgoing.payload.end() <= batch.body.bytes().end(), "a tuple lies within its batch");
    if (!takesShortCut) unlessRefused<ValueError>([&] { return Tuple{tuple}.toJson(); });
    const std::size_t stream = batchTopology().componentOfTask(tuple.sourceTask()).findStream(tuple.sourceStream());
    writer.buffer().reserve(outgoing.mostBytes());
    const auto edge = writer.append(internal::batch::address(tuple.sourceTask(), stream, reader.target()), outgoing);
    require(edge == TupleAccess::edge(tuple), "both ends draw the same edge ids");
  }
  Message written = writer.seal(batch.from, batch.to);
  written.charge = 0;
  return internal::toWire(written);
}

bool readBatch(Input input) {
  if (!internal::headerOf(input.rest())) return false;
  const auto rewritten = [](std::string_view wire, bool takesShortCut = false) {
    return rewrittenBatch(internal::messageOf(internal::headerOf(wire).value(), wire), takesShortCut);
  };
  using internal::MalformedMessage;
  require(unlessRefused<MalformedMessage>([&] { return rewritten(input.rest()); }) ==
              unlessRefused<MalformedMessage>([&] { return rewritten(input.rest(), true); }),
          "nextAlike gives what next would");
  return survivesRewriting<MalformedMessage>(input.rest(), rewritten, std::identity{});
}

Seeds batchSeeds() {
  const Heritage plain;
  const Heritage full{0x3f, Time{1s}, 2.5, 7, {1, 10, Stratum::Design::FixedSize}};
  const std::array<internal::RootId, 3> roots{11, 12, 13};
  const std::string shortRow = "\xa2to\x01";
  const std::string longRow = std::string{Value{std::string(260, 'x')}.encoded().bytes} + '\x02';
  BatchWriter writer{1};
  for (const internal::Outgoing& tuple : {internal::Outgoing{{}, &plain, shortRow},
                                          {{&roots[0], 1}, &plain, shortRow},
                                          {{&roots[1], 1}, &plain, shortRow},
                                          {roots, &full, longRow}}) {
    writer.buffer().reserve(tuple.mostBytes());
    writer.append(internal::batch::address(1, 0, 2), tuple);
  }
  return {internal::toWire(writer.seal(0, 1))};
}

template <class Content>
bool readNote(std::string_view bytes) {
  const auto decode = [](std::string_view note) {
    if (auto content = Topic<Content>::decode(note)) return *content;
    throw ValueError{"the note counts as absent"};
  };
  return survivesRewriting<ValueError>(bytes, decode, Topic<Content>::encode);
}

bool readTableKeys(std::string_view note) {
  const Value key{"key"};
  internal::TableKeys own;
  own.add(key.encoded());
  const auto filter = internal::KeyFilter::of({{1, std::string{note}}, {2, own.note()}});
  require(!filter || filter->mayHave(key.encoded()), "one task's note rules out no key of another");
  return filter.has_value();
}

bool readBoard(Input input) {
  const auto encoded = [](const auto& message) { return internal::encoded(message); };
  const auto read = input.oneOf<std::function<bool(std::string_view)>>(
      {[&](auto bytes) { return survivesRewriting(bytes, internal::decodeQuestion, encoded); },
       [&](auto bytes) { return survivesRewriting(bytes, internal::decodeAnswer, encoded); },
       [](auto bytes) { return survivesRewriting(bytes, internal::decodeLogLevels, internal::encodeLogLevels); },
       readNote<Goal>, readNote<internal::TaskReport>, readNote<internal::Needs>, readNote<internal::Route>,
       readNote<internal::GateRate>, readNote<internal::Estimates>, readTableKeys});
  return read(input.rest());
}

Seeds boardSeeds() {
  const Goal goal{0.02, 0.95, 1s, 0.5, {Goal::Kind::Latency}};
  const internal::Need need{7, 0.5F, 100, 1, 0.25F};
  const internal::EstimateRow row{"a", Time{1s}, 10, true, {internal::EstimateRow::Result{{2}, {1}, {3}}}};
  const internal::BoardAnswer answer{1s, {{{"topic", 3, {1, "note", 1ms}}}}, {{"bolt", 2, 1s, 10}}};
  internal::TableKeys keys;
  keys.add(Value{7}.encoded());
  return {'0' + internal::encoded(internal::BoardQuestion{{{"topic", 2}}, true, 1}),
          '1' + internal::encoded(answer),
          '2' + internal::encodeLogLevels({{"bolt", {internal::LogLevel::Debug, std::chrono::sys_seconds{1h}}}}),
          '3' + Topic<Goal>::encode(goal),
          '4' + Topic<internal::TaskReport>::encode({.lastRows = internal::LastRows{}, .verdict = {{goal}}}),
          '5' + Topic<internal::Needs>::encode({{{Window{Time{}, Time{1s}}, need, {need}}}}),
          '6' + Topic<internal::Route>::encode({{{"bolt", 1}}}),
          '7' + Topic<internal::GateRate>::encode({0.5}),
          '8' + Topic<internal::Estimates>::encode({.aggregates = {"count"}, .rows = {row}}),
          '9' + keys.note()};
}

bool readReading(Input input) {
  return survivesRewriting(input.rest(), internal::decodeReading, [](const internal::WorkerReading& reading) {
    for (const internal::ExecutorReading& executor : reading.executors) {
      for (const auto& [name, histogram] : executor.own.histograms) std::ignore = histogram.quantile(0.99);
    }
    return internal::encodeReading(reading);
  });
}

Seeds readingSeeds() {
  internal::Distribution times;
  times.add(0.001);
  times.add(2, 5);
  const internal::StreamReading stream{"lines", "default", "shuffle", {1, 2, 3}, {times, times}};
  const internal::ExecutorReading executor{.component = "count",
                                           .firstTask = 1,
                                           .lastTask = 2,
                                           .inputs = {stream},
                                           .outputs = {stream},
                                           .executedByTask = {4, 5},
                                           .watermark = Time{1s},
                                           .own = {{{"rows", 3}}, {{"lag", 0.5}}, {{"sizes", times}}}};
  return {internal::encodeReading(
      {.executors = {executor}, .checkpoints = internal::CheckpointReading{}, .notes = {{"estimates/a", 1, "x"}}})};
}

}  // namespace

Targets messageTargets() {
  return {{"frames", readFrames, frameSeeds},
          {"batch", readBatch, batchSeeds},
          {"board", readBoard, boardSeeds},
          {"reading", readReading, readingSeeds}};
}

}  // namespace bora::fuzz
