// From bytes to values: encodings, limits, substitution and paths.
#include "tests/yaml/support.hpp"
#include "topology-api/quantity.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class YamlReading : public YamlTest {
 protected:
  [[nodiscard]] Config::Entries configOf(const std::string& lines, const Args& args = {},
                                         const Config& overrides = {}) const {
    Config::Entries entries = build(kLineSpout + "config:\n" + lines, args, overrides)->config().entries();
    entries.erase("topology.seed");
    return entries;
  }
};

std::string utf16(std::u16string_view text, bool isBigEndian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(isBigEndian ? unit >> 8U : unit);
    bytes += static_cast<char>(isBigEndian ? unit : unit >> 8U);
  }
  return bytes;
}

TEST_F(YamlReading, TakesAnyEncodingAndLineEnd) {
  const std::u16string wide = u"# é\r\nconfig: {a: é😀}\r\nspouts: [{id: in, className: LineSpout}]\r\n";
  for (const std::string& file :
       {"\xef\xbb\xbf# é\r\nconfig: {a: é😀}\r\n" + kLineSpout, "# é\rconfig: {a: é😀}\r" + kLineSpout,
        "---\nconfig: {a: é😀}\n" + kLineSpout + "...\n", utf16(u"\ufeff" + wide, false), utf16(u"\ufeff" + wide, true),
        utf16(wide, false), utf16(wide, true)}) {
    EXPECT_EQ(build(file)->config().get("a", ""), "é😀");
  }
}

TEST_F(YamlReading, CountsColumnsInCharacters) {
  for (const std::string& file :
       {std::string{"\xef\xbb\xbf\r\nconfig: {é: é, é: 2}"}, utf16(u"\ufeff\r\nconfig: {é: é, é: 2}", false)}) {
    EXPECT_EQ(errorOf([&] { return build(file); }), "2:16: 'é' is set twice");
  }
}

TEST_F(YamlReading, RefusesWhatIsNoText) {
  expectMistake(std::string{"name: a\n# b^"} + '\0' + "c", "control character \\x00");
  expectMistake("name: a^\x04\nconfig:", "control character \\x04");
  expectMistake("name: caf^\xe9\n", "save the file as UTF-8");
  expectMistake("name: ^\"a\\0b\"", "escape for NUL");
  EXPECT_THAT(errorOf([&] { return build(utf16(u"\ufeffname: a\xd800z", false)); }),
              StartsWith("1:8: this is neither"));
}

TEST_F(YamlReading, RefusesWhatIsNotOneMap) {
  expectMistake("^", "not nothing");
  expectMistake("^# only a comment\n", "not nothing");
  expectMistake("^- a\n- b", "not a list of 2");
  expectMistake(kLineSpout + "^---\n" + kLineSpout, "one YAML document");
  expectMistake("^,", "one YAML document");
  expectMistake("^[a]: b", "a key must be text");
  expectMistake("name: ^!java.net.URL x", "no tags");
}

TEST_F(YamlReading, PlacesSyntaxErrors) {
  expectMistake("name: a^: b", "not valid YAML");
  expectMistake("^```yaml\nname: a\n```", "remove the ``` lines");
  expectMistake("name:\u00a0a\nconfig^:\n  a: 1", "line 1 has a no-break space");
  expectMistake("config:\n  ^\u00a0a: 1", "not no-break ones");
  expectMistake("name: ^*nowhere", "not valid YAML");
  expectMistake(kLineSpout + "name: ^\"open\nconfig:\n  a: 1\n", "a quote is never closed");
  expectMistake(kLineSpout + "name: ^'open\n", "a quote is never closed");
  expectMistake("config:\n  a: [$^{1}]\n", "in quotes");
  expectMistake("config: {a: $^{1}}\n", "in quotes");
  expectMistake("config:\n  a: 1\n  ^a: 2", "'a' is set twice");
  EXPECT_THAT(errorOf([&] { return build("config:\n\ta: 1\n"); }), testing::AllOf(StartsWith("2:"), HasSubstr("tabs")));
}

