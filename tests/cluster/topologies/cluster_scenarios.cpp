// Topologies for a cluster. The first argument picks one.
#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <deque>
#include <set>
#include <thread>

#include <bora/bora.hpp>
#include <bora/msgpack.hpp>

namespace {

using bora::BasicCollector;
using bora::TaskContext;
using bora::Tuple;
using std::to_string;
using Args = std::vector<std::string>;

void say(const std::string& line) {
  std::puts(line.c_str());
  std::fflush(stdout);
}

bool exists(const std::string& path) {
  return access(path.c_str(), F_OK) == 0;
}

/// Emits the numbers below a limit, each with a key, and replays those that fail.
class Numbers : public bora::Spout {
 public:
  explicit Numbers(std::uint64_t limit) : limit_(limit) {}
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"number", "key"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    if (acked_ == limit_) return out.finish();
    if (due_.empty() && next_ < limit_) due_.push_back(next_++);
    if (due_.empty()) return;
    const auto number = static_cast<std::int64_t>(due_.front());
    out.emitReliable(due_.front(), number, "key" + to_string(number % 50));
    due_.pop_front();
  }
  void ack(bora::MessageId /*id*/) override { ++acked_; }
  void fail(bora::MessageId id) override {
    ++failed_;
    due_.push_back(id);
  }
  void close() override { say("acked " + to_string(acked_) + ", failed " + to_string(failed_)); }

 private:
  std::uint64_t limit_;
  std::uint64_t next_ = 0;
  std::uint64_t acked_ = 0;
  std::uint64_t failed_ = 0;
  std::deque<std::uint64_t> due_;
};

/// Each task has its own copy of the body.
class Action : public bora::BasicBolt {
 public:
  using Body = std::function<void(const Tuple&, BasicCollector&, TaskContext&)>;
  explicit Action(Body body) : body_(std::move(body)) {}
  void declareOutputFields(bora::OutputDeclarer& out) override {
    out.declare({"value"});
    out.declareStream("again", {"value"});
    out.declareDirectStream("chosen", {"value"});
  }
  void prepare(TaskContext& context) override { context_ = &context; }
  void execute(const Tuple& in, BasicCollector& out) override { body_(in, out, *context_); }

 private:
  Body body_;
  TaskContext* context_ = nullptr;
};

/// Appends a line for each tuple to a file that many processes share.
class Append : public bora::BasicBolt {
 public:
  using Format = std::function<std::string(const Tuple&, TaskContext&)>;
  Append(std::string path, Format format) : path_(std::move(path)), format_(std::move(format)) {}
  void prepare(TaskContext& context) override {
    context_ = &context;
    file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
  }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const std::string line = format_(in, *context_) + '\n';
    if (write(file_, line.data(), line.size()) != std::ssize(line)) throw bora::Error{"cannot write " + path_};
  }
  void cleanup() override { close(file_); }

 private:
  std::string path_;
  Format format_;
  TaskContext* context_ = nullptr;
  int file_ = -1;
};

