// Finds the columns of a pipe, and leaves its bytes for the spout.
#pragma once

#include <bora/file_format.hpp>

#include "os/files.hpp"

namespace bora::sql {

/// Errors are thrown as `Error`.
class PipeSample {
 public:
  /// `path` is a stream. For a named pipe, this waits for a writer.
  explicit PipeSample(const std::string& path);

  /// Waits for a first row, and then briefly for more.
  [[nodiscard]] std::vector<Column> columns(const FileFormat& format) const;
  /// Where to read it from while this lasts.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  struct Head {
    std::string bytes;
    bool isAll = false;
  };

  [[nodiscard]] Head peek() const;
  [[nodiscard]] std::vector<Column> columnsIn(const Head& head, const FileFormat& format) const;

  /// As the user gave it.
  std::string name_;
  std::string label_;
  std::string path_;
  internal::Descriptor opened_;
  int descriptor_ = -1;
};

}  // namespace bora::sql
