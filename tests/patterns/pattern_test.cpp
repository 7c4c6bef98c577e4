// The examples of docs/patterns.md, the limits, and what is refused.
#include <sstream>

#include <bora/pattern.hpp>
#include <bora/samplers.hpp>

#include "operators/patterns/sequence.hpp"
#include "tests/checkpointing/support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using Lines = std::vector<std::string>;

Time second(int count) {
  return Time{std::chrono::seconds{count}};
}

/// Emits (key, name) for each word. "a3" is at second 3, and "|3" is a watermark.
ScriptedSpout words(const std::string& script, bool finishes = true) {
  std::istringstream text{script};
  const Lines all{std::istream_iterator<std::string>{text}, {}};
  const auto next = [all, finishes, index = std::size_t{0}](SpoutCollector& out) mutable {
    if (index == all.size()) return finishes ? out.finish() : void();
    const std::string& word = all[index++];
    const Time time = second(std::stoi(word.substr(1)));
    word[0] == '|' ? out.watermark(time) : out.at(time).emit("k", word);
  };
  return ScriptedSpout{{.fields = {"key", "name"}, .next = next}};
}

std::function<bool(const Tuple&)> is(char letter) {
  return [letter](const Tuple& event) { return event.get<std::string_view>("name").front() == letter; };
}

Pattern a() {
  return Pattern::begin("a").where(is('a'));
}

Pattern aThenB() {
  return a().followedBy("b").where(is('b'));
}

void emitNames(const Match& match, BasicCollector& out) {
  std::string names;
  for (const Tuple& event : match.events()) names += (names.empty() ? "" : " ") + event.get<std::string>("name");
  out.emit(names);
}

PatternMatcher naming(const Pattern& pattern) {
  return PatternMatcher{pattern}.groupBy({"key"}).select({"name"}, emitNames).selectPartial({"name"}, emitNames);
}

/// One matcher between a script and a capture of its streams.
struct Rig {
  Rig(const PatternMatcher& matcher, const ScriptedSpout& spout,
      std::initializer_list<std::string_view> streams = {kDefaultStream, kTimedOutStream, kEvictedStream,
                                                         kLateStream}) {
    builder.setSpout("events", spout);
    builder.setBolt("match", matcher).globalGrouping("events");
    BoltDeclarer sink = builder.setBolt("capture", capture);
    for (const std::string_view stream : streams) sink.globalGrouping("match", stream);
  }

  ComponentStats finish() const { return run(builder).components.at("match"); }

  [[nodiscard]] Lines on(std::string_view stream) const {
    Lines names;
    for (const Tuple& row : capture.tuples()) {
      if (row.sourceStream() == stream) names.push_back(row.get<std::string>("name"));
    }
    return names;
  }

  TopologyBuilder builder;
  CaptureBolt capture;
};

Lines matchesOf(const Pattern& pattern, const std::string& script, std::string_view stream = kDefaultStream) {
  const Rig rig{naming(pattern), words(script)};
  rig.finish();
  return rig.on(stream);
}

std::string refusalOf(const PatternMatcher& matcher) {
  return failureOf(Rig{matcher, words("")}.builder);
}

TEST(Pattern, LinksItsSteps) {
  const std::string script = "a1 x2 b3 a4 b5 b6";
  EXPECT_THAT(matchesOf(a().next("b").where(is('b')), script), ElementsAre("a4 b5"));
  EXPECT_THAT(matchesOf(aThenB(), script), ElementsAre("a1 b3", "a4 b5"));
  EXPECT_THAT(matchesOf(a().notFollowedBy("x").where(is('x')).followedBy("b").where(is('b')), script),
              ElementsAre("a4 b5"));
  EXPECT_THAT(matchesOf(aThenB().within(2s), script), ElementsAre("a4 b5"));
  EXPECT_THAT(matchesOf(a().notFollowedBy("x").where(is('x')).within(5s), script), ElementsAre("a4"));
}

