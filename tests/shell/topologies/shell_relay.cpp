// INPUT OUTPUT_FOLDER COMMAND...: copies lines to a file sink through a shell bolt.
#include <bora/bora.hpp>

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("lines", bora::LineSpout{args.at(0)});
  builder.setBolt("relay", bora::ShellBolt{std::vector(args.begin() + 2, args.end()), {"line"}})
      .shuffleGrouping("lines");
  builder.setBolt("sink", bora::FileSink{args.at(1)}).shuffleGrouping("relay");
}
