#include <cstdlib>

#include "tests/support/scripted.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/topology.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;

TEST(Config, ConvertsAndFallsBack) {
  Config config;
  config.set("my.count", 12).set("my.rate", "0.5").set("my.flag", true);
  EXPECT_EQ(config.get<int>("my.count"), 12);
  EXPECT_EQ(config.get<std::string>("my.count"), "12");
  EXPECT_EQ(config.get<double>("my.rate"), 0.5);
  EXPECT_TRUE(config.get<bool>("my.flag"));
  EXPECT_EQ(config.get("my.other", "none"), "none");
  EXPECT_EQ(config.get<int>("topology.message.timeout.secs"), 30);
  EXPECT_EQ(errorOf([&] { return config.get<int>("my.other"); }), "config key 'my.other' is not set");
  EXPECT_THAT(errorOf([&] { return config.get<int>("my.rate"); }), HasSubstr("takes a whole number"));
}

TEST(Config, RefusesWrongKeysAndValuesOfItsOwn) {
  EXPECT_EQ(errorOf([] { Config{}.set("topology.max.spout.pendng", 1); }),
            "there is no config key 'topology.max.spout.pendng'; did you mean 'topology.max.spout.pending'?");
  EXPECT_EQ(errorOf([] { Config{}.setNumWorkers(0); }),
            "config key 'topology.workers' takes a whole number from 1 to 10000, not '0'");
  EXPECT_THAT(errorOf([] { Config{}.set("topology.guarantee", "once"); }),
              HasSubstr("one of at-most-once, at-least-once"));
  EXPECT_THAT(errorOf([] { Config{}.set("topology.message.timeout.secs", "nan"); }), HasSubstr("takes a number"));
}

TEST(Config, OverridesBeatTheComponentWhichBeatsTheTopology) {
  TopologyBuilder builder;
  builder.setSpout("spout", numbers(0)).addConfiguration("b", "component").addConfiguration("c", "component");
  const internal::Topology topology{builder, Config{}.set("a", "code").set("b", "code").set("c", "code"),
                                    Config{}.set("c", "flag")};
  const Config& config = topology.component("spout").config;
  EXPECT_EQ(config.get<std::string>("a"), "code");
  EXPECT_EQ(config.get<std::string>("b"), "component");
  EXPECT_EQ(config.get<std::string>("c"), "flag");
}

TEST(Config, TheEnvironmentIsFilledInForTasksOnly) {
  setenv("BORA_TEST_WORD", "s3cret", 1);  // NOLINT(concurrency-mt-unsafe): no thread runs yet
  std::string seen;
  TopologyBuilder builder;
  builder.setSpout("spout",
                   ScriptedSpout{{.open = [&](TaskContext& task) { seen = task.config().get<std::string>("url"); },
                                  .next = countTo(0)}});
  const Config config = Config{}.set("url", "a/${env:BORA_TEST_WORD}/b");
  run(builder, config);
  EXPECT_EQ(seen, "a/s3cret/b");
  EXPECT_EQ(internal::Topology(builder, config).config().get<std::string>("url"), "a/${env:BORA_TEST_WORD}/b");
  EXPECT_EQ(failureOf(builder, Config{}.set("url", "${env:BORA_TEST_UNSET}")),
            "'url' needs the environment variable 'BORA_TEST_UNSET', which is not set");
}

TEST(Config, ValuesFromTheEnvironmentCanBeHiddenInErrors) {
  setenv("BORA_TEST_WORD", "s3\tcret", 1);  // NOLINT(concurrency-mt-unsafe): no thread runs yet
  internal::EnvironmentValues values;
  values.add(Config{}.set("url", "${env:BORA_TEST_UNSET}:${env:BORA_TEST_WORD}"));
  EXPECT_EQ(values.hiddenIn("not s3\tcret or s3\\x09cret"), "not ${env:BORA_TEST_WORD} or ${env:BORA_TEST_WORD}");
}

}  // namespace
}  // namespace bora::test
