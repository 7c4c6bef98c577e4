// Prefetching is a hint: whatever is announced, and whatever happens before it is asked for, values stay right.
#include <random>

#include "tests/state/job.hpp"
#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

constexpr int kKeys = 12'000;

bool prefetch(internal::ManagedState& state, const std::vector<int>& numbers) {
  const std::vector<Key> keys(numbers.begin(), numbers.end());
  std::vector<std::string_view> views(keys.size());
  std::ranges::transform(keys, views.begin(), &Key::encoded);
  return state.prefetch(views);
}

using Prefetch = OnEachStore;
BORA_ON_EACH_STORE(Prefetch);

TEST_P(Prefetch, HelpsOnlyWithKeysOfALargeState) {
  job_.start(shape());
  const auto values = job_.task().value<int>("values");
  job_.seal();
  values[1] = values[2] = 1;
  EXPECT_FALSE(prefetch(job_.task(), {1, 2}));
  for (int key = 0; key < kKeys; ++key) values[key] = key;
  EXPECT_TRUE(prefetch(job_.task(), {1, 2}));

  // The index may take any one absent key for a present one.
  int helped = 0;
  for (int key = 1; key <= 1'000; ++key) helped += prefetch(job_.task(), {-key}) ? 1 : 0;
  EXPECT_LT(helped, 250);

  // Keys that are about to be added need their slots.
  helped = 0;
  for (int key = 1; key <= 1'000; ++key) {
    helped += prefetch(job_.task(), {-key}) ? 1 : 0;
    values[-key] = key;
  }
  EXPECT_GT(helped, 750);
}

TEST_P(Prefetch, AnnouncedKeysMayBeSkippedRepeatedOrErased) {
  job_.start(shape());
  const auto values = job_.task().value<int>("values");
  job_.seal();
  std::vector<int> model(kKeys, 1);
  for (int key = 0; key < kKeys; ++key) values[key] = 1;

  std::mt19937 random{7};
  std::vector<int> run(internal::ManagedState::kMaxPrefetched);
  for (int round = 0; round < 500; ++round) {
    const auto first = random() % (kKeys - 16);
    for (int& key : run) key = static_cast<int>(first + random() % 16);
    prefetch(job_.task(), run);
    for (const int key : run) {
      int& expected = model[static_cast<std::size_t>(key)];
      for (auto times = random() % 16 == 0 ? 0 : 1 + random() % 2; times > 0; --times)
        ASSERT_EQ(++values[key], ++expected);
      if (random() % 8 != 0) continue;
      values.erase(key);
      expected = 0;
      ASSERT_EQ(values.find(key), nullptr);
    }
  }
}

TEST(PrefetchInATopology, CountsStayRightForAKeyAmidOtherFieldsAndTasksThatShareAnExecutor) {
  constexpr int kPasses = 3;
  const auto next = [n = 0](SpoutCollector& out) mutable {
    if (n == kPasses * kKeys) return out.finish();
    out.emit(n / kKeys, n % kKeys, "key", n);
    ++n;
  };
  std::atomic<int> right = 0;
  struct Count : BasicBolt {
    explicit Count(std::atomic<int>& total) : matches(&total) {}
    void declareOutputFields(OutputDeclarer& /*out*/) override {}
    void prepare(TaskContext& context) override { counts = context.state().value<int>("counts"); }
    void execute(const Tuple& in, BasicCollector& /*out*/) override {
      if (counts[{in.get<int>("a"), in.get<std::string_view>("b")}]++ == in.get<int>("pass")) ++*matches;
    }
    std::atomic<int>* matches;
    ValueState<int> counts;
  };
  TopologyBuilder builder;
  builder.setSpout("spout", ScriptedSpout{{.fields = {"pass", "a", "b", "n"}, .next = next}});
  builder.setBolt("count", Count{right}).setNumTasks(2).fieldsGrouping("spout", {"a", "b"});
  run(builder);
  EXPECT_EQ(right, kPasses * kKeys);
}

}  // namespace
}  // namespace bora::test
