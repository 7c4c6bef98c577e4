#include "connectors/table.hpp"

#include <algorithm>

namespace bora::internal {
namespace {

constexpr std::size_t kGap = 2;
// Columns widen in steps, so that the header is seldom repeated.
constexpr std::size_t kWidthStep = 8;

Table::Cell cellOf(Encoded value) {
  const ValueType type = value.type();
  if (type == ValueType::String) return {forTerminal(Decoder{value.bytes}.readString())};
  std::string json;
  value.appendJson(json);
  if (json.starts_with('"')) json = json.substr(1, json.size() - 2);
  return {forTerminal(json), type == ValueType::Int || type == ValueType::Double};
}

bool sameStream(const Tuple& one, const Tuple& other) {
  return one.sourceComponent() == other.sourceComponent() && one.sourceStream() == other.sourceStream();
}

}  // namespace

Table::Row::Row(const Tuple& in) : tuple(in) {
  cells.reserve(in.size());
  for (std::size_t position = 0; position < in.size(); ++position) cells.push_back(cellOf(in.get<Encoded>(position)));
}

std::string Table::format(std::span<const Row> rows) {
  std::string text;
  while (!rows.empty()) {
    std::size_t count = 1;
    while (count < rows.size() && sameStream(rows[count].tuple, rows.front().tuple)) ++count;
    appendRun(text, rows.first(count));
    rows = rows.subspan(count);
  }
  return text;
}

Table::Layout& Table::layoutOf(const Row& row) {
  const Tuple& tuple = row.tuple;
  Layout& layout = layouts_[{tuple.sourceComponent(), tuple.sourceStream(), tuple.fields()}];
  for (std::size_t position = layout.size(); position < tuple.size(); ++position) {
    const TerminalText title = forTerminal(tuple.fields()[position]);
    layout.push_back({title, std::max(title.columns, kWidthStep), row.cells[position].number});
  }
  return layout;
}

void Table::appendHeader(std::string& text, const Tuple& tuple, const Layout& layout) const {
  if (current_ != nullptr) text += '\n';
  if (layouts_.size() > 1) {
    text += '[' + forTerminal(tuple.sourceComponent()).text;
    if (tuple.sourceStream() != kDefaultStream) text += ' ' + forTerminal(tuple.sourceStream()).text;
    text += "]\n";
  }
  for (std::size_t position = 0; position < layout.size(); ++position) {
    appendCell(text, layout[position].title, layout, position);
  }
  text += '\n';
}

void Table::appendRun(std::string& text, std::span<const Row> rows) {
  Layout& layout = layoutOf(rows.front());
  if (widen(layout, rows) || &layout != current_) appendHeader(text, rows.front().tuple, layout);
  current_ = &layout;
  for (const Row& row : rows) {
    for (std::size_t position = 0; position < layout.size(); ++position) {
      appendCell(text, row.cells[position].shown, layout, position);
    }
    text += '\n';
  }
}

// Returns whether any column moved.
bool Table::widen(Layout& layout, std::span<const Row> rows) {
  bool moved = false;
  for (std::size_t position = 0; position < layout.size(); ++position) {
    Column& column = layout[position];
    if (position + 1 == layout.size() && !column.alignRight) break;
    for (const Row& row : rows) {
      const std::size_t needed = row.cells[position].shown.columns;
      if (needed <= column.width || needed > kMaxColumnWidth) continue;
      column.width = (needed + kWidthStep - 1) / kWidthStep * kWidthStep;
      moved = true;
    }
  }
  return moved;
}

void Table::appendCell(std::string& text, const TerminalText& shown, const Layout& layout, std::size_t position) {
  const Column& column = layout[position];
  const std::size_t padding = column.width - std::min(column.width, shown.columns);
  if (column.alignRight) text.append(padding, ' ');
  text += shown.text;
  if (position + 1 < layout.size()) text.append(kGap + (column.alignRight ? 0 : padding), ' ');
}

}  // namespace bora::internal
