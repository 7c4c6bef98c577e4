// The saved state of operators. A topology is suspended halfway through its input, the records of its checkpoint are
// replaced, and it goes on from there to its end.
//
// After the choices, each record of the input is the digit of its file, its key, "<is>", its value and "<end>". There
// are no lengths, so that the fuzzer can make a value grow.
#include <bora/estimator.hpp>
#include <bora/file_spout.hpp>
#include <bora/line_spout.hpp>
#include <bora/pattern.hpp>
#include <bora/samplers.hpp>
#include <bora/sketch_aggregators.hpp>
#include <bora/state.hpp>
#include <bora/testing.hpp>
#include <bora/window_aggregate.hpp>
#include <bora/windowed_bolt.hpp>

#include "sql/lowering/add_query.hpp"
#include "sql/plan/optimiser.hpp"
#include "sql/syntax/analyser.hpp"
#include "state/records.hpp"
#include "streams/counting_spout.hpp"
#include "tests/durability/fake_file_system.hpp"
#include "tests/fuzz/events.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/waiting.hpp"
#include "worker/local_run.hpp"

namespace bora::fuzz {
namespace {

using namespace std::chrono_literals;
using test::MemoryCatalog;

constexpr std::string_view kKeyEnd = "<is>";
constexpr std::string_view kRecordEnd = "<end>";
constexpr int kRowsBeforeSaving = 9;
/// Of the spout "bounded", and of the table "t".
constexpr int kBoundedRows = 3;

/// Adds components of so many tasks that read the tables "l" and "r".
using Wire = std::function<void(TopologyBuilder&, MemoryCatalog&, int tasks)>;

/// Reads what it is given, as a real sink would.
class JsonSink final : public Bolt {
 public:
  void execute(const Tuple& in, Collector& out) override {
    std::ignore = in.toJson();
    out.ack(in);
  }
};

class EveryKindOfState final : public BasicBolt {
 public:
  void prepare(TaskContext& context) override {
    State& state = context.state();
    sums_ = state.value<double>("sums");
    keys_ = state.list<std::string>("keys", {.expireAfter = std::chrono::years{100}});
    times_ = state.map<std::int64_t, Time>("times");
    timers_ = state.timers("ends", TimeDomain::Event);
    seen_ = state.byTask<std::int64_t>("seen");
    last_ = state.broadcast<Values>("last");
  }
  void execute(const Tuple& in, BasicCollector& /*out*/) override {
    const auto key = in.get<std::string>("k");
    sums_[key] += in.get<double>("x");
    keys_.add(key, key);
    times_.put(key, in.get<std::int64_t>("n"), in.eventTime());
    timers_.set(key, in.eventTime() + 3s);
    seen_->push_back(in.get<std::int64_t>("n"));
    *last_ = in.values();
  }
  void onTimer(const Timer& timer, BasicCollector& /*out*/) override { times_.erase(timer.key, 1); }
  void finish(BasicCollector& /*out*/) override {
    sums_.forEach([&](const Key& key, double /*sum*/) { std::ignore = keys_.get(key); });
    times_.forEachKey([&](const Key& key) { times_.forEach(key, [](auto... /*entry*/) {}); });
  }

 private:
  ValueState<double> sums_;
  ListState<std::string> keys_;
  MapState<std::int64_t, Time> times_;
  Timers timers_;
  TaskState<std::vector<std::int64_t>> seen_;
  TaskState<Values> last_;
};

class WindowReader final : public WindowedBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"row"}); }
  void execute(const TupleWindow& window, BasicCollector& out) override {
    for (const Tuple& tuple : window.get()) out.emit(tuple.toJson());
  }
};

void addTableSpout(TopologyBuilder& builder, const MemoryCatalog& catalog, const std::string& name) {
  const sql::Table::Source source = catalog.find(name)->source({0, 1, 2, 3, 4}, 0);
  SpoutDeclarer spout = builder.setSpout(name, source.spout);
  source.configure(spout);
}

