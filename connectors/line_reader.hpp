// The records of plain text.
#pragma once

#include "connectors/record_reader.hpp"

namespace bora::internal {

/// Whether a line starts somewhere shows in the character before it, so a range is found without reading up to it.
/// That holds in UTF-16 too, which is therefore converted line by line.
class LineReader final : public RecordReader {
 public:
  LineReader(const Source& from, std::size_t limit);

  void select(std::uint64_t begin, std::uint64_t end) override;

 private:
  bool start(bool starved, bool urgent) override;
  ReadResult cut(Line& line) override;
  void resumed() override;
  void take(Line& line, std::size_t size, std::size_t endBytes);
  bool cutRun(Line& line);

  TextFormat format_;
  std::size_t scanned_ = 0;  // so many held bytes have no line end
  std::string decoded_;
  std::array<Run::Record, Run::kMaxRecords> runRecords_;
  std::optional<Encoder> runValues_;
  std::uint64_t number_ = 1;
  bool skipping_ = false;  // within a line that an earlier range owns
};

}  // namespace bora::internal
