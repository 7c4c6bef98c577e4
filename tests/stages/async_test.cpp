// `Stream::mapAsync`, against a server on loopback.
#include <numeric>
#include <random>
#include <sstream>

#include <bora/streams.hpp>

#include "tests/sockets/peer.hpp"
#include "tests/stages/support.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using NumberReply = Reply<std::int64_t>;

/// Gives each whole line's two numbers to `handle` until the connection ends, and calls `rest` between reads.
template <class Handle, class Rest>
void readPairs(Peer& peer, const Handle& handle, const Rest& rest) {
  std::string text;
  for (std::string more; !(more = peer.receive(1)).empty(); rest()) {
    text += more;
    const std::size_t whole = text.rfind('\n') + 1;
    std::istringstream lines{text.substr(0, whole)};
    for (std::int64_t first = 0, second = 0; lines >> first >> second;) handle(first, second);
    text.erase(0, whole);
  }
}

/// A server that squares numbers and answers out of order, and a client with one connection to it.
class Squares {
 public:
  /// It answers when it has `batch` requests. `ignored` gets no answer the first time.
  explicit Squares(std::size_t batch, std::int64_t ignored = -1)
      : client_(server_.port()),
        serving_([this, batch, ignored] { serve(batch, ignored); }),
        receiving_([this] { readPairs(client_, [this](auto id, auto square) { answer(id, square); }, [] {}); }) {}
  Squares(const Squares&) = delete;
  Squares& operator=(const Squares&) = delete;
  ~Squares() { client_.stopSending(); }

  [[nodiscard]] auto caller() {
    return [this](std::int64_t number, const NumberReply& reply) {
      const std::lock_guard lock{sending_};
      client_.send(std::to_string(keep(reply)) + " " + std::to_string(number) + "\n");
    };
  }
  [[nodiscard]] std::size_t mostInFlight() const { return most_; }

 private:
  void serve(std::size_t batch, std::int64_t ignored) {
    Peer peer = server_.accept();
    std::mt19937 random{1};
    std::vector<std::string> answers;
    const auto take = [&](std::int64_t id, std::int64_t number) {
      if (number == ignored) return void(ignored = -1);
      answers.push_back(std::to_string(id) + " " + std::to_string(number * number) + "\n");
    };
    readPairs(peer, take, [&] {
      if (answers.size() < batch) return;
      std::ranges::shuffle(answers, random);
      peer.send(std::accumulate(answers.begin(), answers.end(), std::string{}));
      answers.clear();
    });
  }
  std::int64_t keep(const NumberReply& reply) {
    const std::lock_guard lock{mutex_};
    replies_.emplace(++lastId_, reply);
    most_ = std::max<std::size_t>(most_, replies_.size());
    return lastId_;
  }
  void answer(std::int64_t id, std::int64_t square) {
    const std::lock_guard lock{mutex_};
    replies_.extract(id).mapped().send(square);
  }

  Server server_;
  Peer client_;
  std::mutex sending_;
  std::mutex mutex_;
  std::map<std::int64_t, NumberReply> replies_;
  std::int64_t lastId_ = 0;
  std::atomic<std::size_t> most_ = 0;
  std::jthread serving_;
  std::jthread receiving_;
};

Numbers numbersIn(const CaptureBolt& output) {
  Numbers all;
  for (const Tuple& tuple : output.tuples()) all.push_back(numberIn(tuple));
  return all;
}

Numbers squaresUpTo(std::int64_t count) {
  Numbers all = upTo(count);
  for (std::int64_t& number : all) number *= number;
  return all;
}

class AsyncTest : public testing::Test {
 protected:
  Stream<std::int64_t> numbers(std::int64_t count) { return streams_.source<std::int64_t>("in", listOf(count)); }
  /// So that all tests share the templates' instances.
  using Call = std::function<void(std::int64_t, const NumberReply&)>;
  static Stream<std::int64_t> calling(const Stream<std::int64_t>& input, Call call, const AsyncOptions& options = {}) {
    return input.mapAsync<std::int64_t>("call", std::move(call), options);
  }

