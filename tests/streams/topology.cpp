// Puts each kind of state that a stream has on two workers, under exactly-once, with results in files below FOLDER.
//
//   stream_topology FOLDER slow|fast
#include <thread>

#include <bora/entry_point.hpp>
#include <bora/file_sink.hpp>
#include <bora/streams.hpp>

#include "tests/streams/visits.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;

struct Row {
  std::string text;
};

template <class... Numbers>
Row rowOf(std::string_view kind, std::string_view page, Numbers... numbers) {
  return {describeRow(kind, page, {static_cast<std::int64_t>(numbers)...})};
}

std::int64_t secondOf(const Window& window) {
  return window.start.time_since_epoch() / 1s;
}

Stream<Visit> visits(TopologyBuilder& builder, bool isSlow) {
  const auto make = [isSlow](std::uint64_t index) {
    if (isSlow && index % 256 == 0) std::this_thread::sleep_for(200ms);
    return visitAt(static_cast<std::int64_t>(index));
  };
  return StreamBuilder{builder}.generate("visits", kVisits, make, 2).eventTime(&Visit::time, kDisorder);
}

Stream<Row> sums(const Stream<Visit>& visits) {
  return visits.keyBy(&Visit::page)
      .window(Tumbling{1s})
      .aggregate<std::int64_t>([](std::int64_t& sum, const Visit& visit) { sum += visit.id; },
                               [](std::int64_t& sum, std::int64_t more) { sum += more; })
      .map([](const auto& pane) { return rowOf("sum", pane.key, secondOf(pane.window), pane.value); });
}

/// The same visits after a remote call, counted by `process`.
Stream<Row> counts(const Stream<Visit>& visits) {
  return visits.mapAsync<Visit>("echo", [](const Visit& visit, const Reply<Visit>& reply) { reply.send(visit); })
      .keyBy([](const Visit& visit) { return std::string_view{visit.page}; })
      .process<Row, std::int64_t>(
          [](const Visit& /*visit*/, auto& page) {
            if (page.state()++ == 0) page.setTimer(Time{24h});
          },
          [](auto& page) { page.emit(rowOf("count", page.key(), page.state())); });
}

Stream<Row> pairs(const Stream<Visit>& visits) {
  const auto every = [&](std::int64_t step) {
    return visits.filter([step](const Visit& visit) { return visit.id % step == 0; }).keyBy(&Visit::id);
  };
  return every(kLeftStep).window(Tumbling{1s}).join<JoinKind::Full>(every(kRightStep)).map([](const auto& pane) {
    return rowOf("pair", "", pane.key, pane.value.first.has_value(), pane.value.second.has_value());
  });
}

}  // namespace
}  // namespace bora::test

BORA_TOPOLOGY(builder, config, args) {
  using namespace bora::test;
  const bora::Stream<Visit> all = visits(builder, args.at(1) == "slow");
  sums(all).merge(counts(all), pairs(all)).to("files", bora::FileSink{args.at(0)});
  config.setNumWorkers(2);
  config.set("topology.guarantee", "exactly-once").set("topology.state.checkpoint.interval.ms", 50);
}
