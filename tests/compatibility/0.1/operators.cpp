// Each operator with state that takes C++, from events.csv into the folder `out`. operators.yaml has the others.
#include <set>

#include <bora/bora.hpp>

using namespace std::chrono_literals;

namespace {

struct Event {
  std::int64_t id = 0;
  std::string who;
  std::int64_t amount = 0;
};

struct Visitors {
  using Accumulator = std::set<std::string>;
  bora::Fields fields() const { return {"visitors"}; }
  void check(const bora::OutputDeclarer&) const {}
  void prepare(bora::TaskContext&) {}
  std::string_view read(const bora::Tuple& in) const { return in.get<std::string_view>("who"); }
  void add(Accumulator& users, std::string_view user) const { users.emplace(user); }
  void merge(Accumulator& users, const Accumulator& more) const { users.insert(more.begin(), more.end()); }
  bora::Values result(const Accumulator& users) const { return {users.size()}; }
};
static_assert(bora::Aggregator<Visitors>);

class Bursts : public bora::WindowAssigner {
  void assign(const bora::Tuple&, bora::Time time, std::vector<bora::Window>& windows) const override {
    windows.push_back({.start = time, .end = time + 2min});
  }
  bool merges() const override { return true; }
};

class Sizes : public bora::WindowedBolt {
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"all", "new", "expired", "first"}); }
  void prepare(bora::TaskContext&) override {}
  void execute(const bora::TupleWindow& window, bora::BasicCollector& out) override {
    if (window.start() >= window.end()) throw bora::Error{"an empty window"};
    out.emit(window.get().size(), window.getNew().size(), window.getExpired().size(), window.get()[0].get<int>("id"));
  }
  void tick(bora::BasicCollector&) override {}
  void onTimer(const bora::Timer&, bora::BasicCollector&) override {}
  void flush(bora::BasicCollector&) override {}
  void finish(bora::BasicCollector&) override {}
  void cleanup() override {}
};

/// Adds bolts that read the events and write to the sink.
struct Wirer {
  template <class Bolt>
  bora::BoltDeclarer add(const std::string& id, Bolt bolt) {
    sink.shuffleGrouping(id);
    return builder.setBolt(id, bolt);
  }

  bora::TopologyBuilder& builder;
  bora::BoltDeclarer sink;
};

void addWindows(Wirer& wirer) {
  const auto all = [](bora::Windows shape) {
    return bora::WindowAggregate{shape}.groupBy({"shop"}).count().count("who").sum("amount").mean("amount").min("amount")
        .max("amount").variance("amount").top(2, "amount", {"id"}).aggregate(Visitors{});
  };
  const bora::Windows shapes[] = {bora::Tumbling{1h, 10min}, bora::Sliding{20min, 10min, 1min}, bora::Session{2min},
                                  bora::CalendarDays{"Asia/Tokyo"}, bora::GlobalWindow{}, bora::TumblingCount{50},
                                  bora::SlidingCount{50, 25}, std::make_shared<Bursts>()};
  for (const bora::Windows& shape : shapes) {
    wirer.add("window-" + std::to_string(&shape - shapes), all(shape)).fieldsGrouping("events", {"shop"});
  }
  using enum bora::Refinement;
  for (const bora::Refinement how : {Discarding, Accumulating, Retracting}) {
    const bora::Trigger trigger{.earlyPeriod = {}, .earlyCount = 30, .latePeriod = 1h, .lateCount = 1};
    wirer.add("panes-" + std::to_string(int(how)), all(bora::Tumbling{1h}).trigger(trigger).allowLateness(1min).refine(how))
        .globalGrouping("events");
  }
  wirer.sink.shuffleGrouping("window-0", bora::kLateStream);
  wirer.add("by-time", bora::Windowed{Sizes{}, bora::Sliding{20min, 5min}}).globalGrouping("events");
  wirer.add("by-count", bora::Windowed{Sizes{}, 100, 30}.byEventTime()).globalGrouping("events");
  // Their results depend on the clock, so they are only built.
  all(bora::Tumbling{1s}).byProcessingTime();
  bora::Windowed{Sizes{}, 100, 5s}.byProcessingTime();
}

void addJoins(Wirer& wirer) {
  const auto bothBig = [](const bora::Tuple& left, const bora::Tuple& right) {
    return left.get<int>("amount") + right.get<int>("amount") == 370;
  };
  wirer.builder.setBolt("copy", bora::KeyHashSampler{{"id"}, 1}).globalGrouping("events");
  wirer.add("by-window", bora::WindowJoin{bora::Tumbling{1h}}.left("events", {"who", "shop"})
      .right("copy", "default", {"who", "shop"}).kind(bora::JoinKind::Inner).where(bothBig))
      .fieldsGrouping("events", {"who"}).fieldsGrouping("copy", {"who"});
  wirer.add("by-interval", bora::IntervalJoin{-5min, 5min}.left("events", "default", {"who"}).right("copy", {"who"})
      .kind(bora::JoinKind::Full).where(bothBig)).fieldsGrouping("events", {"who"}).fieldsGrouping("copy", {"who"});
  wirer.sink.shuffleGrouping("by-window", bora::kLateLeftStream).shuffleGrouping("by-window", bora::kLateRightStream);
}

