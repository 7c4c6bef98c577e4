// Lays out tuples in aligned columns, as they come.
#pragma once

#include <map>
#include <tuple>

#include <bora/tuple.hpp>

#include "connectors/terminal_text.hpp"

namespace bora::internal {

/// Rows that are written cannot move, so columns only widen. The header is repeated when they do,
/// and when the stream changes. Not thread-safe.
class Table {
 public:
  /// A longer value is shown whole, and shifts only the rest of its own row.
  static constexpr std::size_t kMaxColumnWidth = 48;

  struct Cell {
    TerminalText shown;
    bool number = false;
  };

  struct Row {
    /// Throws `ValueError` for a value that cannot be printed.
    explicit Row(const Tuple& in);

    Tuple tuple;
    std::vector<Cell> cells;
  };

  /// The lines that show `rows`, to follow those of the last call.
  std::string format(std::span<const Row> rows);

 private:
  struct Column {
    TerminalText title;
    std::size_t width = 0;
    bool alignRight = false;
  };
  using Layout = std::vector<Column>;

  Layout& layoutOf(const Row& row);
  void appendHeader(std::string& text, const Tuple& tuple, const Layout& layout) const;
  void appendRun(std::string& text, std::span<const Row> rows);
  static bool widen(Layout& layout, std::span<const Row> rows);
  static void appendCell(std::string& text, const TerminalText& shown, const Layout& layout, std::size_t position);

  std::map<std::tuple<std::string, std::string, Fields>, Layout> layouts_;  // one for each stream
  const Layout* current_ = nullptr;
};

}  // namespace bora::internal
