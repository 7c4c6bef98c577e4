#include "topology-api/topology.hpp"

#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// The error of a topology with a spout "numbers" and a bolt "bolt" that `wire` connects.
std::string wiringError(const std::function<void(BoltDeclarer, TopologyBuilder&)>& wire) {
  return errorOf([&] {
    TopologyBuilder builder;
    builder.setSpout("numbers", numbers(1));
    wire(builder.setBolt("bolt", relay()), builder);
    run(builder);
  });
}

TEST(Topology, UnknownNamesComeWithTheNearest) {
  EXPECT_EQ(wiringError([](auto bolt, auto&) { bolt.shuffleGrouping("numbres"); }),
            "bolt 'bolt' cannot subscribe: there is no component 'numbres'; did you mean 'numbers'?");
  EXPECT_EQ(wiringError([](auto bolt, auto&) { bolt.shuffleGrouping("numbers", "defualt"); }),
            "bolt 'bolt' cannot subscribe: 'numbers' declares no stream 'defualt'; did you mean 'default'?");
  EXPECT_EQ(wiringError([](auto bolt, auto&) { bolt.fieldsGrouping("numbers", {"m"}); }),
            "bolt 'bolt' cannot subscribe: tuples from 'numbers' have no field 'm'; did you mean 'n'?");
}

TEST(Topology, WiringMistakesAreRefused) {
  EXPECT_EQ(wiringError([](auto, auto& builder) { builder.setBolt("numbers", relay()); }),
            "duplicate id: two components are called 'numbers'");
  EXPECT_THAT(wiringError([](auto, auto& builder) { builder.setBolt("__acker", relay()); }), HasSubstr("reserved"));
  EXPECT_THAT(wiringError([](auto, auto& builder) { builder.setBolt("a\nb", relay()); }),
              HasSubstr("'a\\x0ab' is not"));
  EXPECT_THAT(wiringError([](auto, auto& builder) { builder.setBolt("b", relay(), 0); }),
              HasSubstr("executors, not 0"));
  EXPECT_THAT(wiringError([](auto bolt, auto&) { bolt.setNumTasks(-1); }), HasSubstr("tasks, not -1"));
  EXPECT_THAT(wiringError([](auto, auto&) {}), HasSubstr("bolt 'bolt' has no input"));
  EXPECT_THAT(wiringError([](auto bolt, auto&) { bolt.shuffleGrouping("bolt"); }),
              HasSubstr("no input that comes from a spout"));
  EXPECT_THAT(wiringError([](auto bolt, auto&) { bolt.directGrouping("numbers"); }), HasSubstr("is not direct"));
  EXPECT_THAT(wiringError([](auto bolt, auto&) { bolt.fieldsGrouping("numbers", {}); }),
              HasSubstr("at least one field"));
  EXPECT_THAT(wiringError([](auto bolt, auto&) { bolt.allGrouping("numbers").noneGrouping("numbers"); }),
              HasSubstr("twice"));
  EXPECT_THAT(
      wiringError([](auto bolt, auto&) { bolt.allGrouping("numbers").addConfiguration("topology.workers", 2); }),
      HasSubstr("holds for the whole topology"));
  EXPECT_EQ(failureOf(TopologyBuilder{}), "the topology has no spout");
}

TEST(Topology, DeclarationMistakesNameTheComponent) {
  TopologyBuilder twice;
  twice.setSpout("spout", ScriptedSpout{{.fields = {"a", "a"}}});
  EXPECT_EQ(failureOf(twice), "spout 'spout': stream 'default' has the field 'a' twice");

  TopologyBuilder null;
  null.setSpout("spout", [] { return std::unique_ptr<Spout>{}; });
  EXPECT_EQ(failureOf(null), "spout 'spout': its factory returned null");
}

TEST(Topology, TasksAreNumberedByNameAndDealtAmongExecutors) {
  TopologyBuilder builder;
  builder.setSpout("z", numbers(0), 4).setNumTasks(2);
  builder.setBolt("a", relay(), 2).setNumTasks(5).shuffleGrouping("z");
  const internal::Topology topology{builder, {}};
  EXPECT_THAT(topology.component("a").tasksOf(0), ElementsAre(1, 2, 3));
  EXPECT_THAT(topology.component("a").tasksOf(1), ElementsAre(4, 5));
  EXPECT_THAT(topology.component("z").tasks(), ElementsAre(6, 7));
  EXPECT_THAT(topology.component("z").executors(), ElementsAre(2, 3));
}

TEST(Topology, ADeclarerSeesTheFieldsOfItsInputs) {
  const ScriptedBasicBolt widen{{.declare = [](OutputDeclarer& out) {
    Fields fields = out.inputFields();
    fields.push_back("extra" + std::to_string(fields.size()));
    out.declare(fields);
  }}};
  TopologyBuilder builder;
  builder.setBolt("a", widen).shuffleGrouping("b").shuffleGrouping("a");
  builder.setBolt("b", widen).shuffleGrouping("c");
  builder.setSpout("c", numbers(0));
  EXPECT_THAT(internal::Topology(builder, {}).component("a").streams[0]->fields, ElementsAre("n", "extra1", "extra2"));

  builder.setBolt("mixed", widen).shuffleGrouping("b").shuffleGrouping("c");
  EXPECT_EQ(failureOf(builder),
            "bolt 'mixed': it needs the same fields from all inputs, but those of 'b' and 'c' differ");
}

}  // namespace
}  // namespace bora::test