/// `bolt` takes the events by their key.
template <class Source>
Wire throughBolt(const Source& bolt, const Fields& tables = {"l"}, bool emits = true) {
  return [=](TopologyBuilder& builder, MemoryCatalog& catalog, int tasks) {
    BoltDeclarer declarer = builder.setBolt("bolt", bolt, tasks);
    for (const std::string& table : tables) {
      addTableSpout(builder, catalog, table);
      declarer.fieldsGrouping(table, {"k"});
    }
    if (emits) builder.setBolt("sink", JsonSink{}).globalGrouping("bolt");
  };
}

Wire throughQuery(std::string script) {
  return [script = std::move(script)](TopologyBuilder& builder, MemoryCatalog& catalog, int tasks) {
    sql::addQuery(builder, sql::optimise(sql::analyse(script, catalog).back().result),
                  {[] { return std::make_unique<JsonSink>(); }},
                  {.parallelism = tasks, .script = std::make_shared<const std::string>(script)});
  };
}

/// Its progress is its state. It must emit `kBoundedRows`.
template <class Source>
Wire fromSpout(const Source& spout) {
  return [=](TopologyBuilder& builder, MemoryCatalog& catalog, int tasks) {
    builder.setSpout("bounded", spout, tasks);
    addTableSpout(builder, catalog, "l");
    builder.setBolt("sink", JsonSink{}).globalGrouping("bounded").globalGrouping("l");
  };
}

std::vector<Wire> spoutWires() {
  using internal::CountingSpout;
  std::string utf16 = "\xff\xfe";
  for (const char letter : std::string_view{"k\na\nb\nc\n"}) utf16 += {letter, '\0'};
  return {fromSpout(FileSpout{scratchFile("utf16.csv", utf16).native()}),
          fromSpout(FileSpout{scratchFile("rows.json", R"([{"n":1},{"n":2},{"n":3}])").native()}.splitBytes(8)),
          fromSpout(LineSpout{scratchFile("lines.txt", "one\r\ntwo\r\nthree").native()}.splitBytes(8)),
          fromSpout(ListSpout{{"n"}, {{1}, {2}, {3}}}),
          fromSpout(CountingSpout{kBoundedRows * CountingSpout::kRunLength})};
}

std::vector<Wire> operatorWires() {
  const auto aggregate = [](Windows windows) {
    return WindowAggregate{std::move(windows)}.groupBy({"k"}).count().sum("n").min("x").variance("x").top(2, "n",
                                                                                                          {"b"});
  };
  const auto join = [](auto bolt) {
    return throughBolt(bolt.left("l", {"k"}).right("r", {"k"}).kind(JoinKind::Full), {"l", "r"});
  };
  const auto isEven = [](const Tuple& event) { return event.get<bool>("b"); };
  const Pattern pattern = Pattern::begin("even").where(isEven).times(1, 2).followedBy("any").times(3).within(8s);
  return {throughBolt(EveryKindOfState{}, {"l"}, false),
          fromSpout(FileSpout{scratchFile("rows.csv", "k,n\na,1\nb,2\na,3\n").native()}.splitBytes(8)),
          throughBolt(aggregate(Tumbling{4s}).allowLateness(3s).refine(Refinement::Retracting)),
          throughBolt(aggregate(Sliding{6s, 2s})),
          throughBolt(aggregate(Session{3s}).aggregate(ApproxDistinct{"n"})),
          throughBolt(aggregate(SlidingCount{4, 2})),
          join(WindowJoin{Sliding{4s, 2s}}),
          join(WindowJoin{Session{3s}}),
          join(IntervalJoin{-1s, 2s}),
          throughBolt(Windowed{WindowReader{}, Sliding{4s, 2s}}),
          throughBolt(Windowed{WindowReader{}, 4, 2}),
          throughBolt(PatternMatcher{pattern}.groupBy({"k"}))};
}

template <class Sampler>
Wire throughEstimator(const Sampler& sampler, const Estimator& estimator) {
  return [=](TopologyBuilder& builder, MemoryCatalog& catalog, int tasks) {
    addTableSpout(builder, catalog, "l");
    builder.setBolt("sampler", sampler, tasks).fieldsGrouping("l", {"k"});
    builder.setBolt("estimator", estimator, tasks).fieldsGrouping("sampler", {"k"});
    builder.setBolt("sink", JsonSink{}).globalGrouping("estimator");
  };
}

