// The Yahoo streaming benchmark of flink/FlinkBench.java: keep the views among generated ad events, look up each ad's
// campaign, and count by campaign in windows of 10 s of event time.
#include <unordered_map>

#include <bora/streams.hpp>

#include "bench/topologies/meter.hpp"

namespace bora::bench {
namespace {

using namespace std::chrono_literals;

constexpr int kAds = 1000;
constexpr int kAdsPerCampaign = 10;
constexpr int kView = 0;
constexpr std::chrono::milliseconds kWindow = 10s;

struct AdEvent {
  int ad;
  int type;
  std::chrono::milliseconds time;
};

/// Each task makes 100 events in a millisecond of event time.
AdEvent eventOf(std::int64_t number, std::int64_t firstOfTask) {
  const std::uint64_t hash = scrambled(number);
  return {static_cast<int>((hash >> 40) % kAds), static_cast<int>((hash >> 16 & 0xFFFFFF) % 3),
          std::chrono::milliseconds{(number - firstOfTask) / 100}};
}

std::unordered_map<int, int> campaignsByAd() {
  std::unordered_map<int, int> campaigns;
  for (int ad = 0; ad < kAds; ++ad) campaigns[ad] = ad / kAdsPerCampaign;
  return campaigns;
}

/// Flink chains the filter and the lookup to its source, and `Chained` does the same. The last two are in the stream
/// API.
enum class Layout : std::uint8_t { Chained, Acked, Staged, Stream, StreamOfSpout };

class Events : public Spout {
 public:
  Events(std::int64_t perTask, Layout layout, std::shared_ptr<Meter> meter)
      : perTask_(perTask), layout_(layout), meter_(std::move(meter)) {}

  void declareOutputFields(OutputDeclarer& out) override {
    out.declare(layout_ == Layout::Staged ? Fields{"ad", "type"} : Fields{"campaign"});
  }

  void open(TaskContext& context) override {
    context_ = &context;
    first_ = next_ = perTask_ * context.taskIndex();
  }

  void nextTuple(SpoutCollector& out) override {
    while (next_ < first_ + perTask_) {
      const AdEvent event = eventOf(next_++, first_);
      if (next_ % Meter::kStep == 0) meter_->step();
      if (layout_ == Layout::Staged) return out.at(Time{event.time}).emit(event.ad, event.type);
      if (event.type != kView) continue;
      const int campaign = campaigns_.at(event.ad);
      if (layout_ == Layout::Chained) return out.at(Time{event.time}).emit(campaign);
      return out.at(Time{event.time}).emitReliable(static_cast<MessageId>(next_), campaign);
    }
    out.finish();
  }

  void fail(MessageId /*id*/) override { context_->escalate("a tuple failed, which voids the measurement"); }

 private:
  std::int64_t perTask_;
  Layout layout_;
  std::shared_ptr<Meter> meter_;
  std::unordered_map<int, int> campaigns_ = campaignsByAd();
  TaskContext* context_ = nullptr;
  std::int64_t first_ = 0;
  std::int64_t next_ = 0;
};

struct RawEvent {
  int ad;
  int type;
  std::int64_t millis;
};

RawEvent rawEventOf(std::int64_t number, std::int64_t firstOfTask) {
  const AdEvent event = eventOf(number, firstOfTask);
  return {event.ad, event.type, event.time.count()};
}

/// Emits every event as a tuple, one in each call.
class RawEvents : public Spout {
 public:
  RawEvents(std::int64_t perTask, std::shared_ptr<Meter> meter) : perTask_(perTask), meter_(std::move(meter)) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declare({"ad", "type", "millis"}); }
  void open(TaskContext& context) override { first_ = next_ = perTask_ * context.taskIndex(); }

  void nextTuple(SpoutCollector& out) override {
    if (next_ == first_ + perTask_) return out.finish();
    const RawEvent event = rawEventOf(next_++, first_);
    if (next_ % Meter::kStep == 0) meter_->step();
    out.emit(event.ad, event.type, event.millis);
  }

 private:
  std::int64_t perTask_;
  std::shared_ptr<Meter> meter_;
  std::int64_t first_ = 0;
  std::int64_t next_ = 0;
};

class Views : public BasicBolt {
 public:
  void declareOutputFields(OutputDeclarer& out) override { out.declare({"campaign"}); }
  void execute(const Tuple& in, BasicCollector& out) override {
    if (in.get<int>(1) == kView) out.emit(campaigns_.at(in.get<int>(0)));
  }

