#include "cli/table.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "connectors/terminal_text.hpp"

namespace bora::cli {

using internal::forTerminal;

std::vector<std::string> tableLines(std::string_view alignments, const std::vector<Row>& rows) {
  std::vector<std::size_t> widths(alignments.size());
  for (const Row& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], forTerminal(row[i]).columns);
  }
  std::vector<std::string> lines;
  for (const Row& row : rows) {
    std::string& line = lines.emplace_back();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const internal::TerminalText cell = forTerminal(row[i]);
      const std::string padding(widths[i] - cell.columns, ' ');
      line += (alignments[i] == '>' ? padding + cell.text : cell.text + padding) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

void printTable(std::string_view alignments, const std::vector<Row>& rows) {
  for (const std::string& line : tableLines(alignments, rows)) fmt::print("{}\n", line);
}

}  // namespace bora::cli
