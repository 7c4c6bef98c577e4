// unruly FOLDER: a topology that never ends, and misbehaves when a test makes a file of that name in FOLDER.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>

#include <bora/bora.hpp>

namespace {

class Silence : public bora::Spout {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"value"}); }
  void nextTuple(bora::SpoutCollector& /*out*/) override {}
};

[[gnu::noipa]] void writeToNowhere(volatile int* nowhere) {
  *nowhere = 1;
}

[[gnu::noipa]] int recurseDeeply(const volatile int* depth) {
  const volatile int next = *depth + 1;
  return next < 0 ? 0 : recurseDeeply(&next) + next;
}

[[gnu::noipa]] void throwUp() {
  throw std::runtime_error{"out of\ncheese"};
}

void breakPromise() noexcept {
  throwUp();
}

class Unruly : public bora::BasicBolt {
 public:
  explicit Unruly(std::string folder) : folder_(std::move(folder)) {}

  void prepare(bora::TaskContext& context) override {
    context_ = &context;
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    std::ofstream{folder_ + "/starts", std::ios::app} << getpid() << ' ' << now / std::chrono::milliseconds{1} << '\n';
    if (access((folder_ + "/doomed").c_str(), F_OK) == 0) _exit(7);
  }

  void execute(const bora::Tuple& /*in*/, bora::BasicCollector& /*out*/) override {}

  void tick(bora::BasicCollector& /*out*/) override {
    const volatile int depth = 0;
    if (isTold("segfault")) writeToNowhere(nullptr);
    if (isTold("overflow")) recurseDeeply(&depth);
    if (isTold("terminate")) breakPromise();
    if (isTold("deafen")) std::signal(SIGTERM, SIG_IGN);
    if (isTold("breed")) breed();
    if (isTold("nag")) {
      for (int error = 1; error <= 5'000; ++error) context_->reportError("complaint " + std::to_string(error));
    }
    if (isTold("chatter")) chattering_ = true;
    for (int line = 0; chattering_ && line < 10; ++line) {
      std::fprintf(line % 2 == 0 ? stdout : stderr, "line %d\n", nextLine_++);
    }
  }

 private:
  [[nodiscard]] bool isTold(const std::string& order) const { return unlink((folder_ + '/' + order).c_str()) == 0; }

  /// Leaves three grandchildren whose parent has gone: a plain one, one with no environment, and one in a new session.
  void breed() const {
    for (const char* wrapper : {"", "env -i", "setsid"}) {
      const std::string script = std::string{wrapper} + R"( sh -c 'echo $$ >> "$0"; exec sleep 600' "$0" &)";
      const std::string list = folder_ + "/children";
      if (fork() != 0) continue;
      execl("/bin/sh", "sh", "-c", script.c_str(), list.c_str(), nullptr);
      _exit(1);
    }
  }

  std::string folder_;
  bora::TaskContext* context_ = nullptr;
  bool chattering_ = false;
  int nextLine_ = 0;
};

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("silence", Silence{});
  builder.setBolt("unruly", Unruly{args.at(0)})
      .shuffleGrouping("silence")
      .setTickInterval(std::chrono::milliseconds{10});
}
