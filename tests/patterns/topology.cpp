// Matches a scene on two workers under exactly-once, and writes its rows to files in FOLDER.
//
//   pattern_topology FOLDER endless|finish [condition|select]
//
// "endless" goes slowly and never ends. The last word names the function of a further matcher that throws.
#include <bora/bora.hpp>

#include "tests/patterns/scene.hpp"

namespace bora::test {
namespace {

class RowWriter : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"row"}); }
  void execute(const Tuple& in, BasicCollector& out) override {
    out.emit(rowOf(in.sourceStream(), in.values(), in.eventTime()));
  }
};

/// Throws at an event in the middle of the scene, when the topology has long been running.
PatternMatcher faultyMatcher(const std::string& fault) {
  const auto accepts = [fault](std::string_view function, const Tuple& event) {
    if (function == fault && event.get<std::int64_t>("id") % kIdsPerValue == 150) throw Error{"a fault in " + fault};
    return true;
  };
  const Pattern any = Pattern::begin("any").where([=](const Tuple& event) { return accepts("condition", event); });
  return PatternMatcher{any}.select(
      {"fine"}, [=](const Match& match, BasicCollector& out) { out.emit(accepts("select", match.first("any"))); });
}

}  // namespace
}  // namespace bora::test

BORA_TOPOLOGY(builder, config, args) {
  using namespace bora::test;
  const Scene scene = sceneOfJob();
  builder.setSpout("events",
                   EventSpout{scene.events(), args.at(1) == "endless" ? Pace{10, bora::Time::min()} : Pace{}});
  scene.addMatchers(builder, "events", 2, builder.setBolt("rows", RowWriter{}));
  builder.setBolt("files", bora::FileSink{args.at(0)}).globalGrouping("rows");
  builder.setBolt("faulty", faultyMatcher(args.size() > 2 ? args[2] : "")).globalGrouping("events", "left");
  config.setNumWorkers(2);
  config.set("topology.guarantee", "exactly-once").set("topology.state.checkpoint.interval.ms", 50);
}
