#pragma once

#include <sstream>
#include <string>

#include <bora/bora.hpp>

/// Emits each word of a line. The line is replayed if `execute` throws.
class Split : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word"}); }

  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    std::istringstream line{in.get<std::string>("line")};
    for (std::string word; line >> word;) out.emit(word);
  }
};