TEST(Pattern, RepeatsSteps) {
  const std::string script = "a1 b2 b3 x4 b5";
  EXPECT_THAT(matchesOf(aThenB().times(3), script), ElementsAre("a1 b2 b3 b5"));
  EXPECT_THAT(matchesOf(aThenB().oneOrMore(), script), ElementsAre("a1 b2", "a1 b2 b3", "a1 b2 b3 b5"));
  EXPECT_THAT(matchesOf(aThenB().oneOrMore().consecutive(), script), ElementsAre("a1 b2", "a1 b2 b3"));
  EXPECT_THAT(matchesOf(aThenB().optional(), script), ElementsAre("a1", "a1 b2"));
  EXPECT_THAT(matchesOf(aThenB().times(0, 2), script), ElementsAre("a1", "a1 b2", "a1 b2 b3"));
  EXPECT_THAT(matchesOf(aThenB().oneOrMore().notFollowedBy("more").where(is('b')).within(9s), script),
              ElementsAre("a1 b2 b3 b5"));
}

TEST(Pattern, SkipsWhatItIsTold) {
  const std::string script = "a1 a2 a3 b4";
  const auto some = [] { return a().oneOrMore().followedBy("b").where(is('b')); };
  EXPECT_THAT(matchesOf(some(), script), ElementsAre("a1 a2 a3 b4", "a1 a2 b4", "a1 b4", "a2 a3 b4", "a2 b4", "a3 b4"));
  EXPECT_THAT(matchesOf(some().skipToNext(), script), ElementsAre("a1 a2 a3 b4", "a2 a3 b4", "a3 b4"));
  EXPECT_THAT(matchesOf(some().skipPastLastEvent(), script), ElementsAre("a1 a2 a3 b4"));
  EXPECT_THAT(matchesOf(some().skipToFirst("b"), script), ElementsAre("a1 a2 a3 b4"));
  EXPECT_THAT(matchesOf(some().skipToLast("a"), script), ElementsAre("a1 a2 a3 b4", "a3 b4"));
}

TEST(Pattern, TimesOutOnlyWhatGotFurthestAndStillWaits) {
  EXPECT_THAT(matchesOf(a().oneOrMore().followedBy("b").where(is('b')).within(5s), "a1 a2 b9", kTimedOutStream),
              ElementsAre("a1 a2", "a2"));
  EXPECT_THAT(matchesOf(a().next("b").where(is('b')).within(5s), "a1 x2 a3", kTimedOutStream), ElementsAre("a3"));
  EXPECT_THAT(matchesOf(aThenB(), "a1", kTimedOutStream), IsEmpty());
}

TEST(PatternMatcher, EmitsAsTheWatermarkPassesAndNoSooner) {
  const Rig rig{naming(aThenB().within(3s)), words("a1 b2 a3 a4 a8 b9 |6", false)};
  LocalCluster cluster{rig.builder};
  ASSERT_TRUE(rig.capture.waitFor(2, kPatience));
  cluster.suspend();
  const ComponentStats stats = cluster.wait().components.at("match");
  EXPECT_THAT(rig.on(kDefaultStream), ElementsAre("a1 b2"));
  EXPECT_THAT(rig.on(kTimedOutStream), ElementsAre("a3"));
  EXPECT_EQ(rig.capture.tuples().at(0).eventTime(), second(2));
  EXPECT_EQ(rig.capture.tuples().at(1).eventTime(), second(6));
  EXPECT_EQ(stats.metrics.at("matches"), 1);
  EXPECT_EQ(stats.metrics.at("partial_matches_timed_out"), 1);
}

TEST(PatternMatcher, SortsEventsAndDivertsLateOnes) {
  const Rig rig{naming(aThenB()), words("b5 |3 a2 a3")};
  EXPECT_EQ(rig.finish().late, 1);
  EXPECT_THAT(rig.on(kDefaultStream), ElementsAre("a3 b5"));
  EXPECT_THAT(rig.on(kLateStream), ElementsAre("a2"));
}

TEST(PatternMatcher, GivesEachStepAFieldByDefault) {
  const Pattern pattern = aThenB().times(2).followedBy("c").where(is('c')).notFollowedBy("x").where(is('x')).within(9s);
  const Rig rig{PatternMatcher{pattern}.groupBy({"key"}), words("a1 b2 b3 c4 a5")};
  rig.finish();
  const std::vector<Tuple> rows = rig.capture.tuples();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].fields(), ElementsAre("key", "match_start", "match_end", "a", "b", "c"));
  using Map = std::map<std::string, std::string>;
  const auto event = [](const char* name) { return Map{{"key", "k"}, {"name", name}}; };
  EXPECT_EQ(rows[0].values(),
            (Values{"k", second(1), second(4), event("a1"), std::vector{event("b2"), event("b3")}, event("c4")}));
  EXPECT_EQ(rows[1].sourceStream(), kTimedOutStream);
  EXPECT_EQ(rows[1].values(), (Values{"k", second(5), second(5), event("a5"), Values{}, nullptr}));
}