TEST_F(YamlReading, HasLimits) {
  EXPECT_THAT(errorOf([&] { return build(std::string(262'145, '#')); }), HasSubstr("more than 262144 bytes"));
  expectMistake(std::string(33, '[') + '^' + std::string(20'000, '[') + std::string(20'033, ']'), "limit is 32 levels");
  expectMistake("a: &a [^*a]", "part of what it stands for");
  const std::string deep = std::string(20, '[') + "x" + std::string(20, ']');
  expectMistake("a: &a " + deep + "\nb: " + std::string(20, '[') + "^*a" + std::string(20, ']'), "32 levels");

  std::string laughs = "k0: &k0 ha\n";
  std::string doubling = "  k0: ha\n";
  for (int level = 1; level < 30; ++level) {
    const std::string key = "k" + std::to_string(level);
    const std::string above = "k" + std::to_string(level - 1);
    laughs += key + ": &" + key + " [*" + above + ", *" + above + "]\n";
    doubling += "  " + key + ": ${" + above + "}${" + above + "}\n";
  }
  EXPECT_THAT(errorOf([&] { return build(laughs); }), StartsWith("16:18: with its aliases, the YAML has over 100000"));
  EXPECT_THAT(errorOf([&] { return configOf(doubling); }), HasSubstr("more than 4194304 bytes are substituted"));

  std::string copies = "a: &a " + std::string(200'000, 'x') + "\nb: [*a";
  for (int copy = 0; copy < 30; ++copy) copies += ", *a";
  EXPECT_THAT(errorOf([&] { return build(copies + "]"); }), HasSubstr("4194304 bytes of text"));
}

TEST_F(YamlReading, ScalarsStayTextWhereTextIsWanted) {
  EXPECT_EQ(configOf("  a: no\n  b: 010\n  c: 1.10\n  d: 'null'\n  e: 12:30\n  on: !!str 1\n  f: |\n    x\n"),
            (Config::Entries{
                {"a", "no"}, {"b", "010"}, {"c", "1.10"}, {"d", "null"}, {"e", "12:30"}, {"on", "1"}, {"f", "x\n"}}));
  EXPECT_EQ(build("spouts: [{id: no, className: LineSpout, parallelism: 010}]")->component("no").executorCount, 10);
}

TEST_F(YamlReading, AnchorsShareSettings) {
  const auto topology = build(R"(
spouts:
  - &first {id: a, className: LineSpout, parallelism: 3}
  - {<<: *first, id: b}
  - {id: c, <<: [{parallelism: 2}, *first]}
)");
  EXPECT_EQ(topology->component("b").executorCount, 3);
  EXPECT_EQ(topology->component("c").executorCount, 2);
}

TEST_F(YamlReading, SubstitutesArgumentsAndConfig) {
  const std::string lines = "  a: <${1}>\n  b: ${a}${2:-two}\n  c: ${given} $${a} $5\n  d: ${3}\n  e: ${d}";
  EXPECT_EQ(configOf(lines, {"x: [${a}"}, Config{}.set("given", "g").set("d", "over")),
            (Config::Entries{{"a", "<x: [${a}>"},
                             {"b", "<x: [${a}>two"},
                             {"c", "g ${a} $5"},
                             {"d", "over"},
                             {"e", "over"},
                             {"given", "g"}}));
}

TEST_F(YamlReading, ComponentsCanUseTheTopologysName) {
  const std::string text = "spouts: [{id: in, className: LineSpout, config: {a: '${topology.name}'}}]\nname: mine";
  EXPECT_EQ(build(text)->component("in").config.get("a", ""), "mine");
  EXPECT_EQ(build(text, {}, Config{}.set("topology.name", "given"))->component("in").config.get("a", ""), "given");
}

TEST_F(YamlReading, RefusesAnOverrideThatNothingCouldUse) {
  const auto errorWith = [&](const std::string& key, const std::string& spout) {
    const std::string text = "config: {stage: a}\nspouts: [{id: in, parallelism: '${width:-1}', " + spout + "}]";
    return errorOf([&] { return build(text, {}, Config{}.set(key, 2)); });
  };
  EXPECT_EQ(errorWith("widht", "className: LineSpout"),
            "1:1: nothing in the file uses 'widht', which -c sets; did you mean 'width'?");
  for (const char* const key : {"width", "stage", "kafka.retries"}) {
    EXPECT_EQ(errorWith(key, "className: LineSpout"), "no error");
  }
  EXPECT_EQ(errorWith("limit", "className: ShellSpout, options: {command: cat}"), "no error");
}

TEST_F(YamlReading, ConfigSwitchesAreSpeltAsOptionsAre) {
  EXPECT_EQ(configOf("  topology.debug: True\n  mine: True"),
            (Config::Entries{{"topology.debug", "true"}, {"mine", "True"}}));
}

TEST(YamlQuantity, APercentageIsTheNumberWithItsPointMoved) {
  const auto fractionOf = [](const std::string& text) { return internal::Quantity::of(text)->fraction(); };
  for (int digits = 1'000; digits < 10'000; ++digits) {
    const std::string text = std::to_string(digits);
    EXPECT_EQ(fractionOf(text.substr(0, 2) + '.' + text.substr(2) + '%'), fractionOf("0." + text));
  }
  EXPECT_EQ(fractionOf("-1.5e308%"), -1.5e306);
  EXPECT_EQ(fractionOf("5e-324%"), 0);
}

TEST_F(YamlReading, AClusterTakesSecretsOnlyFromItsEnvironment) {
  const std::string spout = "spouts:\n- id: in\n  className: KafkaSpout\n  constructorArgs: ['127.0.0.1:1', a]\n";
  for (const std::string& start :
       {spout + "  options:\n    set:\n      sasl.password: ", spout + "  config:\n    kafka.sasl.password: ",
        spout + "config:\n  kafka.ssl.key.password: "}) {
    const auto check = [&](const std::string& value, const Args& args = {}, const Config& overrides = {}) {
      return errorOf([&] { return load(start + value).checkForCluster(args, overrides, "it", {}); });
    };
    const auto isRefused = testing::AllOf(testing::ContainsRegex("^[67]:[0-9]+: .*password' may be a secret"),
                                          testing::Not(HasSubstr("hunter2")));
    EXPECT_THAT(check("hunter2"), isRefused);
    EXPECT_THAT(check("${1}", {"hunter2"}), isRefused);
    EXPECT_THAT(check("${word}", {}, Config{}.set("word", "hunter2")), isRefused);
    EXPECT_EQ(check("${env:WORD}"), "no error");
    EXPECT_EQ(check("${1}", {"${env:WORD}"}), "no error");
    EXPECT_NO_THROW(static_cast<void>(build(start + "hunter2"))) << "a local run stores nothing";
  }
}

TEST_F(YamlReading, ErrorsDoNotShowAMisplacedPassword) {
  const auto errorWith = [&](const std::string& set, const Args& args = {}) {
    const std::string options = "{brokers: '127.0.0.1:1', topics: a, set: " + set + "}";
    return errorOf([&] { return build("spouts: [{id: in, className: KafkaSpout, options: " + options + "}]", args); });
  };
  for (const std::string& error :
       {errorWith("sasl.password=hunter2"), errorWith("{sasl.password=hunter2}"), errorWith("{sasl.password:hunter2}"),
        errorWith("{sasl.password: !hunter2 }"), errorWith("{}", {"hunter2"})}) {
    EXPECT_THAT(error, testing::AllOf(StartsWith("1:"), testing::Not(HasSubstr("hunter2"))));
  }
}

TEST_F(YamlReading, LeavesTheEnvironmentToWorkers) {
  EXPECT_EQ(configOf("  a: ${env:PATH}\n  b: x${a}"), (Config::Entries{{"a", "${env:PATH}"}, {"b", "x${env:PATH}"}}));
  expectMistake("spouts: [{id: in, className: LineSpout, options: {paths: ^'${env:PATH}'}}]", "only workers fill in");
}

TEST_F(YamlReading, RefusesBadReferences) {
  expectMistake("name: ^${2}", "needs 2 arguments after '--', and there is 1", {"a"});
  expectMistake("^name: ${1}", "no ${2} or ${@}, so nothing uses argument 2", {"a", "b"});
  expectMistake("^name: ${2}", "nothing uses argument 1", {"a", "b"});
  expectMistake("config:\n  a: ^$${env:HOME}", "cannot be escaped");
  expectMistake("config: {rate: 1}\nname: ^${rat}", "did you mean 'rate'?");
  expectMistake("config:\n  a: ^${a}", "set neither by -c nor in config");
  expectMistake("name: ^${ENV-HOME}", "${env:HOME} is filled in on the workers");
  expectMistake("name: ^${a", "has no '}'");
  expectMistake("name: ^x${@}", "stands for a list");
  expectMistake("name: ^${a:-${b}}", "cannot hold another");
}

TEST_F(YamlReading, NamesTheTopologyForACluster) {
  const auto nameOf = [&](const std::string& lines, const std::optional<std::string>& given = {}) {
    return load(lines + kLineSpout).checkForCluster({}, {}, given, {});
  };
  EXPECT_EQ(nameOf("name: ${stage:-test}-words\n"), "test-words");
  EXPECT_EQ(nameOf("name: my words\n", "other"), "other");
  EXPECT_EQ(nameOf(""), std::nullopt);
  EXPECT_THAT(errorOf([&] { return nameOf("name: my words\n"); }),
              StartsWith("1:7: 'my words' cannot name a topology"));
}

TEST_F(YamlReading, RelativePathsMustBeAmongTheResources) {
  const auto check = [&](const std::string& path, const Args& resources) {
    const std::string text = "spouts:\n- id: in\n  className: LineSpout\n  options:\n    paths: " + path;
    return errorOf([&] { return load(text).checkForCluster({}, {}, "it", resources); });
  };
  EXPECT_EQ(check("./data/a.txt", {"/elsewhere/data/"}), "no error");
  EXPECT_EQ(check("part-*.txt", {"part-1.txt"}), "no error");
  EXPECT_EQ(check("/shared/a.txt", {}), "no error");
  EXPECT_THAT(check("data/a.txt", {"data/a.txt"}),
              testing::AllOf(StartsWith("5:12: "), HasSubstr("add --resource '" + (folder.path() / "data").native())));

  folder.write("model/weights", "");
  const auto checkCommand = [&](const std::string& word) {
    const std::string text = "spouts: [{id: in, className: ShellSpout, options: {command: [cat, " + word + "]}}]";
    return errorOf([&] { return load(text).checkForCluster({}, {}, "it", {}); });
  };
  EXPECT_THAT(checkCommand("./model"), HasSubstr("workers would not find './model'"));
  EXPECT_EQ(checkCommand("model"), "no error");

  const std::string sink = kLineSpout + "bolts: [{id: out, className: FileSink, options: {folder: out}}]";
  EXPECT_THAT(errorOf([&] { return load(sink).checkForCluster({}, {}, "it", {}); }),
              StartsWith("2:58: 'out' would be"));
  const yaml::YamlTopology stateful = load(kLineSpout + "config: {state.dir: state}");
  EXPECT_THAT(errorOf([&] { return stateful.checkForCluster({}, {}, "it", {}); }),
              StartsWith("2:21: 'state' would be"));
  EXPECT_EQ(stateful.checkForCluster({}, Config{}.set("state.dir", "/shared"), "it", {}), "it");
}

}  // namespace
}  // namespace bora::test
