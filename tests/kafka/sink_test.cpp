// What a `KafkaSink` writes, as kcat reads it, and when it acks.
#include "tests/kafka/fixture.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class KafkaWriting : public KafkaTest {
 protected:
  [[nodiscard]] KafkaSink sink() const { return KafkaSink{kafka.address(), topic}; }

  static TopologyBuilder feed(const KafkaSink& target, const Fields& fields, const Rows& rows) {
    TopologyBuilder builder;
    builder.setSpout("in", ListSpout{fields, rows});
    builder.setBolt("out", target).globalGrouping("in");
    return builder;
  }

  static TopologyBuilder feedNumbers(KafkaSink target, int count) {
    Rows rows;
    for (int n = 0; n < count; ++n) rows.push_back({n});
    return feed(target.text("n"), {"n"}, rows);
  }

  void setBrokersUp(bool up) const {
    for (int id = 1; id <= Brokers::kMockBrokers; ++id) {
      (up ? rd_kafka_mock_broker_set_up : rd_kafka_mock_broker_set_down)(kafka.mock(), id);
    }
  }
};

TEST_F(KafkaWriting, WritesKeysHeadersAndTombstones) {
  const std::map<std::string, int> extra{{"try", 2}};
  run(feed(
      sink().key("id").text("body").headers("extra").header("trace", "trace"), {"id", "body", "extra", "trace"},
      {{"a", "hello", extra, "t1"}, {7, nullptr, nullptr, nullptr}, {nullptr, Bytes{std::byte{'b'}}, nullptr, 1.5}}));
  EXPECT_THAT(kafka.read(topic, "%k|%s|%S|%h"),
              ElementsAre("7|NULL|-1|trace=NULL", "NULL|b|1|trace=1.5", "a|hello|5|try=2,trace=t1"));
}

TEST_F(KafkaWriting, PlacesKeysAsJavaDoes) {
  const std::string reference = kafka.createTopic("reference");
  Lines keyed;
  for (const std::string& key : numbered(0, 40)) keyed.push_back(key + ":x");
  kafka.write(reference, -1, keyed, {"-K:", "-X", "partitioner=murmur2"});
  run(feedNumbers(sink().key("n"), 40));
  EXPECT_EQ(kafka.read(topic, "%k %p"), kafka.read(reference, "%k %p"));
}

