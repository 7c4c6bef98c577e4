// `bora sql` on files and pipes: its arguments, its output, and scripts.
#include <csignal>

#include "tests/sql_cli/fixture.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using SqlVerb = SqlCommand;

const std::string kByCarrier = "SELECT carrier, sum(delay) AS total FROM flights GROUP BY carrier ORDER BY carrier";
const std::string kTotals = "carrier,total\nAA,15\nUA,-4\n";
const std::string kOut = "CREATE TABLE out (carrier TEXT, delay BIGINT) WITH (path = 'out', format = 'csv');\n";

std::string numbers(int count) {
  std::string text = "n\n";
  for (int n = 1; n <= count; ++n) text += std::to_string(n) + '\n';
  return text;
}

TEST_F(SqlVerb, PrintsEachFormatAndNothingElse) {
  const ProcessResult piped = run(kByCarrier);
  EXPECT_EQ(outputOf(piped), "{\"carrier\":\"AA\",\"total\":15}\n{\"carrier\":\"UA\",\"total\":-4}\n");
  EXPECT_EQ(piped.err, "");
  EXPECT_EQ(printed(kByCarrier), kTotals);
  EXPECT_EQ(printed(kByCarrier, "table"), "carrier      total\nAA              15\nUA              -4\n");
  const ProcessResult shown = runProcess(command(kByCarrier), {.directory = folder.path(), .outOnTerminal = true});
  EXPECT_THAT(shown.err, HasSubstr("carrier      total"));
}

TEST_F(SqlVerb, PrintsTimesAndIntervalsAsText) {
  const std::string query =
      "SELECT window_start, max(at) - min(at) AS span FROM flights WHERE at < '2024-03-02' "
      "GROUP BY tumble(at, INTERVAL '1 day')";
  EXPECT_EQ(printed(query), "window_start,span\n2024-03-01T00:00:00Z,15:59:59\n");
  EXPECT_EQ(printed(query, "jsonl"), "{\"window_start\":\"2024-03-01T00:00:00Z\",\"span\":\"15:59:59\"}\n");
  EXPECT_THAT(printed(query, "table"), HasSubstr("2024-03-01T00:00:00Z      15:59:59\n"));
}

TEST_F(SqlVerb, WindowsTakeEpochNumbersOfAnyUnit) {
  folder.write("t.csv", "n\n1709290000\n1709290000999\n1709290000999999\n1709290000999999999\n60\n");
  EXPECT_EQ(printed("CREATE TABLE t () WITH (path = 't.csv');"
                    "SELECT window_start, count(*) FROM t GROUP BY tumble(n, INTERVAL '1 second') ORDER BY 1"),
            "window_start,count\n1970-01-01T00:01:00Z,1\n2024-03-01T10:46:40Z,4\n");
  EXPECT_EQ(printed("SELECT from_epoch(1709290000.25) = from_epoch(1709290000250.0) AS same"), "same\ntrue\n");
  EXPECT_TRUE(pointsAt(run("SELECT from_epoch(99999999999)"), "from_epoch", "overflow"));
}

TEST_F(SqlVerb, TheLongestWindowsKeepTheirRowsApart) {
  folder.write("t.csv", "at\n2069-06-01\n2071-06-01\n1969-06-01\n1970-06-01\n");
  const std::string query =
      "SELECT year(window_start) AS y, count(*) FROM t GROUP BY tumble(at, INTERVAL '36525 days')";
  EXPECT_EQ(outputOf(run(query, {"--table", "t=t.csv", "--format", "csv"})), "y,count\n1869,1\n1970,2\n2070,1\n");
}

TEST_F(SqlVerb, AQueryMayStartWithAComment) {
  EXPECT_EQ(printed("-- by carrier, where a = b\n" + kByCarrier), kTotals);
}

TEST_F(SqlVerb, AnEmptyResultHasItsHeader) {
  const std::string query = "SELECT carrier, delay FROM flights WHERE delay > 99";
  EXPECT_EQ(printed(query), "carrier,delay\n");
  EXPECT_EQ(printed(query, "table"), "carrier  delay\n");
  EXPECT_EQ(printed(query, "jsonl"), "");
  EXPECT_EQ(outputOf(run(query, {"--format", "csv", "-c", "topology.tasks=3"})), "carrier,delay\n");
}

