// YAML files through the real `bora`, alone and on a cluster.
#include <fstream>

#include "tests/cluster/test_cluster.hpp"

namespace bora::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::string example(const std::string& name) {
  return paths().source + "/examples/" + name;
}

Words sortedLines(const ProcessResult& result) {
  EXPECT_EQ(result.status, 0) << result.err;
  Words lines = linesOf(result.out);
  std::ranges::sort(lines);
  return lines;
}

WordCounts countsOfRows(const Words& lines) {
  WordCounts counts;
  for (const std::string& line : lines) {
    if (!line.starts_with('{')) continue;
    const Json row = Json::parse(line);
    counts[row.at("word")] += row.at("count").get<std::int64_t>();
  }
  return counts;
}

TEST(YamlCommand, PathsStartWhereTheyWereWritten) {
  const TempDir folder;
  folder.write("job/in.txt", "beside the file\n");
  folder.write("in.txt", "in the working directory\n");
  folder.write("job/copy.YML", R"(
config: {state.dir: state, other: "${1}"}
spouts:
  - {id: own, className: LineSpout, options: {paths: in.txt}}
  - {id: given, className: LineSpout, options: {paths: "${other}"}}
bolts: [{id: print, className: PrintBolt}]
streams: [{from: own, to: print}, {from: given, to: print}]
)");
  const Words command = bora({"run", "job/copy.YML", "--", "in.txt"});
  EXPECT_EQ(sortedLines(runProcess(command, {.directory = folder.path()})),
            (Words{R"({"line":"beside the file"})", R"({"line":"in the working directory"})"}));
  EXPECT_TRUE(fs::is_directory(folder.path() / "job/state"));
  EXPECT_THAT(runProcess(command, {.directory = folder.path()}).err, HasSubstr("there was no new input"));
}

TEST(YamlCommand, EachVerbPlacesAMistake) {
  const TempDir folder;
  folder.write("bad.yaml", "name: bad\nspouts:\n  - id: in\n    className: LineSpot\n");
  folder.write("nameless.yaml", "spouts: [{id: in, className: LineSpout}]");
  const auto run = [&](const Words& words) {
    return runProcess(bora(words),
                      {.directory = folder.path(), .environment = {"BORA_HOME=" + folder.path().native()}});
  };
  for (const char* const verb : {"run", "explain", "submit"}) {
    EXPECT_TRUE(refused(run({verb, "bad.yaml"}), 1, "bora: bad.yaml:4:16: there is no class 'LineSpot'")) << verb;
    EXPECT_TRUE(refused(run({verb, "absent.yaml"}), 1, "'absent.yaml': No such file")) << verb;
  }
  folder.write("lost.yaml", "spouts:\n- {id: in, className: LineSpout, options: {paths: [bad.yaml, lost.txt]}}");
  EXPECT_TRUE(refused(run({"run", "lost.yaml"}), 1, "bora: lost.yaml:2:62: spout 'in': cannot read 'lost.txt'"));
  EXPECT_TRUE(refused(run({"submit", "nameless.yaml"}), 2, "needs --name NAME, or a name in the file"));
}

TEST(YamlExamples, FlightDelaysAgreesWithItsTwinInCpp) {
  const TempDir folder;
  std::string rows = "dep_ts,carrier,arr_delay\n";
  for (int hour = 10; hour < 24; ++hour) {
    rows +=
        "2024-01-01 " + std::to_string(hour) + ":00," + (hour % 3 == 0 ? "AA," : "UA,") + std::to_string(hour) + '\n';
  }
  const std::string file = folder.write("flights.csv", rows);
  const Words found =
      sortedLines(runProcess(bora({"run", example("flight_delays.yaml"), "-c", "window=12h", "--", file})));
  EXPECT_EQ(found.size(), 7);
  EXPECT_EQ(found, sortedLines(runProcess(bora({"run", "flight_delays", "--", file, "9", "12"}))));
}

TEST(YamlExamples, MeanPricesHasAGoal) {
  const TempDir folder;
  const std::string file = folder.write("quotes.csv", "stock_symbol,close\nX,1\nX,3\n");
  const Words rows = sortedLines(runProcess(bora({"run", example("mean_prices.yaml"), "--", file})));
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(Json::parse(rows[0]).at("mean_close"), 2);
  EXPECT_THAT(runProcess(bora({"explain", example("mean_prices.yaml"), "--", file, "7%"})).out,
              testing::ContainsRegex("goal: .*7%"));
}