/// Two inputs with different fields, and all events at one time.
Lines orderOfTies(Fields tieBreakers) {
  const auto spout = [](Fields fields, std::vector<Values> rows) {
    const auto next = [all = std::move(rows)](SpoutCollector& out) {
      for (const Values& row : all) out.at(second(1)).emitValues(row);
      out.finish();
    };
    return ScriptedSpout{{.fields = std::move(fields), .next = next}};
  };
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("views", spout({"key", "name", "n"}, {{"k", "y", -1}, {"k", "xx", 300}}));
  builder.setSpout("clicks", spout({"n", "name", "key"}, {{20, "c", "k"}, {2.5, "d", "k"}}));
  builder.setBolt("match", naming(Pattern::begin("any").times(4)).breakTiesBy(std::move(tieBreakers)), 3)
      .fieldsGrouping("views", {"key"})
      .fieldsGrouping("clicks", {"key"});
  builder.setBolt("capture", capture).globalGrouping("match").globalGrouping("match", "late-clicks");
  run(builder);
  Lines names;
  for (const Tuple& row : capture.tuples()) names.push_back(row.get<std::string>("name"));
  return names;
}

TEST(PatternMatcher, OrdersTiesByTieBreakersThenInputThenValues) {
  EXPECT_THAT(orderOfTies({}), ElementsAre("xx y d c"));
  EXPECT_THAT(orderOfTies({"n"}), ElementsAre("y d c xx"));
}

TEST(PatternMatcher, TakesAKeyInAnyOrderAndAnyGroupingThatKeepsItWhole) {
  const std::vector<std::tuple<Fields, Fields, int, std::size_t>> cases{
      {{"key", "name"}, {"name"}, 4, 2}, {{"key", "name"}, {"name", "key"}, 4, 2}, {{}, {"name", "key"}, 1, 4}};
  for (const auto& [key, grouping, tasks, matches] : cases) {
    const CaptureBolt capture;
    TopologyBuilder builder;
    builder.setSpout("events", words("a1 b2 a1 b2 c3"));
    builder.setBolt("match", naming(Pattern::begin("any").times(2)).groupBy(key), tasks)
        .fieldsGrouping("events", grouping);
    builder.setBolt("capture", capture).globalGrouping("match");
    run(builder);
    EXPECT_EQ(capture.tuples().size(), matches);
  }
}

TEST(PatternMatcher, MarksMatchesBelowASamplerAsUnfitForEstimates) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("events", words("a1 b2"));
  builder.setBolt("sample", BernoulliSampler{1.0}).shuffleGrouping("events");
  builder.setBolt("match", naming(aThenB())).globalGrouping("sample");
  builder.setBolt("capture", capture).globalGrouping("match");
  run(builder);
  EXPECT_TRUE(capture.tuples().at(0).lineage().weightLost);
}

TEST(PatternLimits, EvictTheOldestPartialMatches) {
  const Rig rig{naming(aThenB()).maxPartialMatches(2), words("a1 a2 a3 a4 b5")};
  const ComponentStats stats = rig.finish();
  EXPECT_THAT(rig.on(kEvictedStream), ElementsAre("a1", "a2"));
  EXPECT_THAT(rig.on(kDefaultStream), ElementsAre("a3 b5", "a4 b5"));
  EXPECT_EQ(stats.metrics.at("partial_matches_evicted"), 2);
  EXPECT_EQ(stats.errors, 1);
}

TEST(PatternLimits, EvictAllThatShareAFirstEventTogether) {
  const Rig rig{naming(a().oneOrMore().followedBy("b").where(is('b'))).maxPartialMatches(2), words("a1 a2 b3")};
  rig.finish();
  EXPECT_THAT(rig.on(kEvictedStream), ElementsAre("a1 a2", "a1"));
  EXPECT_THAT(rig.on(kDefaultStream), ElementsAre("a2 b3"));
}

