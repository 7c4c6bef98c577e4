// Estimates word counts, with 95% intervals, from a sample of the lines: 5% unless RATE says otherwise.
//
//   bora run sampled_word_count [-c topology.seed=1] [-- FILE [RATE]]
#include <sstream>

#include <bora/bora.hpp>

#include "split.hpp"

static double parseRate(const std::string& text) {
  double rate = 0;
  if (std::istringstream in{text}; in >> rate && in.eof()) return rate;
  throw bora::TopologyError{"the rate must be a number such as 0.05, not '" + text + "'"};
}

BORA_TOPOLOGY(builder, config, args) {
  if (args.size() > 2) throw bora::TopologyError{"sampled_word_count takes one file and one rate"};
  const double rate = args.size() == 2 ? parseRate(args[1]) : 0.05;

  // Split is the bolt of word_count, unchanged: each word inherits the weight of its line.
  builder.setSpout("lines", bora::LineSpout{args.empty() ? "-" : args[0]}, 2);
  builder.setBolt("sample", bora::BernoulliSampler{rate}, 2).shuffleGrouping("lines");
  builder.setBolt("split", Split{}, 2).shuffleGrouping("sample");
  builder.setBolt("count", bora::Estimator{}.groupBy({"word"}).count(), 2).fieldsGrouping("split", {"word"});
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("count");
}