std::vector<Wire> samplingWires() {
  const Estimator estimator = Estimator{}.groupBy({"k"}).count().mean("x").variance("x").quantile("x", 0.5).max("n");
  return {throughEstimator(BernoulliSampler{0.7}, estimator),
          throughEstimator(SystematicSampler{2}, Estimator{estimator}.window(Sliding{6s, 3s})),
          throughEstimator(KeyHashSampler{{"n"}, 0.7}, estimator),
          throughEstimator(ReservoirSampler{2}.window(Tumbling{3s}), Estimator{estimator}.window(Tumbling{12s})),
          throughBolt(Estimator{}.groupBy({"k"}).distinct("n").proportion("b").window(Session{3s})),
          throughBolt(StratifiedSampler{{"k"}, 4}.neyman("x")),
          throughBolt(CongressionalSampler{{"k", "b"}, 4}),
          throughBolt(PrioritySampler{"x", 3}),
          throughBolt(QuotaSampler{{"k"}, 2})};
}

std::vector<Wire> queryWires() {
  const std::string calls = "count(DISTINCT n), sum(n), avg(x), min(k), max(ts), stddev(x), bool_or(b) FROM l ";
  return {throughQuery("SELECT k, " + calls + "GROUP BY k"),
          throughQuery("SELECT k, " + calls + "GROUP BY k, hop(ts, INTERVAL '2 s', INTERVAL '4 s')"),
          throughQuery("SELECT approx_top_k(k, 2), approx_percentile(x, 0.5), sum(x) FROM l GROUP BY tumble(ts, "
                       "INTERVAL '1 min')"),
          throughQuery("SELECT k, count(*) AS c FROM l GROUP BY k, tumble(ts, INTERVAL '5 s') ORDER BY c LIMIT 1"),
          throughQuery("SELECT DISTINCT k, n FROM l"),
          throughQuery("SELECT k, n FROM l LIMIT 12"),
          throughQuery("SELECT l.x, r.b FROM l JOIN r ON l.n = r.n AND l.x < r.x"),
          throughQuery("SELECT l.x, t.b FROM l LEFT JOIN t ON l.n = t.n")};
}

/// A topology, and the checkpoint that it leaves halfway.
class Scenario {
 public:
  explicit Scenario(const Wire& wire) {
    const test::TableOptions stream{false, kEventTimeColumn, 2s, true, false};
    const std::array tables{&catalog_.add("l", kEventSchema, events(0, kRowsBeforeSaving), stream),
                            &catalog_.add("r", kEventSchema, events(0, kRowsBeforeSaving), stream)};
    catalog_.add("t", kEventSchema, events(0, kBoundedRows), {.isParallel = false});
    Config config;
    config.set("state.dir", kRoot).set("topology.guarantee", "exactly-once").set("topology.seed", 1);
    config.set("topology.max.replays", 0);
    for (const int tasks : {1, 2}) {
      TopologyBuilder builder;
      wire(builder, catalog_, tasks);
      topologies_.push_back(std::make_shared<const internal::Topology>(builder, config));
    }
    test::FakeFileSystem disk;
    {
      internal::LocalRun run{topologies_.front(), {.disk = &disk}};
      require(test::eventually([&] { return hasReadFirstRows(run.stats()); }), "the first rows are read");
      run.suspend();
      require(run.waitFor(test::kPatience), "the topology is suspended");
      if (const auto failure = run.failure()) throw std::logic_error{*failure};
    }
    keepCheckpoint(disk);
    for (test::MemoryTable* const table : tables) {
      table->append(events(kRowsBeforeSaving, 2 * kRowsBeforeSaving));
      table->close();
    }
  }

  [[nodiscard]] const std::string& savedRecords() const { return savedRecords_; }

  /// Whether the run succeeds.
  [[nodiscard]] bool resume(Input input) const {
    const auto topology = topologies_[input.choose(topologies_.size())];
    test::FakeFileSystem disk;
    writeCheckpoint(disk, input);
    return unlessRefused([&] {
      internal::LocalRun run{topology, {.disk = &disk}};
      require(run.restored() != nullptr && run.waitFor(test::kPatience), "the restored topology ends");
      if (const auto failure = run.failure()) throw Error{*failure};
    });
  }

