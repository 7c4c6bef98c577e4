#pragma once

#include <bora/bora.hpp>

// Emits each word of a line. A word is a run of bytes above the space, so UTF-8 stays whole.
class Split : public bora::BasicBolt {
 public:
  void declareOutputFields(bora::OutputDeclarer& out) override { out.declare({"word"}); }

  void execute(const bora::Tuple& in, bora::BasicCollector& out) override {
    const auto line = in.get<std::string_view>("line");
    std::size_t start = 0;
    for (std::size_t end = 0; end <= line.size(); ++end) {
      if (end < line.size() && static_cast<unsigned char>(line[end]) > ' ') continue;
      if (end > start) out.emit(line.substr(start, end - start));
      start = end + 1;
    }
  }
};
