// Counts the words of each second, from some files or from standard input, with the stream API.
//
//   bora run windowed_word_count [-- FILE...]
#include <bora/bora.hpp>

// A word is a run of bytes above the space, so UTF-8 stays whole.
void splitWords(std::string_view line, bora::Emit<std::string_view> emit) {
  for (std::size_t start = 0, end = 0; start < line.size(); start = ++end) {
    while (end < line.size() && static_cast<unsigned char>(line[end]) > ' ') ++end;
    if (end > start) emit(line.substr(start, end - start));
  }
}

BORA_TOPOLOGY(builder, config, args) {
  bora::StreamBuilder{builder}
      .source<std::string_view>("lines", bora::LineSpout{args}, 2)
      .flatMap<std::string_view>(splitWords)
      .keyBy()
      .window(bora::Tumbling{std::chrono::seconds{1}})
      .byProcessingTime()
      .countByKey()
      .fields({"word", "window_start", "window_end", "count"})
      .print();
}
