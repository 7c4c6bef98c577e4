// Checkpoints that outlive the types in them, and partial results that cannot be sent.
#include "tests/streams/support.hpp"

namespace bora::test {
namespace {

/// Its encoding fails once, when `untilFailure` has run down.
struct Brittle {
  static inline std::atomic<int> untilFailure = 0;

  std::int64_t count = 0;
};

}  // namespace
}  // namespace bora::test

template <>
struct bora::Codec<bora::test::Brittle> {
  static void encode(Encoder& out, const test::Brittle& brittle) {
    if (--test::Brittle::untilFailure == 0) throw FailedException{};
    out.writeInt(brittle.count);
  }
  static test::Brittle decode(Decoder& in) { return {in.readInt()}; }
};

namespace bora::test {
namespace {

struct Trip {
  int from = 1;
  int to = 2;
};
struct Journey {
  int from = 1;
  int to = 2;
};
struct Reversed {
  int to = 2;
  int from = 1;
};

class ChangedTypes : public StreamTest {
 protected:
  /// `add` gets a stream of each struct in turn, in runs that share their checkpoints.
  template <class Add>
  void expectOnlyARenamingToPass(const Add& add) {
    setGuarantee("exactly-once");
    const auto runWith = [&](auto element) {
      TopologyBuilder builder;
      add(StreamBuilder{builder}.fromRange("trips", std::array{element}).ingestionTime());
      LocalCluster{builder, config_}.wait();
    };
    runWith(Trip{});
    runWith(Journey{});
    EXPECT_TRUE(refuses([&] { runWith(Reversed{}); }, "{to: integer, from: integer}"));
  }
};

TEST_F(ChangedTypes, OfAnAggregatesKeyAreRefused) {
  expectOnlyARenamingToPass([](const auto& trips) { trips.keyBy().countByKey(); });
}

TEST_F(ChangedTypes, OfAProcessesKeyAreRefused) {
  expectOnlyARenamingToPass([](const auto& trips) {
    trips.keyBy().template process<int, int>([](const auto& /*trip*/, auto& key) { ++key.state(); });
  });
}

TEST_F(ChangedTypes, OfAJoinsElementsAreRefused) {
  expectOnlyARenamingToPass([](const auto& trips) {
    const auto byOrigin = trips.keyBy([](const auto& trip) { return trip.from; });
    byOrigin.join(byOrigin, 0s, 1s);
  });
}

class UnsentPartials : public StreamTest, public testing::WithParamInterface<std::tuple<int, bool>> {};

TEST_P(UnsentPartials, LoseNoElement) {
  const auto [keysOfEach, isInBolt] = GetParam();
  constexpr int kInputs = 8;
  setGuarantee("at-least-once");
  config_.set("topology.replay.backoff.millis", 1);
  Brittle::untilFailure = 2;
  const Stream<int> inputs = streams_.source<int>("inputs", ListSpout{{"n"}, std::vector<Values>(kInputs, {0})});
  const auto counts =
      collect((isInBolt ? inputs.shuffle() : inputs)
                  .flatMap<int>([keys = keysOfEach, isFirst = true](int /*n*/, Emit<int> emit) mutable {
                    for (int key = 0; key < (isFirst ? keys : 3); ++key) emit(key);
                    isFirst = false;
                  })
                  .keyBy()
                  .aggregate<Brittle>([](Brittle& sum, int /*key*/) { ++sum.count; },
                                      [](Brittle& sum, Brittle more) { sum.count += more.count; }, &Brittle::count)
                  .filter([](const auto& counted) { return counted.first < 3; }));
  run();

  ASSERT_EQ(counts.all().size(), 3U);
  for (const auto& [key, count] : counts.all()) EXPECT_GE(count, kInputs) << "of the key " << key;
}

INSTANTIATE_TEST_SUITE_P(Streams, UnsentPartials,
                         testing::Combine(testing::Values(3, detail::PartialIndex::kMaxEntries), testing::Bool()));

}  // namespace
}  // namespace bora::test
