#include <filesystem>

#include "check.hpp"

namespace {

void checkFiles() {
  using Format = bora::FileFormat;
  const Format format{.kind = Format::Kind::Csv, .encoding = Format::Encoding::Utf8, .delimiter = ',',
                      .decimalMark = '.', .skipLines = 0, .header = {}, .nulls = {"-"},
                      .dateOrder = Format::DateOrder::DayFirst, .epoch = Format::Epoch::Seconds, .timeZone = "UTC"};
  const bora::Column first = bora::columnsOf("events.csv", format).at(0);
  CHECK(first.name == "time" && first.type == bora::ColumnType::Time);

  const bora::CaptureBolt joined, lines, errors;
  bora::TopologyBuilder builder;
  builder.setSpout("events", bora::FileSpout{"events.csv"}
      .columns({"shop", {"id", bora::ColumnType::Integer}, {"who", bora::ColumnType::Text},
                {"amount", bora::ColumnType::Number}, {"big", bora::ColumnType::Bool}})
      .format(format).eventTime("time").delay(1s).speedUp(1e9).splitBytes(1 << 20).emitErrors());
  builder.setSpout("lines", bora::LineSpout{std::vector<std::string>{"shops.csv"}}.splitBytes(1 << 20).rate(1e6));
  builder.setBolt("join", bora::TableJoin{"shops.csv"}.on("shop").columns({"city"}).format({}).left().prefix("in_")
      .maxBytes(bora::TableJoin::kDefaultMaxBytes)).shuffleGrouping("events");
  builder.setBolt("joined", joined).shuffleGrouping("join");
  builder.setBolt("errors", errors).shuffleGrouping("events", bora::kErrorStream);
  builder.setBolt("capture", lines).shuffleGrouping("lines");
  builder.setBolt("print", bora::PrintBolt{2}).shuffleGrouping("lines");
  builder.setBolt("sink", bora::FileSink{"written"}.csv().rollAt(bora::FileSink::kDefaultRollBytes).rollEvery(1h))
      .shuffleGrouping("lines");
  bora::LocalCluster{builder}.wait();
  CHECK(joined.rows().size() == 240 && joined.tuples().at(0).fields().back() == "in_city" && errors.rows().empty());
  CHECK(lines.rows() == Rows{{"shop,city"}, {"n,Oslo"}, {"s,Rome"}} && !std::filesystem::is_empty("written"));
}

void checkScripts() {
  const bora::CaptureBolt capture;
  bora::TopologyBuilder builder;
  builder.setSpout("words", bora::ShellSpout{{"python3", "-B", "components.py", "Words"}, {"word"}});
  builder.setBolt("upper", bora::ShellBolt{{"python3", "-B", "components.py", "Upper"}, {"word"}}.setEnv("MARK", "!"))
      .shuffleGrouping("words");
  builder.setBolt("route", bora::ShellBolt{{"python3", "-B", "components.py", "Route"}}
      .declareStream("side", {"word"}).declareDirectStream("aimed", {"word"})).shuffleGrouping("upper");
  builder.setBolt("capture", capture).shuffleGrouping("route", "side").directGrouping("route", "aimed");
  const bora::TopologyStats stats = bora::LocalCluster{builder, bora::Config{}.set("my.key", "a")}.wait();
  CHECK(same(capture.rows(), {{"TO!"}, {"TO!"}, {"BE!"}, {"BE!"}, {"end"}}) && stats.spouts.failed == 2);
  CHECK(stats.components.at("upper").errors == 1 && stats.components.at("upper").metrics.at("words") == 3);
}

/// These would need servers or never end, so they are only built.
void buildTheRest() {
  const std::string host = "nowhere.invalid";
  bora::TopologyBuilder builder;
  builder.setSpout("stdin", bora::LineSpout{}.follow());
  builder.setSpout("rows", bora::FileSpout{}.follow().rate(1));
  builder.setBolt("join", bora::TableJoin{"shops.csv"}.on("store", bora::Column{"shop"}));
  builder.setSpout("client", bora::SocketSpout{host, 1}.finishAtEof().maxLineBytes(100));
  builder.setSpout("server", bora::SocketSpout::listen(0, "127.0.0.1", bora::SocketSpout::kDefaultMaxClients));
  builder.setBolt("socket", bora::SocketSink{host, 1}.text("line"));

  bora::KafkaSpout spout{host, "a"};
  spout.group("g").startAt(bora::Time{}).finishAtEnd().discoverEvery(1min).skipLostRecords().bytes().skipTombstones();
  spout.emitErrors().eventTime().delay(1s).set("client.id", "me").with(bora::KafkaField::Key, "id");
  using enum bora::KafkaField;
  using enum bora::KafkaStart;
  for (const auto field : {Topic, Partition, Offset, Timestamp, Headers, Tombstone}) spout.with(field);
  for (const auto start : {Earliest, Latest, Committed, CommittedOrLatest}) spout.startAt(start);
  builder.setSpout("kafka", spout);
  builder.setSpout("json", bora::KafkaSpout{host, {"a", "b"}}.json({"t"}).eventTime("t"));
  builder.setSpout("csv", bora::KafkaSpout::matching(host, "a.*").csv({"a"}).format({}));
  builder.setSpout("packed", bora::KafkaSpout{host, std::vector<std::string>{"a"}}.messagePack({"a"}));
  builder.setBolt("to-text", bora::KafkaSink{host, "a"}.key("k").header("h", "f").headers("m").keepEventTime().text("v"));
  builder.setBolt("to-json", bora::KafkaSink::topicFrom(host, "t").json().acceptDuplicates().set("client.id", "me"));
  builder.setBolt("to-csv", bora::KafkaSink{host, "a"}.csv({"a"}));
  builder.setBolt("to-packed", bora::KafkaSink{host, "a"}.messagePack());
}

}  // namespace

void checkConnectors() {
  checkFiles();
  checkScripts();
  buildTheRest();
}