 private:
  std::unordered_map<int, int> campaigns_ = campaignsByAd();
};

std::uint64_t termOf(int campaign, std::chrono::nanoseconds time) {
  return static_cast<std::uint64_t>((campaign + 1) * ((time / kWindow) + 1));
}

std::uint64_t termOfResult(const Tuple& in) {
  return in.get<std::uint64_t>("count") *
         termOf(in.get<int>("campaign"), in.get<Time>("window_start").time_since_epoch());
}

std::uint64_t expectedChecksum(std::int64_t perTask) {
  std::uint64_t sum = 0;
  for (std::int64_t first = 0; first < perTask * kParallelism; first += perTask) {
    for (std::int64_t number = first; number < first + perTask; ++number) {
      const AdEvent event = eventOf(number, first);
      if (event.type == kView) sum += termOf(event.ad / kAdsPerCampaign, event.time);
    }
  }
  return sum;
}

Layout layoutNamed(const std::string& name) {
  if (name == "chained") return Layout::Chained;
  if (name == "acked") return Layout::Acked;
  if (name == "staged") return Layout::Staged;
  if (name == "stream") return Layout::Stream;
  if (name == "stream-of-spout") return Layout::StreamOfSpout;
  throw TopologyError{"'" + name + "' is not chained, acked, staged, stream or stream-of-spout"};
}

Stream<RawEvent> rawEvents(const StreamBuilder& streams, Layout layout, std::int64_t perTask,
                           const std::shared_ptr<Meter>& meter) {
  if (layout == Layout::StreamOfSpout)
    return streams.source<RawEvent>("events", RawEvents{perTask, meter}, kParallelism);
  // Flink gives each task one half of the numbers. Here tasks take turns, so the halves are interleaved.
  const auto generate = [perTask, meter, made = std::int64_t{0}](std::uint64_t index) mutable {
    if (++made % Meter::kStep == 0) meter->step();
    const std::int64_t first = perTask * static_cast<std::int64_t>(index % kParallelism);
    return rawEventOf(first + static_cast<std::int64_t>(index / kParallelism), first);
  };
  return streams.generate("events", static_cast<std::uint64_t>(perTask * kParallelism), generate, kParallelism);
}

/// Step for step the job of `FlinkBench.ysb`.
auto countViews(const Stream<RawEvent>& events) {
  struct View {
    int campaign;
    std::int64_t millis;
  };
  return events.filter([](const RawEvent& event) { return event.type == kView; })
      .map([campaigns = campaignsByAd()](const RawEvent& event) { return View{campaigns.at(event.ad), event.millis}; })
      .eventTime([](const View& view) { return Time{std::chrono::milliseconds{view.millis}}; }, 0ms)
      .keyBy([](const View& view) { return view.campaign; })
      .window(Tumbling{kWindow})
      .countByKey()
      .fields({"campaign", "window_start", "window_end", "count"});
}

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 2, "EVENTS chained|acked|staged|stream|stream-of-spout");
  const std::int64_t perTask = wholeNumber(args[0]) / kParallelism;
  const Layout layout = layoutNamed(args[1]);
  const auto meter = std::make_shared<Meter>(perTask * kParallelism);
  const Checksum checksum{meter, termOfResult, [perTask] { return expectedChecksum(perTask); }};

  if (layout == Layout::Stream || layout == Layout::StreamOfSpout) {
    countViews(rawEvents(StreamBuilder{builder}, layout, perTask, meter)).to("checksum", checksum);
  } else {
    builder.setSpout("events", Events{perTask, layout, meter}, kParallelism).setWatermarkDelay(0ms);
    if (layout == Layout::Staged) builder.setBolt("views", Views{}, kParallelism).shuffleGrouping("events");
    builder.setBolt("count", WindowAggregate{Tumbling{kWindow}}.groupBy({"campaign"}).count(), kParallelism)
        .fieldsGrouping(layout == Layout::Staged ? "views" : "events", {"campaign"});
    builder.setBolt("checksum", checksum).globalGrouping("count");
  }
  builder.setBolt("print", PrintBolt{}).globalGrouping("checksum");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
