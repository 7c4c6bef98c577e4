// `CREATE TABLE`: its options, and tables on files, sockets and Kafka.
#include <csignal>

#include "tests/kafka/brokers.hpp"
#include "tests/sockets/peer.hpp"
#include "tests/sql_cli/fixture.hpp"

namespace bora::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using SqlTables = SqlCommand;

std::string at(const Server& server) {
  return "host = '127.0.0.1', port = " + std::to_string(server.port());
}

TEST_F(SqlTables, RefusesBadOptionsAtTheirPlace) {
  struct Case {
    std::string options;
    std::string place;
    std::string cause;
  };
  const std::vector<Case> cases{
      {"pth = 'a'", "pth", "WITH (path ="},
      {"connector = 'jdbc'", "connector", "one of 'file', 'socket', 'kafka'"},
      {"connector = 'file'", "t (", "needs the option path"},
      {"path = 'a', folow = true", "folow", "did you mean 'follow'"},
      {"path = 'a', follow = 'often'", "follow", "true or false"},
      {"path = 'a', time_zone = 'Mars'", "time_zone", "not the name of a zone"},
      {"path = 'a', delimiter = '::'", "delimiter", "one ASCII character"},
      {"path = 'a', decimal_mark = ';'", "decimal_mark", "must be '.' or ','"},
      {"path = 'a', rate = 0", "rate", "a number above 0"},
      {"path = 'a', roll_at = '1 MB'", "roll_at", "KiB, MiB or GiB"},
      {"path = 'a', event_time = 'tz'", "event_time", "did you mean 'ts'"},
      {"path = 'a', event_time = 'n'", "event_time", "needs a column of type"},
      {"path = 'a', delay = '1s'", "delay", "needs event_time"},
      {"path = 'a', event_time = 'ts', delay = 5", "delay", "such as '30 seconds'"},
      {"path = 'a', skipLines = 1, skip_lines = 2", "skip_lines", "twice"},
      {"path = '${env:DATA}'", "path", "cannot use ${env:NAME}"},
      {"host = '127.0.0.1', port = 70000", "port", "from 1 to 65535"},
      {"listen = 0, port = 1", "port", "either listen or port"},
      {"listen = 0, format = 'text'", "format", "one column, of type TEXT"},
      {"brokers = '', topic = 'a b'", "topic", "cannot name a Kafka topic"},
      {"brokers = '', topic = 'a', start_at = 'now'", "start_at", "'earliest'"},
      {"brokers = '', topic = 'a', \"kafka.client.di\" = 'x'", "\"kafka", "'client.id'"},
      {"brokers = '', topic = 'a', metadata = 'n = key'", "metadata", "a record's key is of type"},
  };
  for (const auto& [options, place, cause] : cases) {
    const std::string script = "CREATE TABLE t (n BIGINT, ts TIMESTAMP) WITH (" + options + "); EXPLAIN SELECT 1";
    EXPECT_TRUE(pointsAt(run(script), place, cause)) << options;
  }
}

TEST_F(SqlTables, ReadsFilesAsTheirOptionsSay) {
  folder.write("in/1.txt", "a title\n03/04/2024 01:00|1,5|x\n04/04/2024 01:00|-|y\nbroken\n");
  const std::string table =
      "CREATE TABLE t (day TIMESTAMP, price DOUBLE PRECISION, name TEXT) WITH (path = 'in/*.txt', delimiter = '|', "
      "header = false, skipLines = 1, decimal_mark = ',', nulls = '-, ?', date_order = 'day_first', "
      "time_zone = 'Europe/Paris'";
  const std::string query = "); SELECT day, price FROM t";
  EXPECT_EQ(printed(table + ", skip_bad_rows = true" + query),
            "day,price\n2024-04-02T23:00:00Z,1.5\n2024-04-03T23:00:00Z,\n");
  EXPECT_THAT(printed(table + query), HasSubstr("status 1: bora: 'in/1.txt', line 4"));
  EXPECT_TRUE(pointsAt(run(table + ");\nINSERT INTO t SELECT * FROM t"), "INSERT", "cannot be written"));
}

