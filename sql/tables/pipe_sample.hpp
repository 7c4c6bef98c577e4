// Finds the columns of a pipe, and leaves its bytes for the spout.
#pragma once

#include "os/files.hpp"
#include "sql/tables/inference.hpp"

namespace bora::sql {

/// Errors are thrown as `Error`.
class PipeSample {
 public:
  /// `path` is a stream. For a named pipe, this waits for a writer.
  explicit PipeSample(const std::string& path);

  /// Waits for a first row, and then briefly for more.
  [[nodiscard]] Schema schema(const FileFormat& format) const;
  /// Where to read it from while this lasts.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  struct Head {
    std::string bytes;
    bool isAll = false;

    /// No more of it is to be waited for.
    [[nodiscard]] bool isFinal() const;
  };

  [[nodiscard]] Head peek() const;
  /// Empty if it has yet to show its columns and a row.
  [[nodiscard]] Schema schemaIn(const Head& head, const FileFormat& format) const;

  /// As the user gave it.
  std::string name_;
  std::string label_;
  std::string path_;
  internal::Descriptor opened_;
  int descriptor_ = -1;
};

}  // namespace bora::sql