  TopologyBuilder builder_;
  StreamBuilder streams_{builder_};
  CaptureBolt output_;
};

TEST_F(AsyncTest, CallsOverlapUpToTheLimitAndResultsKeepTheirOrder) {
  Squares squares{8};
  calling(numbers(400), squares.caller(), {.maxInFlight = 8}).to("out", output_);
  const TopologyStats stats = run(builder_);
  EXPECT_EQ(numbersIn(output_), squaresUpTo(400));
  EXPECT_EQ(squares.mostInFlight(), 8);
  EXPECT_EQ(stats.components.at("call").metrics.at("calls_in_flight"), 0);
}

TEST_F(AsyncTest, AKeysOrderLastsThroughSeveralTasksAndTheNextSteps) {
  using Item = std::pair<std::int64_t, std::int64_t>;
  numbers(3000)
      .map([](std::int64_t number) { return Item{number % 5, number}; })
      .fields({"key", "number"})
      .mapAsync<Item>("call", [](const Item& item, const Reply<Item>& reply) { reply.send(item); },
                      {.groupBy = {"key"}})
      .parallelism(3)
      .map(&Item::second)
      .to("out", output_);
  run(builder_);
  std::map<std::int64_t, Numbers> byKey;
  for (const std::int64_t number : numbersIn(output_)) byKey[number % 5].push_back(number);
  EXPECT_EQ(output_.tuples().size(), 3000);
  for (const auto& [key, ofKey] : byKey) EXPECT_TRUE(std::ranges::is_sorted(ofKey)) << key;
}

TEST_F(AsyncTest, ACallThatTimesOutIsReplayed) {
  Squares squares{1, 5};
  calling(numbers(10), squares.caller(), {.timeout = 500ms}).to("out", output_);
  const TopologyStats stats = run(builder_);
  EXPECT_THAT(numbersIn(output_), testing::UnorderedElementsAreArray(squaresUpTo(10)));
  EXPECT_GE(stats.components.at("call").metrics.at("calls_timed_out"), 1);
}

TEST_F(AsyncTest, AFallbackStandsInForEachKindOfFailure) {
  std::optional<Reply<std::string>> kept;
  const auto call = [&](std::int64_t number, const Reply<std::string>& reply) {
    if (number == 0) reply.send("first");
    if (number <= 1) reply.fail("503");
    if (number == 3) kept = reply;
  };
  const auto fallback = [](std::int64_t number, std::string_view cause) {
    return std::to_string(number) + ": " + std::string{cause};
  };
  numbers(4).mapAsync<std::string>("call", call, {.timeout = 500ms}, fallback).to("out", output_);
  EXPECT_EQ(run(builder_).spouts.failed, 0);
  kept->send("after the task has ended");
  EXPECT_THAT(output_.rows(),
              ElementsAre(Values{"first"}, Values{"1: 503"}, Values{"2: its Reply was dropped without an answer"},
                          Values{"3: no reply came in 500 ms"}));
}

TEST_F(AsyncTest, ACallThatAlwaysFailsEndsTheRunWithItsCause) {
  calling(numbers(1), [](std::int64_t, const NumberReply& reply) { reply.fail("connection refused"); });
  EXPECT_THAT(failureOf(builder_, Config{}.set("topology.max.replays", 1)), HasSubstr("connection refused"));
}

TEST_F(AsyncTest, AnAnswerCountsForNothingIfTheFunctionThenThrows) {
  const auto call = [threw = false](std::int64_t number, const NumberReply& reply) mutable {
    reply.send(number);
    if (!std::exchange(threw, true)) throw FailedException{};
  };
  calling(numbers(1), call).to("out", output_);
  EXPECT_EQ(run(builder_).spouts.failed, 1);
  EXPECT_THAT(numbersIn(output_), ElementsAre(0));
}

