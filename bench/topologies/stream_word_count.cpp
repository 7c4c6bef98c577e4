// The combining word count of flink/CombinedCount.java, in the stream API.
#include <bora/streams.hpp>

#include "bench/topologies/meter.hpp"
#include "bench/topologies/text.hpp"

namespace bora::bench {
namespace {

std::uint64_t termOfResult(const Tuple& in) {
  return static_cast<std::uint64_t>(sumUpTo(in.get<std::int64_t>("count")));
}

void build(TopologyBuilder& builder, const std::vector<std::string>& args) {
  expectArguments(args, 2, "FILE PASSES");
  const auto text = std::make_shared<const CycledText>(args[0], wholeNumber(args[1]));
  const auto meter = std::make_shared<Meter>(text->words());
  const auto lineAt = [text](std::uint64_t number) { return text->line(number); };
  const auto split = [meter, words = std::int64_t{0}](std::string_view line, Emit<std::string_view>& emit) mutable {
    forEachWord(line, [&](std::string_view word) {
      if (++words % Meter::kStep == 0) meter->step();
      emit(word);
    });
  };

  StreamBuilder{builder}
      .generate("lines", static_cast<std::uint64_t>(text->lines()), lineAt, kParallelism)
      .flatMap<std::string_view>(split)
      .keyBy()
      .countByKey()
      .fields({"word", "count"})
      .to("checksum", Checksum{meter, termOfResult});
  builder.setBolt("print", PrintBolt{}).globalGrouping("checksum");
}

}  // namespace
}  // namespace bora::bench

BORA_TOPOLOGY(builder, config, args) {
  bora::bench::build(builder, args);
}
