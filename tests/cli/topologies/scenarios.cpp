// Small topologies, right and wrong. The first argument picks one.
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include <bora/bora.hpp>

namespace {

using bora::BasicCollector;
using bora::Tuple;

/// Emits 0, 1, 2...
class Numbers : public bora::Spout {
 public:
  explicit Numbers(std::uint64_t limit) : limit_(limit) {}
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"number"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    if (next_ == limit_) return out.finish();
    out.emitReliable(next_, static_cast<std::int64_t>(next_));
    ++next_;
  }

 private:
  std::uint64_t limit_;
  std::uint64_t next_ = 0;
};

class Action : public bora::BasicBolt {
 public:
  using Body = std::function<void(const Tuple&, BasicCollector&)>;
  explicit Action(Body body) : body_(std::move(body)) {}
  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declare({"value"});
    out.declareDirectStream("chosen", {"value"});
  }
  void execute(const Tuple& in, BasicCollector& out) override { body_(in, out); }

 private:
  Body body_;
};

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

class Tally : public bora::BasicBolt {
 public:
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {
    if (count_++ == 0) say("started");
  }
  void finish(BasicCollector& /*out*/) override { say("saw " + std::to_string(count_)); }

 private:
  std::int64_t count_ = 0;
};

class ShowGreeting : public bora::BasicBolt {
 public:
  void prepare(bora::TaskContext& context) override { say("task: " + context.config().get("greeting", "")); }
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
};

std::atomic<bool> isStuck;

void stick(const Tuple& /*in*/, BasicCollector& /*out*/) {
  say("stuck");
  isStuck = true;
  isStuck.notify_all();
  while (true) pause();
}

void writeToClosedSocket(const Tuple& /*in*/, BasicCollector& /*out*/) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  close(ends[1]);
  if (write(ends[0], "x", 1) < 0 && errno == EPIPE) say("EPIPE");
  close(ends[0]);
}

/// What a bolt does with each line of standard input.
const std::map<std::string, Action::Body> kActions{
    {"echo", [](const Tuple& in, BasicCollector&) { say(in.get<std::string>(0)); }},
    {"crash", [](const Tuple&, BasicCollector&) { std::raise(SIGSEGV); }},
    {"stick", stick},
    {"throw", [](const Tuple&, BasicCollector&) { throw std::runtime_error{"no good"}; }},
    {"closed-socket", writeToClosedSocket},
    {"read-unknown-field", [](const Tuple& in, BasicCollector& out) { out.emit(in.get<std::string>("lime")); }},
    {"read-wrong-type", [](const Tuple& in, BasicCollector& out) { out.emit(in.get<double>("line")); }},
    {"emit-too-many", [](const Tuple&, BasicCollector& out) { out.emit(1, 2); }},
    {"emit-unknown-stream", [](const Tuple&, BasicCollector& out) { out.stream("chose").emit(1); }},
    {"emit-to-stranger",
     [](const Tuple& in, BasicCollector& out) { out.stream("chosen").direct(in.sourceTask()).emit(1); }},
    {"emit-huge", [](const Tuple&, BasicCollector& out) { out.emit(std::string(std::size_t{17} << 20U, 'x')); }},
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  const std::string& name = args.at(0);
  if (kActions.contains(name)) {
    config.set("topology.max.replays", 1).set("topology.replay.backoff.millis", 1);
    builder.setSpout("lines", bora::LineSpout{"-"});
    builder.setBolt("action", Action{kActions.at(name)}).shuffleGrouping("lines");
    builder.setBolt("tally", Action{[](const Tuple&, BasicCollector&) {}})
        .shuffleGrouping("action")
        .directGrouping("action", "chosen");
    return;
  }
  if (name == "throw-at-file") {
    builder.setSpout("lines", bora::LineSpout{args.at(1)});
    builder.setBolt("action", Action{kActions.at("throw")}).shuffleGrouping("lines");
    return;
  }

  builder.setSpout("numbers", Numbers{name.starts_with("endless") ? UINT64_MAX : 10});
  if (name == "endless") builder.setBolt("tally", Tally{}).shuffleGrouping("numbers");
  if (name == "endless-print") builder.setBolt("print", bora::PrintBolt{}).shuffleGrouping("numbers");
  if (name == "unknown-component") builder.setBolt("tally", Tally{}).shuffleGrouping("nunbers");
  if (name == "unknown-stream") builder.setBolt("tally", Tally{}).shuffleGrouping("numbers", "defualt");
  if (name == "unknown-field") builder.setBolt("tally", Tally{}).fieldsGrouping("numbers", {"numbr"});
  if (name == "duplicate-id") builder.setBolt("numbers", Tally{});
  if (name == "throw-text") throw std::runtime_error{"first line\nsecond line"};
  if (name == "throw-int") throw 7;
  if (name == "greeting") {
    say("entry point: " + config.get("greeting", "none"));
    config.set("greeting", "topology's");
    builder.setBolt("show", ShowGreeting{}).shuffleGrouping("numbers").addConfiguration("greeting", "bolt's");
  }
  if (name == "args") {
    for (const std::string& arg : args) say(arg);
  }
  if (name == "fail-odd") {
    const auto failOdd = [](const Tuple& in, BasicCollector&) {
      if (in.get<int>(0) % 2 == 1) throw bora::FailedException{};
    };
    builder.setBolt("picky", Action{failOdd}).shuffleGrouping("numbers");
  }
  if (name == "fail-while-stuck") {
    const auto failLater = [](const Tuple&, BasicCollector& out) {
      isStuck.wait(false);
      out.emit(1, 2);
    };
    builder.setBolt("stuck", Action{stick}).shuffleGrouping("numbers");
    builder.setBolt("wrong", Action{failLater}).shuffleGrouping("numbers");
  }
}