TEST_F(AsyncTest, WaitingForATurnTimesNothingOut) {
  std::vector<std::jthread> threads;
  const auto call = [&](std::int64_t number, const NumberReply& reply) {
    threads.emplace_back([=] {
      std::this_thread::sleep_for(100ms);
      reply.send(number);
    });
  };
  calling(numbers(25), call, {.maxInFlight = 1, .timeout = 1500ms}).to("out", output_);
  EXPECT_EQ(run(builder_, Config{}.set("topology.message.timeout.secs", 2)).spouts.failed, 0);
  EXPECT_EQ(numbersIn(output_), upTo(25));
}

TEST_F(AsyncTest, BadOptionsAreRefused) {
  const Call call = [](std::int64_t, const NumberReply&) {};
  const Stream<std::int64_t> input = numbers(1);
  EXPECT_THAT(errorOf([&] { calling(input, call, {.maxInFlight = 0}); }), HasSubstr("maxInFlight must be from 1"));
  EXPECT_THAT(errorOf([&] { calling(input, call, {.timeout = 0ms}); }), HasSubstr("must be above zero"));
  EXPECT_THAT(errorOf([&] { calling(input, call, {.groupBy = {"valeu"}}); }), HasSubstr("did you mean 'value'"));
  calling(input, call, {.timeout = 1min});
  EXPECT_THAT(failureOf(builder_), HasSubstr("shorter than topology.message.timeout.secs"));
}

TEST_F(AsyncTest, ResultsKeepTheWeightOfASample) {
  Squares squares{1};
  calling(numbers(100).sample(0.25), squares.caller()).to("out", output_);
  run(builder_, Config{}.set("topology.seed", 1));
  ASSERT_FALSE(output_.tuples().empty());
  for (const Tuple& tuple : output_.tuples()) EXPECT_EQ(tuple.weight(), 4);
}

class AsyncGuaranteeTest : public AsyncTest, public testing::WithParamInterface<std::string> {
 protected:
  /// Runs `input`, which has 2,000 numbers, and expects the sums of their squares by 100 ms.
  TopologyStats sumWindows(const Stream<std::int64_t>& input, Squares& squares, std::chrono::seconds timeout) {
    const auto timed = input.eventTime([](std::int64_t number) { return millis(number); }, 0ms);
    calling(timed, squares.caller(), {.maxInFlight = 16, .timeout = timeout})
        .window(Tumbling{100ms})
        .reduce(std::plus<std::int64_t>{})
        .forEach([this](const auto& pane) { sums_[pane.window.start] = pane.value; });
    const TempDir folder;
    Config config;
    config.set("topology.guarantee", GetParam()).set("state.dir", folder.path().string());
    TopologyStats stats = run(builder_, config.set("topology.state.checkpoint.interval.ms", 5));
    std::map<Time, std::int64_t> expected;
    for (const std::int64_t number : upTo(2000)) expected[millis(number / 100 * 100)] += number * number;
    EXPECT_EQ(sums_, expected);
    return stats;
  }

 private:
  std::map<Time, std::int64_t> sums_;
};

// The watermark is a bolt's here, which no tree holds back.
TEST_P(AsyncGuaranteeTest, WatermarksWaitForCallsInFlight) {
  Squares squares{1};
  sumWindows(numbers(2000).shuffle(), squares, 20s);
}

class AsyncRecoveryTest : public AsyncGuaranteeTest {};

TEST_P(AsyncRecoveryTest, ALostCallIsMadeAgainAndCountedOnce) {
  Squares squares{1, 1234};
  const TopologyStats stats = sumWindows(numbers(2000), squares, 1s);
  EXPECT_GE(GetParam() == "exactly-once" ? stats.rollbacks : stats.spouts.failed, 1);
}

INSTANTIATE_TEST_SUITE_P(Each, AsyncGuaranteeTest, testing::Values("at-most-once", "at-least-once", "exactly-once"));
INSTANTIATE_TEST_SUITE_P(Each, AsyncRecoveryTest, testing::Values("at-least-once", "exactly-once"));

}  // namespace
}  // namespace bora::test
