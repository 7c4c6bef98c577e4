// Prints the words of the files that its args name, or of standard input.
#include "split.hpp"

BORA_TOPOLOGY(builder, config, args) {
  builder.setSpout("lines", bora::LineSpout{args});
  builder.setBolt("split", Split{}, 2).shuffleGrouping("lines");
  builder.setBolt("print", bora::PrintBolt{}).globalGrouping("split");
}