/// copy FOLDER [TAG]: the lines of FOLDER/in go to FOLDER/out, each with the tag: slowly, until FOLDER/hurry exists.
void copy(bora::TopologyBuilder& builder, bora::Config& config, const Args& args) {
  const std::string& folder = args.at(1);
  const auto pace = [hurry = folder + "/hurry", slow = true](const Tuple& in, BasicCollector& out,
                                                             TaskContext&) mutable {
    slow = slow && !exists(hurry);
    if (slow) std::this_thread::sleep_for(std::chrono::milliseconds{2});
    out.emit(in.get<std::string_view>(0));
  };
  const auto tagged = [tag = args.size() > 2 ? args[2] : ""](const Tuple& in, TaskContext&) {
    return in.get<std::string>(0) + tag;
  };
  builder.setSpout("lines", bora::LineSpout{folder + "/in"}.splitBytes(65'536), 2);
  builder.setBolt("pace", Action{pace}, 2).shuffleGrouping("lines");
  builder.setBolt("write", Append{folder + "/out", tagged}).setNumTasks(2).fieldsGrouping("pace", {"value"});
  config.setNumWorkers(2).setMaxSpoutPending(50);
}

/// groupings FILE: a bolt of three tasks for each grouping writes "GROUPING NUMBER TASK_INDEX PID".
void groupings(bora::TopologyBuilder& builder, const Args& args) {
  const Append record{args.at(1), [](const Tuple& in, TaskContext& context) {
                        return context.componentId() + ' ' + to_string(in.get<int>(0)) + ' ' +
                               to_string(context.taskIndex()) + ' ' + to_string(getpid());
                      }};
  const auto choose = [](const Tuple& in, BasicCollector& out, TaskContext& context) {
    out.stream("chosen").direct(context.tasksOf("direct").at(in.get<std::size_t>(0) % 3)).emit(in.get<int>(0));
  };
  builder.setSpout("numbers", Numbers{3'000});
  builder.setBolt("choose", Action{choose}).shuffleGrouping("numbers");
  builder.setBolt("direct", record, 3).directGrouping("choose", "chosen");
  builder.setBolt("shuffle", record, 3).shuffleGrouping("numbers");
  builder.setBolt("local", record, 3).localOrShuffleGrouping("numbers");
  builder.setBolt("none", record, 3).noneGrouping("numbers");
  builder.setBolt("all", record, 3).allGrouping("numbers");
  builder.setBolt("global", record, 3).globalGrouping("numbers");
  builder.setBolt("fields", record, 3).fieldsGrouping("numbers", {"key"});
  builder.setBolt("partial", record, 3).partialKeyGrouping("numbers", {"key"});
  builder.setBolt("custom", record, 3).customGrouping("numbers", [](const Tuple& in, const auto& targets) {
    return targets.at(in.get<std::size_t>(0) / 10 % 3);
  });
}

struct Traveller {
  int number = 0;
  double half = 0;
  std::vector<std::string> stops;
  MSGPACK_DEFINE(number, half, stops)
};

/// cycle FILE: each number goes `number % 4 + 1` times round a cycle, in a type of the user's. The last bolt fails each
/// tenth number once, and writes "NUMBER HALF STOPS" otherwise.
void cycle(bora::TopologyBuilder& builder, const Args& args) {
  const auto ping = [](const Tuple& in, BasicCollector& out, TaskContext&) {
    Traveller traveller =
        in.sourceComponent() == "numbers" ? Traveller{in.get<int>(0), in.get<int>(0) / 2.0, {}} : in.get<Traveller>(0);
    traveller.stops.emplace_back("ping");
    out.emit(traveller);
  };
  const auto pong = [](const Tuple& in, BasicCollector& out, TaskContext&) {
    const auto traveller = in.get<Traveller>(0);
    out.stream(std::ssize(traveller.stops) <= traveller.number % 4 ? "again" : bora::kDefaultStream).emit(traveller);
  };
  const auto picky = [seen = std::set<int>{}](const Tuple& in, TaskContext&) mutable {
    const auto [number, half, stops] = in.get<Traveller>(0);
    if (number % 10 == 0 && seen.insert(number).second) throw bora::FailedException{};
    return to_string(number) + ' ' + to_string(half) + ' ' + to_string(stops.size());
  };
  builder.setSpout("numbers", Numbers{1'000});
  builder.setBolt("ping", Action{ping}, 3).shuffleGrouping("numbers").shuffleGrouping("pong", "again");
  builder.setBolt("pong", Action{pong}, 3).shuffleGrouping("ping");
  builder.setBolt("picky", Append{args.at(1), picky}).globalGrouping("pong");
}

/// Obeys files that a test makes in its folder.
class Puppet : public bora::BasicBolt {
 public:
  explicit Puppet(std::string folder) : folder_(std::move(folder)) {}
  void prepare(TaskContext& context) override {
    context_ = &context;
    say(context.config().get("topology.name", "nameless") + " says " + context.config().get("greeting", "nothing"));
  }
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}
  void tick(BasicCollector& /*out*/) override {
    if (isTold("speak")) say("spoken \x1b[31m\xff");
    if (isTold("complain")) context_->reportError("a complaint \x1b[31m\xff");
    if (isTold("crash")) *nowhere_ = 1;
  }
  void finish(BasicCollector& /*out*/) override {
    if (isTold("crash at the end")) *nowhere_ = 1;
    throw bora::Error{"a bad end, with " + context_->config().get("greeting", "no greeting")};
  }

 private:
  [[nodiscard]] bool isTold(const std::string& order) const { return unlink((folder_ + '/' + order).c_str()) == 0; }

  std::string folder_;
  TaskContext* context_ = nullptr;
  volatile int* nowhere_ = nullptr;
};

/// Emits nothing, until a file exists.
class Silence : public bora::Spout {
 public:
  explicit Silence(std::string endFile) : endFile_(std::move(endFile)) {}
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"value"}); }
  void nextTuple(bora::SpoutCollector& out) override {
    if (exists(endFile_)) out.finish();
  }

 private:
  std::string endFile_;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  const std::string& name = args.at(0);
  if (name == "copy") copy(builder, config, args);
  if (name == "groupings") groupings(builder, args);
  if (name == "cycle") cycle(builder, args);
  if (name == "puppet") {
    builder.setSpout("silence", Silence{args.at(1) + "/end"});
    builder.setBolt("puppet", Puppet{args.at(1)})
        .shuffleGrouping("silence")
        .setTickInterval(std::chrono::milliseconds{10});
  }
  if (name == "abort") {
    say("last words");
    std::abort();
  }
  if (name == "exit") std::_Exit(0);
  if (name == "hang") pause();
}