TEST_F(SqlVerb, TextStaysText) {
  const std::string query = R"(SELECT '=1+1' AS "@a", E'\x1b[2J' AS b, E'x,"y"\nz' AS c)";
  EXPECT_EQ(printed(query), "\"'@a\",b,c\n\"'=1+1\",\x1b[2J,\"x,\"\"y\"\"\nz\"\n");
  const std::string table = printed(query, "table");
  EXPECT_EQ(table.find('\x1b'), std::string::npos);
  EXPECT_EQ(linesOf(table).size(), 2);
}

TEST_F(SqlVerb, RefusesWrongUsage) {
  EXPECT_TRUE(refused(runProcess(bora({"sql"})), 2, "either QUERY or --file"));
  EXPECT_TRUE(refused(run("SELECT 1", {"--file", "a.sql"}), 2, "either QUERY or --file"));
  EXPECT_TRUE(refused(run("SELECT 1", {"--format", "xml"}), 2, "table, csv or jsonl"));
  EXPECT_TRUE(refused(run("SELECT 1", {"--table", "a.csv"}), 2, "NAME=FILE"));
  EXPECT_TRUE(refused(run("SELECT 1", {"--table", "flights=b.csv"}), 2, "twice"));
  EXPECT_TRUE(refused(run("SELECT 1", {"--parallelism", "0"}), 2, "from 1 to"));
  EXPECT_TRUE(refused(run("job.sql"), 2, "put --file before it"));
  EXPECT_TRUE(refused(run("SELECT 1", {"--replace"}), 2, "needs --submit"));
  EXPECT_TRUE(refused(run("SELECT 1", {"-c", "topology.sead=1"}), 2, "topology.seed"));
  EXPECT_TRUE(refused(run("SELECT 1", {"-c", "sql.paralelism=1"}), 2, "'sql.parallelism'"));
  EXPECT_THAT(run("SELECT * FROM flights ORDER BY 1", {"-c", "sql.sort.max.bytes=9"}).err, HasSubstr("than 9 bytes"));
  EXPECT_TRUE(refused(run(""), 1, "no SELECT or INSERT"));
  EXPECT_TRUE(refused(run("SELECT 1", {"--table", "t=gone.csv"}), 1, "table 't': cannot read 'gone.csv'"));
}

TEST_F(SqlVerb, PointsAtMistakesBeforeAndDuringTheRun) {
  EXPECT_TRUE(pointsAt(run("SELECT carier FROM flights"), "carier", "did you mean 'carrier'"));
  EXPECT_THAT(run("SELECT\u00a01").err, HasSubstr("column 7: this is a no-break space"));
  EXPECT_TRUE(pointsAt(run("SELECT 1 / (delay - delay) FROM flights"), "/", "division by zero"));
  EXPECT_TRUE(pointsAt(run("SELECT 1 / (count(*) - 4) FROM flights"), "/", "division by zero"));
  EXPECT_TRUE(pointsAt(run("SELECT 1 / (delay - 10) FROM (SELECT * FROM flights LIMIT 1) f"), "/", "division by zero"));
  EXPECT_TRUE(pointsAt(run(kOut + "INSERT INTO out SELECT 'a', 1 / (delay - delay) FROM flights"), "/", "by zero"));
}

