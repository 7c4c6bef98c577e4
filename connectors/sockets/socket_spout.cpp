#define XXH_INLINE_ALL
#include <fmt/core.h>
#include <xxhash.h>

#include <bora/replays.hpp>
#include <bora/socket_spout.hpp>

#include "connectors/dead_letters.hpp"
#include "connectors/pending_lines.hpp"
#include "connectors/sockets/line_feed.hpp"
#include "topology-api/text.hpp"

namespace bora {
namespace {

constexpr int kMostClients = 10'000;
constexpr std::size_t kMaxHeaderBytes = 5;  // what MessagePack adds to a string

}  // namespace

class SocketSpout::Task {
 public:
  Task(const SocketSpout& spout, TaskContext& context)
      : context_(context),
        feed_(optionsOf(spout, context.config()), context),
        replays_(context.config()),
        unitSeed_(XXH3_64bits(context.componentId().data(), context.componentId().size())) {}

  void nextTuple(SpoutCollector& out) {
    if (!out_) out_ = out;
    const std::optional<Replays::Due> due = replays_.waiting() ? replays_.takeDue() : std::nullopt;
    if (due) {
      replay(*due, out);
    } else if (lookAhead(true) && pending_.hasRoomFor(*next_)) {
      emitNext(out);
      // The engine may now hold this task back, so an end that has come has to be seen in this call.
      lookAhead(true);
    }
    if (feed_.ended()) out.finish();
    if (replays_.waiting()) out.wakeAfter(replays_.untilNext());
  }

  void ack(MessageId id) {
    replays_.settled(id);
    pending_.remove(id);
  }

  void fail(MessageId id) { replays_.failed(id); }

  /// A drain brings no more calls of `nextTuple`, and nobody can read these lines again.
  void emitWhatWasTaken() {
    while (out_ && lookAhead(false)) emitNext(*out_);
  }

 private:
  static internal::LineFeed::Options optionsOf(const SocketSpout& spout, const Config& config) {
    const auto tupleBytes = config.get<std::size_t>("topology.max.tuple.bytes");
    const std::size_t room = tupleBytes - std::min(tupleBytes, kMaxHeaderBytes);
    return {.address = {spout.host_, spout.port_},
            .maxClients = static_cast<std::size_t>(spout.maxClients_),
            .maxLineBytes = std::min(spout.maxLineBytes_, room),
            .limitName = room < spout.maxLineBytes_ ? "topology.max.tuple.bytes" : "maxLineBytes",
            .endsAtEof = spout.finishesAtEof_};
  }

  bool lookAhead(bool mayRead) {
    if (next_) return true;
    const std::optional<std::string_view> text = feed_.next(mayRead);
    if (!text) return false;
    next_ = internal::Line{};
    next_->text = *text;
    next_->position.number = ++lines_;
    return true;
  }

  /// Ids are reused, so they cannot tell a sampler which line is which.
  [[nodiscard]] std::uint64_t unitOf(const internal::LinePosition& position) const {
    const std::array words{unitSeed_, position.number};
    return XXH3_64bits(words.data(), sizeof words);
  }

  void emitNext(SpoutCollector& out) {
    const internal::Line line = *std::exchange(next_, std::nullopt);
    out.unit(unitOf(line.position)).emitReliable(pending_.add(line), line.text);
  }

  void replay(const Replays::Due& due, SpoutCollector& out) {
    internal::PendingLines::Entry& line = pending_.at(due.id);
    const bool dead = due.exhausted && internal::giveUpOn(due, line.deadLettered, context_,
                                                          fmt::format("line {} from the socket", line.position.number),
                                                          internal::quoted(line.text()));
    out.stream(dead ? kDeadLetterStream : kDefaultStream).unit(unitOf(line.position)).emitReliable(due.id, line.text());
  }

  TaskContext& context_;
  internal::LineFeed feed_;
  std::optional<internal::Line> next_;  // taken from the feed, and yet to be emitted
  std::uint64_t lines_ = 0;
  std::optional<SpoutCollector> out_;
  internal::PendingLines pending_;
  Replays replays_;
  std::uint64_t unitSeed_;
};

SocketSpout::SocketSpout(std::string host, int port) : SocketSpout(std::move(host), port, 0) {}

SocketSpout::SocketSpout(std::string host, int port, int maxClients)
    : host_(std::move(host)),
      port_(internal::tcp::checkedPort("SocketSpout", host_, port, maxClients > 0 ? 0 : 1)),
      maxClients_(maxClients) {}

SocketSpout SocketSpout::listen(int port, std::string address, int maxClients) {
  if (maxClients < 1 || maxClients > kMostClients) {
    throw TopologyError{
        fmt::format("a SocketSpout's maxClients must be from 1 to {}, not {}", kMostClients, maxClients)};
  }
  return {std::move(address), port, maxClients};
}

SocketSpout& SocketSpout::finishAtEof() {
  finishesAtEof_ = true;
  return *this;
}

SocketSpout& SocketSpout::maxLineBytes(std::size_t bytes) {
  if (bytes == 0) throw TopologyError{"a SocketSpout's maxLineBytes must be at least 1"};
  maxLineBytes_ = bytes;
  return *this;
}

void SocketSpout::declareOutputFields(OutputDeclarer& out) {
  out.declare({"line"});
  out.declareStream(kDeadLetterStream, {"line"});
}

void SocketSpout::open(TaskContext& context) {
  if (context.taskIndex() == 0) task_ = std::make_shared<Task>(*this, context);
}

void SocketSpout::nextTuple(SpoutCollector& out) {
  task_ ? task_->nextTuple(out) : out.finish();
}

void SocketSpout::ack(MessageId id) {
  task_->ack(id);
}

void SocketSpout::fail(MessageId id) {
  task_->fail(id);
}

void SocketSpout::deactivate() {
  if (task_) task_->emitWhatWasTaken();
}

void SocketSpout::close() {
  task_.reset();
}

}  // namespace bora