void addPatterns(Wirer& wirer) {
  using bora::Pattern;
  const auto tiny = [](const bora::Tuple& event) { return event.get<int>("amount") < 4; };
  const auto huge = [](const bora::Tuple& event) { return event.get<int>("amount") == 300; };
  const auto elsewhere = [](const bora::Tuple& event, const bora::Match& soFar) {
    return event.get<std::string>("shop") != soFar.first("a").get<std::string>("shop");
  };
  const bora::PatternMatcher::Selector ids = [](const bora::Match& match, bora::BasicCollector& out) {
    out.emit(match.last("a").get<int>("id"), match.events().size(), match.events("a").size());
  };
  const Pattern patterns[] = {
      Pattern::begin("a").where(tiny).times(2).followedBy("b").where(huge).where(elsewhere).within(10min),
      Pattern::begin("a").where(tiny).oneOrMore().consecutive().next("b").where(huge).skipPastLastEvent(),
      Pattern::begin("a").where(huge).notFollowedBy("b").where(huge).within(10min).skipToNext(),
      Pattern::begin("a").where(huge).times(1, 2).next("b").optional().followedBy("c").where(huge).skipToFirst("c"),
      Pattern::begin("a").where(huge).timesOrMore(2).followedBy("b").where(tiny).within(15min).skipToLast("b")};
  for (const Pattern& pattern : patterns) {
    const std::string id = "pattern-" + std::to_string(&pattern - patterns);
    wirer.add(id, bora::PatternMatcher{pattern}.groupBy({"who"}).breakTiesBy({"id"}).select({"a", "all", "as"}, ids)
        .selectPartial({"a", "all", "as"}, ids).maxPartialMatches(500).maxBufferedEvents(500))
        .fieldsGrouping("events", {"who"});
    wirer.sink.shuffleGrouping(id, bora::kTimedOutStream).shuffleGrouping(id, bora::kEvictedStream);
  }
}

void addStreams(bora::TopologyBuilder& builder, const bora::FileSpout& spout) {
  const auto events = bora::StreamBuilder{builder}.source<Event>("typed", spout, 1);
  const auto write = [](const auto& stream, const std::string& id) { stream.name(id).to(id + "-sink", bora::FileSink{"out"}); };
  const auto byUser = events.keyBy(&Event::who);
  const auto add = [](std::int64_t& sum, const Event& event) { sum += event.amount; };
  const auto merge = [](std::int64_t& sum, std::int64_t more) { sum += more; };

  write(byUser.reduce([](const Event& a, const Event& b) { return a.id < b.id ? a : b; }), "reduce");
  write(events.window(bora::Sliding{20min, 10min}).countByKey(), "count");
  const auto windowed = byUser.window(bora::Tumbling{1h}).allowLateness(1s).trigger({}).refine(bora::Refinement::Retracting);
  write(windowed.onLate([](bora::Stream<Event> late) { late.print(); }).aggregate<std::int64_t>(add, merge, std::negate{})
      .map([](const bora::Pane<std::string, std::int64_t>& pane) {
        return std::tuple{pane.key, pane.window.end, pane.value, pane.timing == bora::PaneTiming::OnTime, pane.retract};
      }), "aggregate");
  (void)windowed.byProcessingTime();

  const auto huge = events.filter([](const Event& event) { return event.amount == 300; }).keyBy(&Event::who);
  write(huge.join<bora::JoinKind::Left>(huge, 1s, 10min), "interval");
  write(huge.window(bora::Tumbling{30min}).join(huge), "window");

  using Context = bora::KeyContext<std::string, std::int64_t, std::int64_t>;
  const auto onElement = [](const Event& event, Context& context) {
    if (!context.hasState() && context.time() >= context.watermark()) context.setTimer(context.time() + 24h);
    context.cancelTimer(bora::Time{}, bora::TimeDomain::Processing);
    context.state() += event.amount + std::ssize(context.key());
  };
  const auto onTimer = [](Context& context) {
    if (context.timeDomain() == bora::TimeDomain::Event) context.emit(context.state());
    context.clearState();
  };
  write(byUser.process<std::int64_t, std::int64_t>(onElement, onTimer, bora::StateOptions{}), "process");
}

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  const auto spout = bora::FileSpout{"events.csv"}.eventTime("time").delay(30s).rate(config.get("rate", 1e6));
  builder.setSpout("events", spout);
  Wirer wirer{builder, builder.setBolt("sink", bora::FileSink{"out"})};
  addWindows(wirer);
  addJoins(wirer);
  addPatterns(wirer);
  addStreams(builder, spout);
}
