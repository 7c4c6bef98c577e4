// Scores payments for risk in Python, with a model that each task loads once, and prints those above its threshold.
// The file is CSV or JSON with the columns of scoring/payments.csv, which is also the default.
//
//   bora run score_events [-c scoring.model=MODEL.json] [-- FILE]
//   bora submit score_events --name risk --resource examples/scoring
#include <dlfcn.h>

#include <filesystem>

#include <bora/bora.hpp>

namespace {

// A worker has the folder among its resources. `bora run` takes the copy that is installed beside this library.
std::string scoringFolder() {
  static constexpr std::string_view kName = "scoring";
  Dl_info library{};
  if (std::filesystem::exists(kName) || dladdr(&kName, &library) == 0) return std::string{kName};
  const std::filesystem::path installed = std::filesystem::path{library.dli_fname}.replace_filename(kName);
  if (std::filesystem::exists(installed)) return installed;
  throw bora::TopologyError{"score_events needs the folder 'scoring' of the examples; send it with --resource"};
}

}  // namespace

BORA_TOPOLOGY(builder, config, args) {
  if (args.size() > 1) throw bora::TopologyError{"score_events takes [FILE]"};
  const std::string folder = scoringFolder();

  builder.setSpout("payments", bora::FileSpout{args.empty() ? folder + "/payments.csv" : args[0]});
  builder.setBolt("score", bora::ShellBolt{{"python3", folder + "/score.py"}, {"id", "amount", "risk"}}, 2)
      .shuffleGrouping("payments");
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("score");
}