TEST(PatternLimits, FailALocalRunThatHasNoPlaceForWhatIsEvicted) {
  EXPECT_THAT(failureOf(Rig{naming(aThenB()).maxPartialMatches(2), words("a1 a2 a3"), {kDefaultStream}}.builder),
              AllOf(HasSubstr("'match'"), HasSubstr(R"(the key (key: "k"))"), HasSubstr("maxPartialMatches(2)"),
                    HasSubstr("'evicted'")));
  EXPECT_EQ((Rig{naming(aThenB()).maxPartialMatches(2), words("a1 a2"), {kDefaultStream}}.finish().errors), 0);
}

TEST(PatternLimits, EvictAPartialMatchThatNeverStopsGrowing) {
  std::string script = "a0";
  for (int time = 1; time < 10'000; ++time) script += " b" + std::to_string(time);
  const Pattern endless = aThenB().oneOrMore().consecutive().next("c").where(is('c'));
  EXPECT_THAT(failureOf(Rig{naming(endless), words(script), {kDefaultStream}}.builder),
              HasSubstr("has reached the limit of 10000 events"));
}

TEST(PatternLimits, MatchTheOldestEventsEarlyWhenTooManyWait) {
  const Rig rig{naming(aThenB()).maxBufferedEvents(2), words("b3 a2 a5 a1 b6 a4 a3")};
  const ComponentStats stats = rig.finish();
  EXPECT_THAT(rig.on(kDefaultStream), ElementsAre("a2 b3", "a4 b6", "a5 b6"));
  EXPECT_THAT(rig.on(kLateStream), ElementsAre("a1", "a3"));
  EXPECT_EQ(stats.metrics.at("events_matched_early"), 3);
  EXPECT_EQ(stats.errors, 1);
}

TEST(PatternLimits, RememberWhatWasMatchedEarlyThoughNothingElseIsKept) {
  const Rig rig{naming(aThenB()).maxBufferedEvents(1), words("b5 b5 a4")};
  rig.finish();
  EXPECT_THAT(rig.on(kLateStream), ElementsAre("a4"));
}

TEST(PatternLimits, LeaveAQuietKeyNoMoreRoomThanItNeeds) {
  internal::Sequence sequence;
  sequence.partials.resize(1'000);
  sequence.partials.resize(1);
  sequence.trim();
  EXPECT_EQ(sequence.partials.capacity(), 1);
}

TEST(PatternMistakes, AreRefusedByNameWhenTheTopologyIsBuilt) {
  Pattern tooLong = a();
  for (int step = 0; step < 50; ++step) tooLong.next(std::to_string(step));
  const std::vector<std::pair<Pattern, std::string>> cases{
      {a().next(""), "step 2 of the pattern has no name"},
      {a().next("a"), "step 'a' of the pattern comes twice"},
      {a().where(std::function<bool(const Tuple&)>{}), "step 'a' of the pattern has an empty function"},
      {a().times(0), "step 'a' of the pattern cannot come from 0 to 0 times"},
      {a().times(3, 2), "cannot come from 3 to 2 times"},
      {a().timesOrMore(-1), "cannot come -1 times"},
      {a().times(1, 10'001), "repeats too often"},
      {a().times(10'000).next("b"), "needs 10001 events"},
      {a().consecutive(), "step 'a' of the pattern is consecutive, but does not repeat"},
      {a().optional().next("b").times(0, 2), "all steps of the pattern are optional"},
      {a().notFollowedBy("x"), "step 'x' of the pattern is a notFollowedBy that may end a match, so within()"},
      {a().notFollowedBy("x").followedBy("b").optional(), "may end a match"},
      {a().notFollowedBy("x").oneOrMore().within(1s), "cannot repeat or be optional"},
      {a().notFollowedBy("x").optional().within(1s), "cannot repeat or be optional"},
      {a().optional().notFollowedBy("x").followedBy("b"), "some step before it must not be optional"},
      {a().notFollowedBy("x").next("b"), "step 'b' of the pattern is a next, which leaves no room for the 'x'"},
      {a().within(0s), "within() must be positive"},
      {a().within(24h * 40'000), "within() must be 100 years at most"},
      {a().next("large").skipToFirst("lrage"), "no step 'lrage'; did you mean 'large'?"},
      {aThenB().optional().skipToLast("b"), "step 'b' of the pattern may have no event"},
      {tooLong, "a pattern may have 50 steps, not 51"},
  };
  for (const auto& [pattern, cause] : cases) {
    EXPECT_THAT(refusalOf(naming(pattern)), AllOf(HasSubstr("'match'"), HasSubstr(cause)));
  }
}

TEST(PatternMistakes, InTheMatcherAreRefusedToo) {
  EXPECT_THAT(refusalOf(naming(a()).groupBy({"kye"})), HasSubstr("no field 'kye'; did you mean 'key'?"));
  EXPECT_THAT(refusalOf(naming(a()).breakTiesBy({"serial"})), HasSubstr("no field 'serial'"));
  EXPECT_THAT(refusalOf(naming(a()).maxPartialMatches(0)), HasSubstr("maxPartialMatches() must be positive"));
  EXPECT_THAT(refusalOf(naming(a()).maxBufferedEvents(-1)), HasSubstr("maxBufferedEvents() must be positive"));
  EXPECT_THAT(refusalOf(naming(a()).select({"x"}, {})), HasSubstr("select() was given an empty function"));
  EXPECT_THAT(refusalOf(naming(a()).selectPartial({"x"}, {})), HasSubstr("selectPartial() was given an empty"));
  EXPECT_THAT(refusalOf(PatternMatcher{Pattern::begin("key")}.groupBy({"key"})),
              HasSubstr("step 'key' of the pattern has the name of another field"));

  TopologyBuilder builder;
  builder.setSpout("events", words(""));
  builder.setBolt("match", naming(a()), 2).fieldsGrouping("events", {"name"});
  EXPECT_THAT(failureOf(builder), HasSubstr("give each input a fieldsGrouping by (key)"));
}

TEST(PatternMistakes, ThatShowOnlyInARunNameTheStepAndTheEvent) {
  const auto failureWith = [](const std::function<bool(const Tuple&, const Match&)>& condition) {
    return failureOf(Rig{naming(a().next("b").where(condition)), words("a1 b2")}.builder);
  };
  EXPECT_THAT(failureWith([](const Tuple& event, const Match&) { return event.get<int>("name") > 0; }),
              HasSubstr(R"(a condition of step 'b' failed on {"key":"k","name":"b2"}: field 'name')"));
  EXPECT_THAT(failureWith([](const Tuple&, const Match& soFar) { return soFar.events("aa").empty(); }),
              HasSubstr("the pattern has no step 'aa'"));
  EXPECT_THAT(failureWith([](const Tuple&, const Match& soFar) { return soFar.last("b").isNull(0); }),
              HasSubstr("step 'b' has no event in this match"));
  EXPECT_THAT(failureOf(Rig{PatternMatcher{a()}, numbers(1)}.builder), HasSubstr("has no event time"));
}

TEST(PatternMistakes, InASelectFunctionNameItAndTheEvent) {
  const auto failureWith = [](const PatternMatcher& matcher) {
    return failureOf(Rig{matcher, words("a1 b2 a3")}.builder);
  };
  const auto emitB = [](const Match& match, BasicCollector& out) { out.emit(match.first("b").get<Value>("name")); };
  EXPECT_THAT(
      failureWith(naming(aThenB().within(5s)).selectPartial({"name"}, emitB)),
      HasSubstr(R"(selectPartial() failed on a partial match that ends with {"key":"k","name":"a3"}: step 'b')"));
  EXPECT_THAT(failureWith(naming(aThenB()).select({"name", "more"}, emitB)),
              HasSubstr(R"(select() failed on a match that ends with {"key":"k","name":"b2"}: )"));
}

TEST(PatternCheckpoints, FitOnlyThePatternThatMadeThem) {
  const TempDir folder;
  const Config config = durable(folder, kNoPeriodicCheckpoints);
  {
    const Rig rig{naming(aThenB().within(9s)), words("a1 b2 a3 |4", false)};
    LocalCluster cluster{rig.builder, config};
    ASSERT_TRUE(rig.capture.waitFor(1, kPatience));
    cluster.suspend();
    cluster.wait();
  }
  const std::string saved = "was saved for the pattern begin(a).followedBy(b).within(9s) by (key) over (key, name), ";
  for (const PatternMatcher& changed :
       {naming(aThenB().within(8s)), naming(a().next("b").within(9s)), naming(a().followedBy("c").within(9s)),
        naming(aThenB().times(2).within(9s)), naming(aThenB().optional().within(9s)),
        naming(aThenB().within(9s).skipToNext()), naming(aThenB().within(9s)).groupBy({"name"}),
        naming(aThenB().within(9s)).breakTiesBy({"name"})}) {
    EXPECT_THAT(failureOf(Rig{changed, words("")}.builder, config), HasSubstr(saved + "and does not fit the pattern"));
  }
  const Rig resumed{naming(aThenB().within(9s)).maxPartialMatches(5), words("b5")};
  run(resumed.builder, config);
  EXPECT_THAT(resumed.on(kDefaultStream), ElementsAre("a3 b5"));
}

TEST(PatternCheckpoints, KeepTheInputThatEachEventCameFrom) {
  const TempDir folder;
  const auto from = [](const char* source) { return [=](const Tuple& in) { return in.sourceComponent() == source; }; };
  const Pattern pattern = Pattern::begin("order").where(from("orders")).next("payment").where(from("payments"));
  const CaptureBolt capture;
  const auto topology = [&](const std::string& payments, bool finishes) {
    const auto order = [finishes, isDone = finishes](SpoutCollector& out) mutable {
      if (finishes) return out.finish();
      for (int time = 1; !isDone && time < 8; time += 2) out.at(second(time)).emit(time, "k");
      isDone = true;
      out.watermark(second(4));
    };
    TopologyBuilder builder;
    builder.setSpout("payments", words(payments, finishes));
    builder.setSpout("orders", ScriptedSpout{{.fields = {"n", "key"}, .next = order}});
    builder.setBolt("match", PatternMatcher{pattern}).globalGrouping("payments").globalGrouping("orders");
    builder.setBolt("capture", capture).globalGrouping("match");
    return builder;
  };
  {
    LocalCluster cluster{topology("p2 |4", false), durable(folder, kNoPeriodicCheckpoints)};
    ASSERT_TRUE(capture.waitFor(1, kPatience));
    cluster.suspend();  // with order 3 in a partial match, and orders 5 and 7 waiting
    cluster.wait();
  }
  run(topology("p4 p8", true), durable(folder, kNoPeriodicCheckpoints));
  Lines orders;
  for (const Tuple& row : capture.tuples()) orders.push_back(row.get<Value>("order").toJson());
  EXPECT_THAT(orders, ElementsAre(R"({"n":1,"key":"k"})", R"({"n":3,"key":"k"})", R"({"n":7,"key":"k"})"));
}

TEST(PatternCheckpoints, KeepNothingOfKeysThatAreDone) {
  const auto bytesAfter = [](int keys) {
    const TempDir folder;
    std::string script;
    for (int key = 0; key < keys; ++key) script.append(key % 2 == 0 ? " a" : " x").append(std::to_string(key));
    const Rig rig{naming(aThenB().within(5s)).groupBy({"name"}), words(script)};
    return run(rig.builder, durable(folder, kNoPeriodicCheckpoints)).checkpoints.lastBytes;
  };
  EXPECT_LT(bytesAfter(2'000), bytesAfter(2) + 100);
}

TEST(PatternCheckpoints, ReadAndWriteTheFirstFormat) {
  const auto stored = [](char name, int time) {
    return Values{Bytes{std::byte{0xa1}, static_cast<std::byte>(name)}, 1, detail::Heritage::kTimed, second(time)};
  };
  const Value buffer = std::vector<Values>{{stored('b', 9), 0}};
  const Value partials = std::vector<Values>{{2, true, std::vector<Values>{{4, 0, 0}}}};
  const Value saved =
      Values{5, second(8), second(10), second(16), buffer, std::map<int, Values>{{4, stored('a', 7)}}, partials};

  auto sequence = saved.as<internal::Sequence>();
  EXPECT_EQ(Value{sequence}, saved);
  sequence.revive({std::make_shared<const StreamSchema>(StreamSchema{"events", "default", {"name"}})}, 2);
  EXPECT_EQ(Value{sequence}, saved);
  EXPECT_EQ(sequence.partials.at(0).events.at(0).get<std::string>("name"), "a");
  EXPECT_EQ(sequence.buffer.earliest(), second(9));
  EXPECT_EQ(sequence.due, second(10));
  EXPECT_EQ(sequence.expiry, second(16));
}

}  // namespace
}  // namespace bora::test
