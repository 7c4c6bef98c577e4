// Aligned columns on standard output.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace bora::cli {

using Row = std::vector<std::string>;

/// `alignments` has a '<' or '>' for each column. Cells may be any bytes, and are escaped for the terminal.
std::vector<std::string> tableLines(std::string_view alignments, const std::vector<Row>& rows);
void printTable(std::string_view alignments, const std::vector<Row>& rows);

}  // namespace bora::cli