TEST_F(KafkaWriting, WritesEachFormatAndTheSpoutReadsIt) {
  const Rows rows{{"a,\"b\"", 3, 0.5}};
  const auto write = [&](const std::string& stem, const auto& choose) {
    std::string name = kafka.createTopic(stem);
    run(feed(choose(KafkaSink{kafka.address(), name}), {"text", "n", "x"}, rows));
    return name;
  };
  const std::string json = write("json", [](KafkaSink target) { return target; });
  const std::string csv = write("csv", [](KafkaSink target) { return target.csv(); });
  const std::string packed = write("packed", [](KafkaSink target) { return target.messagePack({"n", "text"}); });
  const std::string part = write("part", [](KafkaSink target) { return target.json({"x", "n"}); });
  EXPECT_THAT(kafka.read(json), ElementsAre(R"({"text":"a,\"b\"","n":3,"x":0.5})"));
  EXPECT_THAT(kafka.read(csv), ElementsAre(R"("a,""b""",3,0.5)"));
  EXPECT_THAT(kafka.read(packed), ElementsAre("\x82\xa1n\x03\xa4text\xa5"
                                              "a,\"b\""));
  EXPECT_THAT(kafka.read(part), ElementsAre(R"({"x":0.5,"n":3})"));
  EXPECT_EQ(readToEnd(KafkaSpout{kafka.address(), json}.json({"text", "n", "x"})).rows(), rows);
  EXPECT_EQ(readToEnd(KafkaSpout{kafka.address(), csv}.csv({"text", "n", "x"})).rows(), rows);
  EXPECT_EQ(readToEnd(KafkaSpout{kafka.address(), packed}.messagePack({"n"})).rows(), (Rows{{3}}));
}

TEST_F(KafkaWriting, TakesTheTopicFromAFieldAndKeepsEventTime) {
  const std::string other = kafka.createTopic("other");
  kafka.send(topic, 0, R"({"to":")" + other + R"(","at":1700000000123})");
  kafka.flush();
  run(pipe(spout().json({"to"}).eventTime("at").finishAtEnd(),
           KafkaSink::topicFrom(kafka.address(), "to").text("to").keepEventTime()));
  EXPECT_THAT(kafka.read(other, "%T"), ElementsAre("1700000000123"));
}

TEST_F(KafkaWriting, AcksNothingWhileTheBrokersAreAwayAndHoldsLittle) {
  BORA_NEEDS_MOCK(kafka);
  setBrokersUp(false);
  LocalCluster cluster{feedNumbers(sink().set("reconnect.backoff.max.ms", "100"), 5'000),
                       Config{}.set("kafka.queue.buffering.max.messages", 2'000).setMessageTimeoutSecs(1)};
  // Each tuple past the first thousand takes a tenth of a second, so this outlasts the message timeout.
  ASSERT_TRUE(eventually([&] { return cluster.stats().components.at("out").executed > 1'015; }));
  const ComponentStats waiting = cluster.stats().components.at("out");
  EXPECT_LT(waiting.executed, 2'000);
  EXPECT_EQ(waiting.acked + waiting.failed, 0);
  EXPECT_GT(waiting.errors, 0);
  setBrokersUp(true);
  const TopologyStats stats = cluster.wait();
  EXPECT_EQ(stats.spouts.acked, 5'000);
  Lines written = kafka.read(topic);
  EXPECT_LE(written.size(), 5'000 + stats.spouts.timedOut);
  written.erase(std::ranges::unique(written).begin(), written.end());
  EXPECT_EQ(written, sorted(numbered(0, 5'000)));
}

TEST_F(KafkaWriting, RetriesPassingErrorsWithoutFailingTuples) {
  BORA_NEEDS_MOCK(kafka);
  injectErrors(kProduce, {RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS, RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION});
  EXPECT_EQ(run(feedNumbers(sink(), 100)).spouts.failed, 0);
  EXPECT_EQ(kafka.read(topic), sorted(numbered(0, 100)));
}

TEST_F(KafkaWriting, FailsWhatIsRefusedAndOutlivesAFatalError) {
  BORA_NEEDS_MOCK(kafka);
  for (const auto error :
       {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED, RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED}) {
    const std::string name = kafka.createTopic(rd_kafka_err2name(error), 1);
    injectErrors(kProduce, {error});
    const TopologyStats stats = run(feedNumbers(KafkaSink{kafka.address(), name}, 1));
    EXPECT_GT(stats.spouts.failed, 0);
    EXPECT_GT(stats.components.at("out").errors, 0);
    EXPECT_THAT(kafka.read(name), ElementsAre("0"));
  }
}

TEST_F(KafkaWriting, NamesATopicThatDoesNotExist) {
  BORA_NEEDS_MOCK(kafka);
  rd_kafka_mock_topic_set_error(kafka.mock(), topic.c_str(), RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  const KafkaSink target = sink().set("topic.metadata.propagation.max.ms", "0");
  testing::internal::CaptureStderr();
  const std::string failure = failureOf(feedNumbers(target, 1), Config{}.set("topology.max.replays", 0));
  // The client itself refuses the record if the broker's answer has come before it.
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::ContainsRegex("topic '" + topic + "': (Broker|Local): Unknown topic"));
  EXPECT_THAT(failure, HasSubstr("failed 1 time"));
}

TEST_F(KafkaWriting, DeliversUntrackedTuplesBeforeTheEndDespiteLingering) {
  run(feedNumbers(sink().set("linger.ms", "200000"), 100), Config{}.set("topology.guarantee", "at-most-once"));
  EXPECT_EQ(kafka.read(topic), sorted(numbered(0, 100)));
}

TEST_F(KafkaWriting, EntersExactlyOnceOnlyIfAskedAndThenLosesNothing) {
  const TempDir folder;
  const Config config = Config{}.set("topology.guarantee", "exactly-once").set("state.dir", folder.path().native());
  EXPECT_THAT(failureOf(feedNumbers(sink(), 1), config), AllOf(HasSubstr("'out'"), HasSubstr("acceptDuplicates()")));

  if (kafka.mock() != nullptr) injectErrors(kProduce, {RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED});
  EXPECT_EQ(run(feedNumbers(sink().acceptDuplicates(), 100), config).rollbacks, kafka.mock() != nullptr ? 1 : 0);
  EXPECT_THAT(kafka.read(topic), testing::IsSupersetOf(numbered(0, 100)));
}

TEST_F(KafkaWriting, NamesWhatIsWrong) {
  EXPECT_THAT(failureOf(feedNumbers(sink().key("m"), 1)), HasSubstr("'m'"));
  EXPECT_THAT(errorOf([&] { sink().set("acks", "0"); }), HasSubstr("no record would be confirmed"));
  EXPECT_THAT(failureOf(feedNumbers(sink().keepEventTime(), 1)), HasSubstr("needs tuples with an event time"));
  EXPECT_THAT(failureOf(feed(KafkaSink::topicFrom(kafka.address(), "to"), {"to"}, {{"a/b"}})),
              HasSubstr("'a/b' cannot name a Kafka topic"));
  EXPECT_THAT(failureOf(feed(sink().header("h", "x"), {"x"}, {{std::string(2'000'000, 'x')}})),
              HasSubstr("kafka.message.max.bytes"));
  const DeadPort dead;
  const KafkaSink lost = KafkaSink{dead.address(), "any"}.set("socket.connection.setup.timeout.ms", "1000");
  EXPECT_THAT(failureOf(feedNumbers(lost, 1)), AllOf(HasSubstr(dead.address()), HasSubstr("Connection refused")));
}

}  // namespace
}  // namespace bora::test
