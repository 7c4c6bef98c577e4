// The steps that keep no state. ../operators.cpp has the others.
#include <atomic>

#include "check.hpp"

void checkStreams() {
  const bora::CaptureBolt odd, called, published, estimates;
  const auto seen = std::make_shared<std::atomic<int>>(0);
  bora::TopologyBuilder builder;
  const bora::StreamBuilder streams{builder};

  const bora::Stream<int> numbers = streams.generate("numbers", 4, [](std::uint64_t index) { return int(index); }, 2)
      .parallelism(2).configure("my.key", 1).idleTimeout(1min).ingestionTime();
  const auto [even, rest] = numbers.branch([](int n) { return n % 2 == 0; });
  rest.shuffle().flatMap([](int n) { return std::vector{n, n}; }).fields({"n"}).to("odd", odd, 1, {"n"});
  even.merge(rest).filter([](int n) { return n > 0; }).forEach([seen](int n) { *seen += n; });

  const auto call = [](int n, bora::Reply<int> reply) { n == 0 ? reply.fail("zero") : reply.send(n * 10); };
  even.mapAsync<int>("call", call, bora::AsyncOptions{.maxInFlight = 2, .timeout = 20s, .groupBy = {}},
                     [](int, std::string_view) { return -1; }).to("called", called);

  const auto words = streams.fromRange("words", std::vector<std::string>{"a"})
      .flatMap<std::string>([](const std::string& word, bora::Emit<std::string>& emit) { emit(word + word); })
      .eventTime([](const std::string&) { return bora::Time{1s}; }, 1s).watermarkDelay(2s);
  words.print();
  builder.setBolt("published", published).shuffleGrouping(words.publish("mine"), "mine");

  builder.setSpout("list", bora::ListSpout{{"n"}, {{2}, {4}}});
  const auto listed = streams.from<int>("list", bora::kDefaultStream, {"n"});
  const auto sampled = listed.sample(1.0).sample(bora::SystematicSampler{1}).keyBy([](int) { return 0; });
  const auto value = [](const std::pair<int, bora::Estimate>& row) {
    const bora::Estimate& it = row.second;
    CHECK(it.low <= it.value && it.value <= it.high && it.error == 0 && it.reliable && it.sampleSize == 2);
    return it.value;
  };
  const auto of = sampled.estimate(0.9);
  const std::identity itself;
  of.countByKey().merge(of.sum(itself), of.mean(itself), of.quantile(itself, 0.9)).map(value).to("estimates", estimates);
  sampled.ignoreWeights().countByKey().print();
  streams.fromRange("goal", std::array{1}).keyBy().within(0.1, 0.9).countByKey().print();
  listed.through<int>("tenth", bora::BernoulliSampler{1}).print();

  bora::LocalCluster{builder}.wait();
  CHECK(same(odd.rows(), {{1}, {1}, {3}, {3}}) && *seen == 6 && same(called.rows(), {{-1}, {20}}));
  CHECK(published.rows() == Rows{{"aa"}} && same(estimates.rows(), {{2.0}, {6.0}, {3.0}, {4.0}}));
}