TEST(YamlExamples, WordCountAgreesWithCoreutils) {
  const TempDir folder;
  const std::string file = folder.write("book.txt", sampleText(300));
  const Words command = bora({"run", example("word_count.yaml"), "--", "book.txt"});
  EXPECT_EQ(countsOfRows(sortedLines(runProcess(command, {.directory = folder.path()}))), countsByCoreutils(file));
}

TEST(YamlCommand, AShellSpoutGetsItsWordsAndEnvironment) {
  const TempDir folder;
  folder.write("job/model.txt", "from the model");
  folder.write("job/say.py", R"(
import os, sys, bora
class Say(bora.Spout):
    def next_tuple(self):
        self.emit(open(sys.argv[1]).read(), sys.argv[2], os.environ["MOOD"])
        self.finish()
Say().run()
)");
  folder.write("job/say.yaml", R"(
spouts:
  - id: say
    className: ShellSpout
    options: {command: [python3, say.py, model.txt, "${1}"], fields: [a, b, c], setEnv: {MOOD: no}}
bolts: [{id: print, className: PrintBolt}]
streams: [{from: say, to: print}]
)");
  EXPECT_EQ(sortedLines(runProcess(bora({"run", "job/say.yaml", "--", "$(x) y"}), {.directory = folder.path()})),
            Words{R"({"a":"from the model","b":"$(x) y","c":"no"})"});
}

TEST(YamlCluster, ShipsScriptsAsResources) {
  const TestCluster cluster{1};
  const std::string file = cluster.folder().write("book.txt", sampleText(100));
  const std::string topology = example("word_count.yaml");
  EXPECT_TRUE(refused(cluster.run({"submit", topology}), 1, "would not find 'split_words.py'"));
  cluster.require(
      {"submit", topology, "--wait", "--resource", example("split_words.py"), "--resource", file, "--", "book.txt"});
  EXPECT_EQ(countsOfRows(linesOf(cluster.require({"logs", "word-count"}).out)), countsByCoreutils(file));
}

TEST(YamlCluster, SubmitsAndReplaces) {
  const TestCluster cluster{2, {"YAML_TEST_TOKEN=only-workers-know"}};
  const std::string topology = R"(
name: shop
config: {topology.workers: 2, token: "${env:YAML_TEST_TOKEN}"}
spouts: [{id: orders, className: FileSpout, options: {paths: "${1}", follow: true}}]
bolts:
  - {id: named, className: TableJoin, options: {path: tables/items.csv, on: item, prefix: "${prefix:-old_}"}}
  - {id: print, className: PrintBolt}
streams: [{from: orders, to: named}, {from: named, to: print, grouping: {type: FIELDS, args: [FIELD]}}]
)";
  const auto withField = [&](const std::string& field) {
    return std::string{topology}.replace(topology.rfind("FIELD"), 5, field);
  };
  cluster.folder().write("job/tables/items.csv", "item,name\n1,apple\n2,pear\n");
  const std::string orders = cluster.folder().write("orders.csv", "item\n1\n");
  const Words submit{"submit", "job/shop.yaml", "--resource", "job/tables", "--", orders};
  const auto printed = [&](const std::string& row) {
    return eventually([&] { return cluster.require({"logs", "shop"}).out.find(row) != std::string::npos; });
  };

  cluster.folder().write("job/shop.yaml", withField("itme"));
  EXPECT_TRUE(refused(cluster.run({"submit", "job/shop.yaml", "--", orders}), 1, "add --resource 'job/tables'"));
  EXPECT_TRUE(refused(cluster.run(submit), 1, "bora: job/shop.yaml:8:95: bolt 'print' cannot subscribe"));
  EXPECT_TRUE(cluster.json({"list"}).empty());

  cluster.folder().write("job/shop.yaml", withField("item"));
  cluster.require(submit);
  EXPECT_EQ(cluster.workerPids("shop").size(), 2);
  EXPECT_TRUE(printed(R"({"item":1,"old_name":"apple"})"));

  cluster.require(
      {"submit", "job/shop.yaml", "--replace", "--resource", "job/tables", "-c", "prefix=new_", "--", orders});
  std::ofstream{orders, std::ios::app} << "2\n";
  EXPECT_TRUE(printed(R"({"item":2,"new_name":"pear"})"));
  EXPECT_THAT(cluster.require({"logs", "shop"}).out, testing::Not(HasSubstr(R"("new_name":"apple")")));
}

}  // namespace
}  // namespace bora::test