TEST_F(SqlVerb, LaterRowsWidenAColumnOfIntegers) {
  const auto least = [&](const std::string& path) {
    return outputOf(run("SELECT min(n) FROM t", {"--table", "t=" + path, "--format", "csv"}));
  };
  folder.write("n.csv", numbers(200'000) + "0.5\n7\n");
  EXPECT_EQ(least("n.csv"), "min\n0.5\n");
  EXPECT_EQ(outputOf(shell("gzip n.csv")), "");
  EXPECT_EQ(least("n.csv.gz"), "min\n0.5\n");

  std::string large = "n,note\n";
  while (large.size() < 9'000'000) large += "1,\"" + std::string(100, 'x') + "\n\"\n";
  folder.write("large.csv", large + "0.25,last");
  EXPECT_EQ(least("large.csv"), "min\n0.25\n");

  folder.write("parts/1.jsonl", "{\"n\":1,\"zip\":1,\"whole\":3}\n");
  folder.write("parts/2.jsonl", "{\"n\":0.5,\"zip\":\"007\",\"whole\":3.0}\n");
  EXPECT_EQ(printed("CREATE TABLE t () WITH (path = 'parts'); SELECT min(n) n, min(zip) z, min(whole) / 2 w FROM t"),
            "n,z,w\n0.5,007,1\n");
}

TEST_F(SqlVerb, AFractionThatInferenceMissedIsAnErrorThatSaysWhatToDo) {
  folder.write("n.csv", numbers(200'000) + "0.5\n");
  const ProcessResult result = shell("$bora sql --table t=- 'SELECT sum(n) FROM t' < n.csv");
  EXPECT_EQ(result.out, "");
  EXPECT_TRUE(refused(result, 1, "line 200002"));
  EXPECT_THAT(result.err, HasSubstr("DOUBLE PRECISION in CREATE TABLE"));
  EXPECT_EQ(printed("CREATE TABLE t (n DOUBLE PRECISION) WITH (path = 'n.csv'); SELECT sum(n) FROM t"),
            "sum\n20000100000.5\n");
}

TEST_F(SqlVerb, InfersNestedColumnsAndThoseWithoutValues) {
  const auto query = [&](const std::string& file, const std::string& text, const std::string& script) {
    folder.write(file, text);
    return outputOf(run(script, {"--table", "t=" + file}));
  };
  EXPECT_EQ(query("t.jsonl", "{\"a\":[1],\"b\":1}\n{\"a\":null,\"b\":{}}\n", "SELECT * FROM t"),
            "{\"a\":[1],\"b\":\"1\"}\n{\"a\":null,\"b\":\"{}\"}\n");
  EXPECT_EQ(query("t.csv", "a,b\n", "SELECT count(*), avg(a) FROM t WHERE b = 'x'"), "{\"count\":0,\"avg\":null}\n");
  std::string late = "a,b\n";
  while (late.size() < 1'100'000) late += "1,\n";
  EXPECT_EQ(query("t.csv", late + "1,x\n", "SELECT max(b) FROM t"), "{\"max\":\"x\"}\n");
}

TEST_F(SqlVerb, InfinityIsNotPrintedAsNull) {
  folder.write("t.csv", "x\n0.5\ninf\n");
  EXPECT_EQ(outputOf(run("SELECT x FROM t", {"--table", "t=t.csv"})), "{\"x\":0.5}\n{\"x\":\"Infinity\"}\n");
}

TEST_F(SqlVerb, ANegativeZeroIsPrintedAsZeroWhetherOrNotItIsComputed) {
  folder.write("t.csv", "x\n-0.0\n-0.5\n");
  const std::string table = "CREATE TABLE t () WITH (path = 't.csv');";
  EXPECT_EQ(printed(table + "SELECT x FROM t"), "x\n0\n-0.5\n");
  for (const std::string format : {"csv", "jsonl", "table"}) {
    EXPECT_EQ(printed(table + "SELECT x FROM t", format), printed(table + "SELECT x * 1 AS x FROM t", format));
  }
}

TEST_F(SqlVerb, TheTwoZerosOfAFileAreOneKey) {
  folder.write("t.csv", "x\n-0.0\n0.0\n");
  for (const std::string guarantee : {"at-most-once", "at-least-once"}) {
    const Words options{"--table", "t=t.csv", "--format", "csv", "-c", "topology.guarantee=" + guarantee};
    for (const std::string join : {"JOIN", "LEFT JOIN", "FULL JOIN"}) {
      EXPECT_EQ(outputOf(run("SELECT count(*) FROM t a " + join + " t b ON a.x = b.x", options)), "count\n4\n") << join;
    }
    for (const std::string rest : {"GROUP BY x ERROR WITHIN 5%", "TABLESAMPLE BERNOULLI (100) GROUP BY x"}) {
      EXPECT_THAT(outputOf(run("SELECT x, count(*) FROM t " + rest, options)), testing::EndsWith("e\n0,2,2,2,true\n"));
    }
  }
}

TEST_F(SqlVerb, InfersTheColumnsOfPipes) {
  const std::string sum = " --format csv 'SELECT count(*), sum(n) FROM t'";
  const std::string expected = "count,sum\n300000,45000150000\n";
  folder.write("n.csv", numbers(300'000));
  EXPECT_EQ(outputOf(shell("cat n.csv | $bora sql --table t=-" + sum)), expected);
  EXPECT_EQ(outputOf(shell("gzip < n.csv | $bora sql --table t=-" + sum)), expected);
  EXPECT_EQ(outputOf(shell("$bora sql --table t=- < n.csv" + sum)), expected);
  EXPECT_EQ(outputOf(shell("$bora sql --table t=<(cat n.csv)" + sum)), expected);
  EXPECT_EQ(outputOf(shell("mkfifo p; head -3 n.csv > p & $bora sql --table t=p" + sum)), "count,sum\n2,3\n");
  EXPECT_TRUE(refused(shell("true | $bora sql --table t=-" + sum), 1, "cannot tell the columns of standard input"));
  EXPECT_TRUE(pointsAt(shell("cat n.csv | $bora sql --table t=- 'SELECT 1 FROM t; SELECT 2 FROM t -- again'"),
                       "t -- again", "only once"));
  EXPECT_TRUE(pointsAt(shell("head n.csv | $bora sql --table t=- --table u=/dev/stdin 'SELECT 1 FROM t, u'"), "u",
                       "only once"));
}

TEST_F(SqlVerb, PrintsTheRowsOfAPipeAsTheyCome) {
  Process query{command("SELECT n * 2 AS twice FROM t", {"--table", "t=-", "--format", "table"}), here()};
  query.write("n\n21\n");
  query.awaitOut("42");
  query.write("50\n");
  query.awaitOut("100");
  query.closeInput();
  EXPECT_EQ(query.wait().status, 0);
}

TEST_F(SqlVerb, ClosesTheWindowsOfAPipeThatIsFollowed) {
  Process query{command("CREATE TABLE t () WITH (path = '-', follow = true, event_time = 'at');"
                        "SELECT count(*) FROM t GROUP BY tumble(at, INTERVAL '1 day')"),
                here()};
  query.write(std::string{kFlights});
  query.awaitOut("{\"count\":3}\n");
  query.closeInput();
  EXPECT_EQ(outputOf(query.wait()), "{\"count\":3}\n{\"count\":1}\n");
}

TEST_F(SqlVerb, FollowsAFileUntilItIsInterrupted) {
  Process query{command("CREATE TABLE t () WITH (path = 'fl*.csv', follow = true, event_time = 'at');"
                        "SELECT count(*) AS n FROM t GROUP BY tumble(at, INTERVAL '1 day')",
                        {"--format", "csv"}),
                here()};
  query.awaitOut("n\n3\n");
  query.signal(SIGINT);
  EXPECT_EQ(outputOf(query.wait()), "n\n3\n1\n");
}

TEST_F(SqlVerb, AnInterruptedQueryOnFilesGivesNoPartialAnswer) {
  folder.write("n.csv", numbers(100'000));
  Process query{command("SELECT 'begun'; SELECT count(*) FROM t a JOIN t b ON a.n <> b.n", {"--table", "t=n.csv"}),
                here()};
  query.awaitOut("begun");
  query.signal(SIGINT);
  const ProcessResult result = query.wait();
  EXPECT_EQ(linesOf(result.out).size(), 1);
  EXPECT_TRUE(refused(result, 1, "interrupted"));
}

TEST_F(SqlVerb, AnInterruptDoesNotWaitForAJoinToEnd) {
  folder.write("n.csv", numbers(200'000));
  // Ten thousand rows come at once, and then none for billions of pairs.
  Process query{command("SELECT a.n FROM t a JOIN t b ON a.n <> b.n AND a.n + b.n < 150", {"--table", "t=n.csv"}),
                here()};
  query.awaitOut("\n");
  query.signal(SIGINT);
  EXPECT_TRUE(refused(query.wait(), 1, "interrupted"));
}

TEST_F(SqlVerb, EndsQuietlyWhenItsReaderLeavesAndLoudlyWhenTheDiskIsFull) {
  folder.write("n.csv", numbers(300'000));
  const ProcessResult result = shell("$bora sql --table t=n.csv --format csv 'SELECT n FROM t' | head -1");
  EXPECT_EQ(result.out, "n\n");
  EXPECT_EQ(result.err, "");
  EXPECT_TRUE(refused(shell("$bora sql 'SELECT 1' > /dev/full"), 1, "cannot write to standard output"));
}

TEST_F(SqlVerb, AnInsertThatTheDiskRefusesFailsAndCommitsNothing) {
  folder.write("n.csv", numbers(50'000));
  // The disk refuses the first when the file is closed, and the second while rows still come.
  for (const std::string width : {"10", "1000"}) {
    folder.write("copy.sql", kOut + "INSERT INTO out SELECT repeat('x', " + width + "), n FROM t");
    const ProcessResult result =
        shell("trap '' XFSZ; ulimit -f 100; $bora sql --table t=n.csv -f copy.sql --parallelism 1");
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(linesOf(result.err).back(), HasSubstr("File too large"));
    EXPECT_EQ(committedText(folder.path() / "out"), "");
  }
}

TEST_F(SqlVerb, AnInsertCommitsNothingThatFollowsAFailedRow) {
  folder.write("n.csv", numbers(9'000));
  for (const std::string failing :
       {"CAST(1 / (n - 5000) AS TEXT)", "repeat('x', CASE n WHEN 5000 THEN 999 ELSE 1 END)"}) {
    for (const std::string order : {"", " ORDER BY n"}) {
      fs::remove_all(folder.path() / "out");
      folder.write("copy.sql",
                   "CREATE TABLE out (x TEXT, n BIGINT) WITH (path = 'out', format = 'csv', roll_at = 250);"
                   "INSERT INTO out SELECT " +
                       failing + ", n FROM t WHERE n > 4500" + order);
      const ProcessResult result =
          shell("$bora sql --table t=n.csv -f copy.sql --parallelism 1 -c topology.max.tuple.bytes=500");
      EXPECT_EQ(result.status, 1);
      EXPECT_THAT(result.err, testing::AnyOf(HasSubstr("division by zero"), HasSubstr("topology.max.tuple.bytes")));
      const std::string committed = committedText(folder.path() / "out");
      EXPECT_EQ(committed.find(",50"), std::string::npos);
      EXPECT_TRUE(!order.empty() || committed.find(",4501\n") != std::string::npos);
    }
  }
}

TEST_F(SqlVerb, AnInsertWritesTheSameWithAndWithoutALedger) {
  folder.write("n.csv", numbers(60'000));
  const auto written = [&](const std::string& options) {
    fs::remove_all(folder.path() / "out");
    folder.write("copy.sql", "CREATE TABLE t (n BIGINT) WITH (path = 'n.csv', split_bytes = 20000);" + kOut +
                                 "INSERT INTO out SELECT repeat('a,', n % 9), n FROM t WHERE n % 3 > 0");
    EXPECT_THAT(shell("$bora sql -f copy.sql --parallelism 3 " + options).err, HasSubstr(": 40000 emitted"));
    std::vector<std::string> lines = linesOf(committedText(folder.path() / "out"));
    std::erase(lines, "carrier,delay");
    std::ranges::sort(lines);
    return lines;
  };
  const std::vector<std::string> tracked = written("-c topology.guarantee=at-least-once");
  EXPECT_EQ(tracked.size(), 40'000U);
  EXPECT_TRUE(written("") == tracked);
  EXPECT_TRUE(written("-c topology.tasks=5") == tracked);
}

TEST_F(SqlVerb, RunsStatementsInOrder) {
  EXPECT_EQ(printed(kOut + "INSERT INTO out SELECT carrier, delay FROM flights WHERE delay > 0;"
                           "INSERT INTO out SELECT 'UA', -4;"
                           "SELECT carrier, sum(delay) AS total FROM out GROUP BY carrier ORDER BY 1; SELECT 1 AS one"),
            kTotals + "\none\n1\n");
}

TEST_F(SqlVerb, ChecksAllStatementsBeforeAnyRuns) {
  EXPECT_TRUE(pointsAt(run(kOut + "INSERT INTO out SELECT 'a', 1;\nSELECT nothing FROM out"), "nothing", "line 3"));
  EXPECT_TRUE(pointsAt(run(kOut + "INSERT INTO out SELECT 'a', 1;\nINSERT INTO flights SELECT * FROM flights"),
                       "INSERT", "its path is not one"));
  EXPECT_FALSE(fs::exists(folder.path() / "out"));
  EXPECT_TRUE(pointsAt(run(kOut + "SELECT 1; SELECT * FROM out"), "out", "cannot read 'out'"));
}

TEST_F(SqlVerb, WithAStateFolderAScriptThatIsRunAgainWritesNothingTwice) {
  const std::string script =
      kOut + "INSERT INTO out SELECT carrier, delay FROM flights WHERE delay = 5; INSERT INTO out SELECT 'UA', 1";
  for (int round = 0; round < 2; ++round) ASSERT_EQ(outputOf(run(script, {"-c", "state.dir=state"})), "");
  EXPECT_THAT(committedLines(folder.path() / "out"), ElementsAre("AA,5", "UA,1", "carrier,delay", "carrier,delay"));
}

TEST_F(SqlVerb, ExplainsWithoutRunning) {
  const std::string text =
      outputOf(run(kOut + "EXPLAIN INSERT INTO out SELECT carrier, sum(delay) FROM flights GROUP BY carrier",
                   {"--parallelism", "3"}));
  EXPECT_THAT(text, AllOf(HasSubstr("sum(delay)"), HasSubstr("COMPONENT"),
                          testing::ContainsRegex("out.read-flights +spout +3")));
  EXPECT_FALSE(fs::exists(folder.path() / "out"));
}

TEST_F(SqlVerb, ReadsScriptsAsEditorsSaveThem) {
  const std::string script = "CREATE TABLE flights () WITH (path = '../flights.csv');\r\n-- totals\r\n" + kByCarrier;
  std::string utf16 = "\xff\xfe";
  for (const char letter : script) utf16 += {letter, '\0'};
  for (const std::string& bytes : {script, "\xef\xbb\xbf" + script, utf16}) {
    folder.write("jobs [1]/q.sql", bytes);
    EXPECT_EQ(outputOf(shell("$bora sql --format csv --file 'jobs [1]/q.sql'")), kTotals);
  }
  EXPECT_EQ(outputOf(shell("echo 'SELECT 1 AS a' | $bora sql --format csv -f -")), "a\n1\n");
  folder.write("bad.sql", "SELECT 1;\nSELECT oops;\n");
  EXPECT_TRUE(pointsAt(shell("$bora sql -f bad.sql"), "oops", "'bad.sql', line 2, column 8"));
  EXPECT_TRUE(refused(shell("$bora sql -f gone.sql"), 1, "'gone.sql'"));
  EXPECT_TRUE(refused(shell("$bora sql -f /dev/zero"), 1, "too long"));
}

TEST_F(SqlVerb, AScriptIsATopology) {
  const std::string tables = "CREATE TABLE f () WITH (path = 'flights.csv');\n" + kOut;
  folder.write("job.sql", tables + "INSERT INTO out SELECT carrier, delay FROM f WHERE delay = 5;\n" +
                              "INSERT INTO out SELECT carrier, delay FROM f WHERE delay < 0; SELECT count(*) FROM f");
  EXPECT_THAT(outputOf(shell("$bora explain job.sql -c sql.parallelism=5")),
              testing::ContainsRegex("out.2.read-f +spout +5"));
  EXPECT_EQ(outputOf(shell("$bora run job.sql")), "{\"count\":4}\n");
  EXPECT_THAT(committedLines(folder.path() / "out"), ElementsAre("AA,5", "UA,-4", "carrier,delay", "carrier,delay"));

  folder.write("job.sql", tables + "INSERT INTO out SELECT 'a', 1;\nSELECT * FROM out");
  EXPECT_TRUE(pointsAt(shell("$bora run job.sql"), "out", "read while it is written"));
}

TEST_F(SqlVerb, TheExampleRuns) {
  EXPECT_THAT(outputOf(runProcess(bora({"sql", "--format", "csv", "-f", paths().source + "/examples/sales.sql"}))),
              HasSubstr("2024-03-01T00:00:00Z,Lyon,2,"));
}

}  // namespace
}  // namespace bora::test