TEST_F(SqlTables, TellsOfLateRows) {
  folder.write("t.csv", "ts\n1700000000\n1700007200\n1700000001\n");
  const auto count = [&](const std::string& delay) {
    return run("CREATE TABLE t () WITH (path = 't.csv', event_time = 'ts', delay = '" + delay +
                   "'); SELECT sum(n) FROM (SELECT count(*) AS n FROM t GROUP BY tumble(ts, INTERVAL '1 minute')) w",
               {"--parallelism", "1"});
  };
  EXPECT_EQ(outputOf(count("3 hours")), "{\"sum\":3}\n");
  const ProcessResult hasty = count("1s");
  EXPECT_EQ(outputOf(hasty), "{\"sum\":2}\n");
  EXPECT_THAT(hasty.err, HasSubstr("1 row was behind the watermark"));
}

TEST_F(SqlTables, NamesTheGroupOfALateRow) {
  folder.write("t.csv", "ts,shop,n\n1700007200,a,1\n1700000000,b,2\n");
  for (const std::string window : {"tumble", "session"}) {
    const ProcessResult result =
        run("CREATE TABLE t () WITH (path = 't.csv', event_time = 'ts', delay = '1s');"
            "SELECT avg(n) FROM t GROUP BY shop, n + 1, " +
                window + "(ts, INTERVAL '1 minute')",
            {"--parallelism", "1"});
    EXPECT_THAT(result.err, HasSubstr(R"(such as {"shop":"b","n + 1":3} from 'read-t', at "2023-11-14T22:13:20Z")"));
  }
}

TEST_F(SqlTables, WhatIsWrittenReadsBack) {
  const std::string values =
      "SELECT '=a,b' AS t, 7 AS i, 0.5 AS d, true AS b, TIMESTAMP '2024-03-01 12:00:00.25' AS ts, "
      "INTERVAL '90 minutes' AS span";
  for (const std::string format : {"csv", "json"}) {
    EXPECT_EQ(printed("CREATE TABLE o (t TEXT, i INT, d DOUBLE PRECISION, b BOOLEAN, ts TIMESTAMP, span INTERVAL) "
                      "WITH (path = '" +
                      format + "', format = '" + format + "'); INSERT INTO o " + values + "; SELECT * FROM o"),
              outputOf(run(values, {"--format", "csv"})));
    EXPECT_EQ(committedLines(folder.path() / format).size(), format == "csv" ? 2 : 1);
  }
}

TEST_F(SqlTables, SpeedUpPacesRowsByTheirTime) {
  folder.write("t.csv", "ts\n1700000000\n1700000001\n1800000000\n");
  Process query{command("CREATE TABLE t () WITH (path = 't.csv', event_time = 'ts', speed_up = 100); SELECT ts FROM t",
                        {"--format", "csv"}),
                here()};
  query.awaitOut("22:13:21Z\n");
  query.signal(SIGINT);  // the last row is days away
  EXPECT_EQ(outputOf(query.wait()), "ts\n2023-11-14T22:13:20Z\n2023-11-14T22:13:21Z\n");
}

TEST_F(SqlTables, RollsFilesBySizeAndByAge) {
  const auto insert = [](const std::string& reading, const std::string& writing) {
    return "CREATE TABLE f () WITH (path = 'flights.csv'" + reading + "); CREATE TABLE o (c TEXT) WITH (" + writing +
           "); INSERT INTO o SELECT carrier FROM f";
  };
  EXPECT_EQ(outputOf(run(insert("", "path = 'sized', roll_at = 1"), {"--parallelism", "1"})), "");
  EXPECT_EQ(std::ranges::count_if(std::filesystem::directory_iterator{folder.path() / "sized"},
                                  [](const auto& entry) { return entry.path().extension() == ".jsonl"; }),
            4);

  const Process query{command(insert(", follow = true", "path = 'aged', roll_every = '50ms'")), here()};
  EXPECT_TRUE(eventually([&] { return committedLines(folder.path() / "aged").size() == 4; }));
}

