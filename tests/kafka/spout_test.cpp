// What a `KafkaSpout` emits, and how it bears trouble.
#include "connectors/kafka/scout.hpp"
#include "tests/kafka/fixture.hpp"

namespace bora::test {
namespace {

using namespace std::string_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;
using Headers = std::map<std::string, std::string>;

constexpr Time kNoon{1'709'553'600s};

constexpr std::int64_t millisOf(Time time) {
  return time.time_since_epoch() / 1ms;
}

class KafkaReading : public KafkaTest {
 protected:
  void sendAll(const std::vector<std::optional<std::string>>& values) {
    for (const auto& value : values) kafka.send(topic, 0, value);
    kafka.flush();
  }

  /// Fills `good`, and returns the cause of each bad record by its offset.
  std::map<int, std::string> sift(KafkaSpout source) {
    const CaptureBolt bad;
    TopologyBuilder builder = pipe(source.emitErrors().finishAtEnd(), good);
    builder.setBolt("bad", bad).globalGrouping("in", "errors");
    run(builder);
    std::map<int, std::string> causes;
    for (const Tuple& tuple : bad.tuples()) causes[tuple.get<int>("offset")] = tuple.get<std::string>("cause");
    return causes;
  }

  /// A bolt that notes its watermark.
  ScriptedBasicBolt watcher() {
    return ScriptedBasicBolt{{.prepare = [this](TaskContext& context) { watched = &context; }}};
  }
  bool watermarkComesTo(Time time) const {
    return eventually([&] { return watched != nullptr && watched.load()->watermark() == time; });
  }

  /// Whether broker 1 gets no request for records in the time that the spout takes to notice two more.
  bool fetchesNothing(const LocalCluster& cluster) {
    const auto noticesRecord = [&] {
      sendAll({"more"});
      const std::int64_t end = kafka.ends(topic)[0];
      return eventually([&] {
        return metricOf(cluster, "lag") ==
               static_cast<double>(end) - static_cast<double>(cluster.stats().spouts.emitted);
      });
    };
    if (!noticesRecord()) return false;
    rd_kafka_mock_broker_push_request_error_rtts(kafka.mock(), 1, kFetch, 1, RD_KAFKA_RESP_ERR_NO_ERROR, 0);
    std::size_t unused = 0;
    return noticesRecord() &&
           rd_kafka_mock_broker_error_stack_cnt(kafka.mock(), 1, kFetch, &unused) == RD_KAFKA_RESP_ERR_NO_ERROR &&
           unused == 1;
  }

  CaptureBolt good;
  std::atomic<TaskContext*> watched{nullptr};
};

TEST_F(KafkaReading, GivesEveryPartOfARecord) {
  kafka.write(topic, 2, {"k1:hello", "k2:"}, {"-K:", "-Z", "-H", "trace=old", "-H", "a=b", "-H", "trace=new"});
  KafkaSpout source = spout();
  for (const KafkaField field : {KafkaField::Key, KafkaField::Partition, KafkaField::Offset, KafkaField::Headers}) {
    source.with(field);
  }
  const Headers headers{{"a", "b"}, {"trace", "new"}};
  const CaptureBolt read = readToEnd(source.with(KafkaField::Topic, "from").with(KafkaField::Tombstone));
  EXPECT_EQ(read.rows(),
            (Rows{{"hello", "k1", 2, 0, headers, topic, false}, {nullptr, "k2", 2, 1, headers, topic, true}}));
  EXPECT_EQ(read.tuples().at(0).fields(),
            (Fields{"value", "key", "partition", "offset", "headers", "from", "tombstone"}));
  EXPECT_EQ(readToEnd(spout().skipTombstones()).rows(), (Rows{{"hello"}}));
}

TEST_F(KafkaReading, TellsEmptyFromNullAndKeepsAnyBytes) {
  kafka.send(topic, 0, "\0\xff\n"s, millisOf(kNoon));
  kafka.send(topic, 0, "", millisOf(kNoon + 1ms));
  kafka.flush();
  const Bytes bytes{std::byte{0}, std::byte{0xff}, std::byte{'\n'}};
  EXPECT_EQ(readToEnd(spout().bytes().with(KafkaField::Key).with(KafkaField::Timestamp)).rows(),
            (Rows{{bytes, nullptr, kNoon}, {Bytes{}, nullptr, kNoon + 1ms}}));
}

TEST_F(KafkaReading, DecodesJson) {
  sendAll({R"({"id":1,"user":{"name":"Zoë"},"at":"2024-03-04T12:00:00Z"})",
           "{\n  \"at\": 1709553601,\r\n  \"id\": \"2\"\n}\n", std::nullopt, R"({"id":"x","at":1709553601})",
           R"({"id":5})", "[1]", R"({"id":1} {"id":2})", "", "{\"id\":"});
  const auto causes = sift(spout().json({{"id", ColumnType::Integer}, "user.name"}).eventTime("at"));
  ASSERT_EQ(good.rows(), (Rows{{1, "Zoë"}, {2, nullptr}, {nullptr, nullptr}}));
  EXPECT_EQ(good.tuples()[0].eventTime(), kNoon);
  EXPECT_EQ(good.tuples()[1].eventTime(), kNoon + 1s);
  ASSERT_THAT(causes, SizeIs(6));
  EXPECT_EQ(causes.at(3), "'x' in column 'id' is not a number");
  EXPECT_THAT(causes.at(4), HasSubstr("no member 'at'"));
  EXPECT_THAT(causes.at(5), HasSubstr("not a JSON object"));
}

TEST_F(KafkaReading, DecodesCsv) {
  kafka.write(topic, 0, {"007;1,5;x", "\"a;\"\"b\";2;x\r", ";;", "short;1", "c;many;x"});
  sendAll({"\"two\nlines\";3;x\n", "a;1;x\nb;2;x"});
  const auto causes = sift(spout()
                               .csv({{"price", ColumnType::Number}, {"code", ColumnType::Text}})
                               .format({.delimiter = ';', .decimalMark = ',', .header = {"code", "price", "other"}}));
  EXPECT_EQ(good.rows(), (Rows{{1.5, "007"}, {2.0, "a;\"b"}, {nullptr, nullptr}, {3.0, "two\nlines"}}));
  ASSERT_THAT(causes, SizeIs(3));
  EXPECT_THAT(causes.at(3), HasSubstr("only 2 of 3 cells"));
  EXPECT_THAT(causes.at(4), HasSubstr("'many' in column 'price'"));
  EXPECT_EQ(causes.at(6), "the value has more than one row");
}

TEST_F(KafkaReading, DecodesMessagePackToCanonicalBytes) {
  const std::string wideSeven = "\xce\0\0\0\x07"s;
  const std::string deep = std::string(100'000, '\x91') + '\x01';
  sendAll({"\x82\xa1n" + wideSeven + "\xa1x\x81\xa1y\x02", "\x92\xd9\x01z\xca\x3f\xc0\0\0"s, "\x91\x01", "\x07",
           "\xdd\xff\xff\xff\xff", "\x80\x01", "\x92\x01\xa1q", "\x92" + deep + '\x01'});
  const auto causes = sift(spout().messagePack({"n", {"x.y", ColumnType::Number}}));
  EXPECT_EQ(good.rows(), (Rows{{7, 2.0}, {"z", 1.5}}));
  EXPECT_THAT(causes,
              ElementsAre(testing::Pair(2, HasSubstr("array of 1, and there are 2")),
                          testing::Pair(3, HasSubstr("not a MessagePack map")), testing::Pair(4, HasSubstr("cut off")),
                          testing::Pair(5, HasSubstr("goes on after")), testing::Pair(6, HasSubstr("'q' in column")),
                          testing::Pair(7, HasSubstr("nested more than"))));
}

TEST_F(KafkaReading, ABadRecordStopsItWithItsPlace) {
  kafka.write(topic, 3, {R"({"n":1})", "oops"});
  EXPECT_THAT(errorOf([&] { readToEnd(spout().json({"n"})); }),
              HasSubstr("topic '" + topic + "', partition 3, offset 1: 'oops' is not a JSON object"));
  EXPECT_THAT(errorOf([&] { readToEnd(spout(), Config{}.set("topology.max.tuple.bytes", 6)); }),
              AllOf(HasSubstr("partition 3, offset 0"), HasSubstr("topology.max.tuple.bytes")));
}

TEST_F(KafkaReading, ReplaysAndThenSendsADeadLetter) {
  kafka.write(topic, 1, {"a:fine", "b:poison", "c:flaky"}, {"-K:"});
  std::map<std::string, int> tries;
  TopologyBuilder builder = pipe(spout().finishAtEnd(), basicBolt([&](const Tuple& in, BasicCollector&) {
                                   const auto value = in.get<std::string>("value");
                                   const int count = ++tries[value];
                                   if (value == "poison" || (value == "flaky" && count == 1)) throw FailedException{};
                                 }));
  const Config config = Config{}.set("topology.max.replays", 2).set("topology.replay.backoff.millis", 1);
  EXPECT_THAT(failureOf(builder, config), HasSubstr("partition 1, offset 1 failed 3 times: 'poison'"));

  tries.clear();
  builder.setBolt("dead", good).globalGrouping("in", "dead-letter");
  run(builder, config);
  EXPECT_EQ(tries, (std::map<std::string, int>{{"fine", 1}, {"flaky", 2}, {"poison", 3}}));
  EXPECT_EQ(good.rows(), (Rows{{topic, 1, 1, "b", "poison"}}));
}

TEST_F(KafkaReading, SharesPartitionsOutAndKeepsUnits) {
  const std::string other = kafka.createTopic("other");
  for (int n = 0; n < 800; ++n) kafka.send(n < 400 ? topic : other, n % 4, std::to_string(n));
  kafka.flush();
  const auto unitsWith = [&](int tasks) {
    const CaptureBolt read;
    TopologyBuilder builder;
    builder.setSpout("in", KafkaSpout{kafka.address(), {topic, other}}.finishAtEnd(), tasks);
    const auto declare = [](OutputDeclarer& out) {
      out.declare({"value", "unit", "task"});
      out.declareSampler();
    };
    const auto execute = [](const Tuple& in, BasicCollector& out) {
      out.emit(in.get<std::string>(0), in.lineage().unit, in.sourceTask());
    };
    builder.setBolt("sampler", ScriptedBasicBolt{{.declare = declare, .execute = execute}}).globalGrouping("in");
    builder.setBolt("out", read).globalGrouping("sampler");
    run(builder);
    EXPECT_EQ(textsIn(read), sorted(numbered(0, 800)));
    std::map<int, int> loads;
    std::map<std::uint64_t, std::string> units;
    for (const Tuple& tuple : read.tuples()) {
      ++loads[tuple.get<int>("task")];
      units[tuple.get<std::uint64_t>("unit")] = tuple.get<std::string>("value");
    }
    EXPECT_THAT(loads, testing::Each(testing::Pair(testing::_, 800 / std::min(tasks, 8))));
    return units;
  };
  const auto units = unitsWith(2);
  EXPECT_THAT(units, SizeIs(800));
  EXPECT_EQ(unitsWith(10), units);
}

TEST(KafkaOwners, AreEvenWithinEachTopic) {
  internal::kafka::SpoutSettings byPattern;
  internal::kafka::SpoutSettings byName;
  byName.topics = {"a", "b", "c", "d", "e", "f"};
  for (int tasks = 1; tasks <= 6; ++tasks) {
    std::vector<int> ofOneTopic(static_cast<std::size_t>(tasks));
    std::vector<int> ofSmallTopics = ofOneTopic;
    for (int i = 0; i < 13; ++i) ++ofOneTopic.at(static_cast<std::size_t>(ownerOf("a", i, byPattern, tasks)));
    for (const auto& name : byName.topics)
      ++ofSmallTopics.at(static_cast<std::size_t>(ownerOf(name, 0, byName, tasks)));
    for (const auto& loads : {ofOneTopic, ofSmallTopics})
      EXPECT_LE(std::ranges::max(loads) - std::ranges::min(loads), 1);
  }
}

TEST_F(KafkaReading, TheSlowestPartitionHoldsTheWatermarkUntilItIsIdle) {
  for (int partition = 0; partition < 4; ++partition)
    kafka.send(topic, partition, "x", millisOf(kNoon + (partition * 1h)));
  kafka.flush();
  {
    const LocalCluster cluster{pipe(spout().eventTime().delay(1s), watcher())};
    ASSERT_TRUE(watermarkComesTo(kNoon - 1s));
    kafka.send(topic, 0, "x", millisOf(kNoon + 5h));
    kafka.flush();
    ASSERT_TRUE(watermarkComesTo(kNoon + 1h - 1s));
  }
  watched = nullptr;
  const LocalCluster cluster{pipe(spout().eventTime(), watcher()), Config{}.set("topology.watermark.idle.ms", 50)};
  EXPECT_TRUE(watermarkComesTo(kNoon + 5h));
}

TEST_F(KafkaReading, ASpareTaskDoesNotHoldTheWatermark) {
  for (int partition = 0; partition < 4; ++partition) kafka.send(topic, partition, "x", millisOf(kNoon));
  kafka.flush();
  const LocalCluster cluster{pipe(spout().eventTime(), watcher(), 5)};
  EXPECT_TRUE(watermarkComesTo(kNoon));
}

TEST_F(KafkaReading, APartitionThatIsBehindIsNeverIdle) {
  // Broker 1 leads partitions 0 and 3, and gives one batch of each at a time. Partitions 1 and 2 stay empty.
  constexpr int kEach = 3'000;
  for (int n = 0; n < 2 * kEach; ++n) kafka.send(topic, n < kEach ? 0 : 3, "x", millisOf(kNoon + ((n % kEach) * 1s)));
  kafka.flush();
  std::atomic<int> seen{0};
  std::atomic<int> late{0};
  const auto prepare = [this](TaskContext& context) { watched = &context; };
  const auto execute = [&](const Tuple& in, BasicCollector&) {
    late += in.eventTime() < watched.load()->watermark() ? 1 : 0;
    if (++seen % 500 == 0) std::this_thread::sleep_for(50ms);  // back pressure, for longer than the idle timeout
  };
  const LocalCluster cluster{pipe(spout().eventTime(), ScriptedBasicBolt{{.prepare = prepare, .execute = execute}}),
                             Config{}.set("topology.watermark.idle.ms", 20).setMaxSpoutPending(10)};
  ASSERT_TRUE(eventually([&] { return seen == 2 * kEach; }));
  EXPECT_EQ(late, 0);
  EXPECT_TRUE(watermarkComesTo(kNoon + ((kEach - 1) * 1s)));
}

TEST_F(KafkaReading, APartitionWithoutALeaderHidesNoOtherLag) {
  BORA_NEEDS_MOCK(kafka);
  Gate gate;
  const LocalCluster cluster{
      pipe(spout().discoverEvery(20ms), basicBolt([&](const Tuple&, BasicCollector&) { gate.pass(); })),
      Config{}.setMaxSpoutPending(1)};
  kafka.write(topic, 0, numbered(0, 3));
  EXPECT_TRUE(eventually([&] { return metricOf(cluster, "lag") == 2; }));
  rd_kafka_mock_partition_set_leader(kafka.mock(), topic.c_str(), 1, -1);
  kafka.write(topic, 0, numbered(3, 10));
  EXPECT_TRUE(eventually([&] { return metricOf(cluster, "lag") == 9; }));
  gate.open();
}

TEST_F(KafkaReading, ADeletedTopicIsReportedAndDoesNotStopEventTime) {
  BORA_NEEDS_MOCK(kafka);
  const std::string doomed = kafka.createTopic("topic2", 1);
  kafka.send(doomed, 0, "x", millisOf(kNoon));
  kafka.flush();
  const KafkaSpout source = KafkaSpout::matching(kafka.address(), topic + ".*").eventTime().discoverEvery(20ms);
  const LocalCluster cluster{pipe(source, watcher()), Config{}.set("topology.watermark.idle.ms", 50)};
  ASSERT_TRUE(watermarkComesTo(kNoon));
  rd_kafka_mock_topic_set_error(kafka.mock(), doomed.c_str(), RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  ASSERT_TRUE(eventually([&] { return cluster.stats().spouts.errors > 0; }));
  // The first partition has to fall idle anew for the second to lead.
  kafka.send(topic, 0, "x", millisOf(kNoon + 1h));
  kafka.send(topic, 1, "x", millisOf(kNoon + 2h));
  kafka.flush();
  EXPECT_TRUE(watermarkComesTo(kNoon + 2h));
}

TEST_F(KafkaReading, ABoundedRunFailsIfItsTopicIsDeletedBeforeItIsRead) {
  BORA_NEEDS_MOCK(kafka);
  sendAll({"never read"});
  injectErrors(kFetch, std::vector(1'000, RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION));
  const LocalCluster cluster{pipe(spout().finishAtEnd().discoverEvery(20ms), good)};
  ASSERT_TRUE(eventually([&] { return metricOf(cluster, "partitions") > 0; }));
  rd_kafka_mock_topic_set_error(kafka.mock(), topic.c_str(), RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART);
  ASSERT_TRUE(eventually([&] { return cluster.failure().has_value(); }));
  EXPECT_THAT(cluster.failure().value_or(""), HasSubstr("partition 0 was deleted before it was read to its end"));
}

TEST_F(KafkaReading, StopsFetchingUnderBackPressureAndShowsLag) {
  BORA_NEEDS_MOCK(kafka);
  sendAll(std::vector<std::optional<std::string>>(5'000, std::string(100, 'x')));
  Gate gate;
  const LocalCluster cluster{pipe(spout(), basicBolt([&](const Tuple&, BasicCollector&) { gate.pass(); })),
                             Config{}.setMaxSpoutPending(10).set("kafka.queued.max.messages.kbytes", 64)};
  EXPECT_TRUE(eventually([&] { return metricOf(cluster, "lag") == 4'990; }));
  EXPECT_TRUE(fetchesNothing(cluster));
  gate.open();
  EXPECT_TRUE(eventually([&] { return cluster.stats().spouts.acked == 5'002 && metricOf(cluster, "lag") == 0; }));
}

TEST_F(KafkaReading, StopsFetchingWhileDeactivated) {
  BORA_NEEDS_MOCK(kafka);
  sendAll({"first"});
  LocalCluster cluster{pipe(spout(), good)};
  ASSERT_TRUE(good.waitFor(1, kPatience));
  cluster.deactivate();
  EXPECT_TRUE(fetchesNothing(cluster));
  cluster.activate();
  ASSERT_TRUE(good.waitFor(3, kPatience));
  EXPECT_THAT(textsIn(good), ElementsAre("first", "more", "more"));
}

TEST_F(KafkaReading, OutlastsBrokenFetchesAndALeaderThatGoes) {
  BORA_NEEDS_MOCK(kafka);
  kafka.write(topic, 1, numbered(0, 100));
  injectErrors(kFetch, {RD_KAFKA_RESP_ERR__TRANSPORT, RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION,
                        RD_KAFKA_RESP_ERR_KAFKA_STORAGE_ERROR, RD_KAFKA_RESP_ERR_UNKNOWN});
  const LocalCluster cluster{pipe(spout(), good)};
  ASSERT_TRUE(good.waitFor(100, kPatience));
  rd_kafka_mock_partition_set_leader(kafka.mock(), topic.c_str(), 1, 1);
  rd_kafka_mock_broker_set_down(kafka.mock(), 2);
  kafka.write(topic, 1, numbered(100, 200));
  ASSERT_TRUE(good.waitFor(200, kPatience));
  EXPECT_EQ(textsIn(good), sorted(numbered(0, 200)));
  EXPECT_TRUE(eventually([&] { return cluster.stats().spouts.errors > 0; }));
}

TEST_F(KafkaReading, NamesAnUnknownTopicAndDoesNotCreateIt) {
  const KafkaSpout source{kafka.address(), {topic, kafka.name("typo")}};
  const auto namesIt = HasSubstr("has no topic '" + kafka.name("typo") + "'");
  EXPECT_THAT(failureOf(pipe(source, good)), namesIt);
  EXPECT_THAT(errorOf([&] { readToEnd(source); }), namesIt);
}

TEST_F(KafkaReading, NamesBrokersThatCannotBeReached) {
  const DeadPort dead;
  const KafkaSpout source = KafkaSpout{dead.address(), "any"}.set("socket.connection.setup.timeout.ms", "1000");
  EXPECT_THAT(failureOf(pipe(source, good)),
              AllOf(HasSubstr("Kafka at '" + dead.address() + "' has not"), HasSubstr("Connection refused")));
}

TEST_F(KafkaReading, RefusesBadSettings) {
  EXPECT_THAT(errorOf([&] { spout().set("sasl.pasword", "hunter2"); }),
              AllOf(HasSubstr("no property 'sasl.pasword'; did you mean 'sasl.password'?"), Not(HasSubstr("hunter2"))));
  EXPECT_THAT(errorOf([&] { spout().set("security.protocol", "tls"); }), HasSubstr("'security.protocol' is refused"));
  EXPECT_THAT(errorOf([&] { spout().set("topic.auto.offset.reset", "latest"); }), HasSubstr("use startAt()"));
  EXPECT_THAT(errorOf([] { KafkaSpout("", "a b"); }), HasSubstr("'a b' cannot name a Kafka topic"));
  EXPECT_THAT(errorOf([] { KafkaSpout::matching("", "a("); }), HasSubstr("not a regular expression"));
  const auto failureWith = [&](const KafkaSpout& source, const Config& config = {}) {
    return errorOf([&] { readToEnd(source, config); });
  };
  EXPECT_THAT(failureWith(KafkaSpout{"", topic}), HasSubstr("no Kafka brokers"));
  EXPECT_THAT(failureWith(spout().eventTime("at")), HasSubstr("needs json()"));
  EXPECT_THAT(failureWith(spout().csv({"a"}).eventTime("at")), HasSubstr("no column 'at'"));
  EXPECT_THAT(failureWith(spout(), Config{}.set("kafka.enable.auto.commit", true)), HasSubstr("cannot be set"));
  EXPECT_THAT(failureWith(spout(), Config{}.set("kafka.clientid", "x")), HasSubstr("did you mean 'client.id'?"));
  EXPECT_THAT(failureWith(spout().set("sasl.password", "${env:BORA_TEST_UNSET}")), HasSubstr("BORA_TEST_UNSET"));
  EXPECT_THAT(failureWith(spout().set("security.protocol", "ssl").set("ssl.ca.location", "/no/such/file")),
              HasSubstr("ssl.ca.location failed"));
  EXPECT_THAT(failureWith(spout().set("sasl.password", "hunter2"), Config{}.set("kafka.security.protocol", "hunter2")),
              AllOf(HasSubstr("[hidden]"), Not(HasSubstr("hunter2"))));
}

TEST_F(KafkaReading, TheConfigBeatsTheCode) {
  const DeadPort dead;
  sendAll({"found"});
  const Config config = Config{}.set("kafka.bootstrap.servers", kafka.address());
  EXPECT_THAT(textsIn(readToEnd(KafkaSpout{dead.address(), topic}, config)), ElementsAre("found"));
}

}  // namespace
}  // namespace bora::test