 private:
  static constexpr const char* kRoot = "/state";

  /// A query's spouts may emit fewer rows than they read, so those are counted at the tables.
  [[nodiscard]] bool hasReadFirstRows(const TopologyStats& stats) const {
    std::size_t read = stats.components.contains("bounded") ? stats.components.at("bounded").emitted : 0;
    for (const std::string& name : catalog_.names()) {
      read += dynamic_cast<const test::MemoryTable&>(*catalog_.find(name)).rowsRead();
    }
    std::size_t rows = 0;
    for (const internal::ComponentSpec& spec : topologies_.front()->components()) {
      if (spec.isSpout) rows += spec.config.contains("topology.watermark.delay.ms") ? kRowsBeforeSaving : kBoundedRows;
    }
    return read == rows;
  }

  void keepCheckpoint(internal::FileSystem& disk) {
    internal::StateFolder folder{disk, kRoot};
    folder_ = folder.latest().value().folder;
    const internal::StoredCheckpoint checkpoint{disk, folder.root() / folder_};
    manifest_ = checkpoint.manifest();
    manifest_.previous.clear();
    std::ranges::sort(manifest_.parts, {}, &internal::TaskPart::component);
    for (const internal::TaskPart& part : manifest_.parts) {
      for (const internal::StoredFile& file : part.files) {
        readRecords(checkpoint, file, [&](std::string_view key, std::string_view value) {
          savedRecords_.append(1, digitFor(fileCount_)).append(key).append(kKeyEnd).append(value).append(kRecordEnd);
        });
        ++fileCount_;
      }
    }
  }

  void writeCheckpoint(internal::FileSystem& disk, Input input) const {
    std::vector<internal::RecordBuffer> files(fileCount_);
    while (!input.rest().empty()) {
      Input record{input.upTo(kRecordEnd)};
      internal::RecordBuffer& file = files[record.choose(fileCount_)];
      const std::string_view key = record.upTo(kKeyEnd);
      file.put(key, record.rest());
    }
    internal::StateFolder folder{disk, kRoot};
    folder.claim(manifest_.topology);
    internal::Manifest manifest = manifest_;
    auto records = files.begin();
    for (TaskId task = 0; internal::TaskPart & part : manifest.parts) {
      internal::CheckpointWriter writer{disk, kRoot, folder_, ++task};
      for (internal::StoredFile& file : part.files) file = (records++)->drainInto(writer, file.name);
    }
    folder.writeManifest(folder_, manifest);
  }

  MemoryCatalog catalog_;
  /// With the number of tasks that saved, and with another.
  std::vector<std::shared_ptr<const internal::Topology>> topologies_;
  std::string folder_;
  internal::Manifest manifest_;
  std::size_t fileCount_ = 0;
  std::string savedRecords_;
};

/// Makes each scenario when it is first needed, so that a single input is quick to repeat.
template <std::vector<Wire> (*Wires)()>
Target restoreTarget(std::string_view name) {
  static constexpr auto kWires = []() -> const std::vector<Wire>& {
    static const std::vector<Wire> wires = Wires();
    return wires;
  };
  static constexpr auto kScenario = [](std::size_t choice) -> const Scenario& {
    static std::map<std::size_t, Scenario> made;
    return made.try_emplace(choice, kWires()[choice]).first->second;
  };
  const auto read = [](Input input) {
    const Scenario& scenario = kScenario(input.choose(kWires().size()));
    return scenario.resume(input);
  };
  const auto seeds = [] {
    Seeds all;
    while (all.size() < kWires().size())
      all.push_back(digitFor(all.size()) + ('0' + kScenario(all.size()).savedRecords()));
    return all;
  };
  return {name, read, seeds};
}

}  // namespace

Targets restoreTargets() {
  return {restoreTarget<operatorWires>("restore_operators"), restoreTarget<samplingWires>("restore_sampling"),
          restoreTarget<queryWires>("restore_sql"), restoreTarget<spoutWires>("restore_spouts")};
}

}  // namespace bora::fuzz