TEST_F(SqlTables, ClosesTheWindowsOfASocketByItsEventTime) {
  Server server;
  Process query{command("CREATE TABLE s (who TEXT, ts TIMESTAMP) WITH (" + at(server) +
                            ", event_time = 'ts', delay = '5 seconds', skip_bad_rows = true);"
                            "SELECT who, count(*) FROM s GROUP BY who, tumble(ts, INTERVAL '1 minute')",
                        {"--format", "csv"}),
                here()};
  Peer client = server.accept();
  client.send(
      "{\"who\":\"a\",\"ts\":\"2024-03-01T00:00:10Z\"}\n\nnot JSON\n{\"who\":\"b\",\"ts\":\"2024-03-01T00:01:04Z\"}\n"
      "{\"who\":\"a\",\"ts\":\"2024-03-01T00:00:59Z\"}\n{\"who\":\"b\",\"ts\":\"2024-03-01T00:01:06Z\"}\n");
  query.awaitOut("a,2\n");
  query.signal(SIGINT);
  const ProcessResult result = query.wait();
  EXPECT_EQ(outputOf(result), "who,count\na,2\nb,2\n");
  EXPECT_THAT(result.err, HasSubstr("'not JSON' is bad"));
}

TEST_F(SqlTables, CopiesFromOneSocketToAnother) {
  Server from;
  Server to;
  Process query{command("CREATE TABLE s (n INT, word TEXT) WITH (" + at(from) +
                        ", format = 'csv', finish_at_eof = true); CREATE TABLE o () WITH (" + at(to) +
                        "); INSERT INTO o SELECT upper(word) FROM s"),
                here()};
  from.accept().send("1,one\n\n2,\"t,wo\"\n\n");
  EXPECT_EQ(to.accept().receive(2), "ONE\nT,WO\n");
  EXPECT_EQ(outputOf(query.wait()), "");
}

TEST_F(SqlTables, ListensForClients) {
  const std::filesystem::path log = folder.write("log", "");
  Process query{{"bash", "-c", "exec \"$0\" sql \"$1\" 2> log", paths().bora(),
                 "CREATE TABLE s () WITH (listen = 0, finish_at_eof = true); SELECT count(*), max(line) FROM s"},
                here()};
  constexpr std::string_view kAddress = "127.0.0.1:";
  ASSERT_TRUE(eventually([&] { return readFile(log).find(kAddress) != std::string::npos; }));
  const std::string text = readFile(log);
  Peer{std::stoi(text.substr(text.find(kAddress) + kAddress.size()))}.send("a\n\nb\n");
  EXPECT_EQ(outputOf(query.wait()), "{\"count\":3,\"max\":\"b\"}\n");
}

TEST_F(SqlTables, ABadLineStopsTheQuery) {
  Server server;
  Process query{command("CREATE TABLE s (n INT) WITH (" + at(server) + "); SELECT n FROM s"), here()};
  Peer client = server.accept();
  client.send("{\"n\":\"many\"}\n");
  EXPECT_TRUE(refused(query.wait(), 1, "'many' in column 'n' is not a number"));
}

TEST_F(SqlTables, RefusesWhatASocketCannotDo) {
  const Server server;
  const std::string table = "CREATE TABLE s () WITH (" + at(server) + ");\n";
  EXPECT_TRUE(pointsAt(run(table + "SELECT * FROM s", {"-c", "topology.guarantee=exactly-once"}), "s",
                       "a socket cannot be read again"));
  EXPECT_TRUE(pointsAt(run(table + "INSERT INTO s SELECT max(line) FROM s"), "INSERT", "no room for 'retract'"));
}

TEST_F(SqlTables, WritesAndReadsKafkaInEachFormat) {
  Brokers kafka;
  for (const std::string format : {"json", "csv", "message_pack"}) {
    const std::string topic = kafka.createTopic(format);
    const ProcessResult result = runProcess(
        command("CREATE TABLE k (carrier TEXT, delay INT, at TIMESTAMP) WITH (brokers = '${env:BROKERS}', topic = '" +
                    topic + "', format = '" + format + "', key = 'carrier', finish_at_end = true);" +
                    "INSERT INTO k SELECT * FROM flights; SELECT count(*), sum(delay), max(at) FROM k",
                {"--format", "csv"}),
        {.directory = folder.path(), .environment = {"BROKERS=" + kafka.address()}});
    EXPECT_EQ(outputOf(result), "count,sum,max\n4,11,2024-03-02T00:00:00Z\n") << format;
    EXPECT_THAT(kafka.read(topic, "%k"), ElementsAre("AA", "AA", "AA", "UA"));
  }
}

TEST_F(SqlTables, GoesOnFromAGroupsOffsetsAndPastQuietPartitions) {
  Brokers kafka;
  const std::string topic = kafka.createTopic("in", 2);
  kafka.write(topic, 0, {"1700000000", "1700000001", "1700000600"});
  const std::string table = "CREATE TABLE k (ts TIMESTAMP) WITH (brokers = '" + kafka.address() + "', matching = '" +
                            topic + ".*', format = 'csv', ";
  const std::string count = table + "group = '" + kafka.name("group") + "', finish_at_end = true";
  EXPECT_EQ(printed(count + "); SELECT count(*) FROM k; SELECT count(*) FROM k"), "count\n3\n\ncount\n0\n");
  EXPECT_EQ(printed(count + ", start_at = 'earliest'); SELECT count(*) FROM k"), "count\n3\n");

  Process query{command(table + "event_time = 'ts', idle_timeout = '100ms');"
                                "SELECT count(*) FROM k GROUP BY tumble(ts, INTERVAL '1 minute')"),
                here()};
  query.awaitOut("{\"count\":2}\n");
}

TEST_F(SqlTables, SkipsTombstonesAndStartsAtATime) {
  Brokers kafka;
  const std::string topic = kafka.createTopic("in", 1);
  kafka.send(topic, 0, "a", 1'700'000'000'000);
  kafka.send(topic, 0, std::nullopt, 1'700'000'001'000);
  kafka.flush();
  const auto count = [&](const std::string& options) {
    return printed("CREATE TABLE k () WITH (brokers = '" + kafka.address() + "', topic = '" + topic +
                   "', finish_at_end = true" + options + "); SELECT count(*) FROM k");
  };
  EXPECT_EQ(count(""), "count\n2\n");
  EXPECT_EQ(count(", skip_tombstones = true"), "count\n1\n");
  EXPECT_EQ(count(", start_at = '2024-03-01T00:00:00Z'"), "count\n0\n");
}

TEST_F(SqlTables, TakesColumnsFromAKafkaRecordsMetadata) {
  Brokers kafka;
  const std::string topic = kafka.createTopic("in", 1);
  for (const int n : {1, 2, 90})
    kafka.send(topic, 0, "{\"n\":" + std::to_string(n) + "}", 1'700'000'040'000 + n * 1000);
  kafka.flush();
  const std::string table = "CREATE TABLE k (ts TIMESTAMP, n INT, \"offset\" INT) WITH (brokers = '" + kafka.address() +
                            "', topic = '" + topic + "', metadata = 'ts = timestamp, offset', event_time = 'ts'";
  EXPECT_EQ(printed(table + ", finish_at_end = true); SELECT * FROM k WHERE n = 2; SELECT max(\"offset\") FROM k"),
            "ts,n,offset\n2023-11-14T22:14:02Z,2,1\n\nmax\n2\n");

  Process query{command(table + "); SELECT sum(n) FROM k GROUP BY tumble(ts, INTERVAL '1 minute')"), here()};
  query.awaitOut("{\"sum\":3}\n");
  query.signal(SIGTERM);
  EXPECT_EQ(outputOf(query.wait()), "{\"sum\":3}\n{\"sum\":90}\n");
}

}  // namespace
}  // namespace bora::test
