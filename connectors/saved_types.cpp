#include "connectors/saved_types.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

// An entry is the version, and then " HASH=LETTER" for each column, with the hash of its name.
constexpr std::string_view kTypesVersion = "1";
constexpr std::string_view kLetters = "asinbt";  // in the order of `ColumnType`
constexpr std::size_t kKeyBytes = 18;
constexpr std::size_t kColumnsPerEntry = 200;  // which keeps it under 4 KiB

bool isStated(const Column& column) {
  return column.type != ColumnType::Auto && !column.inferred;
}

std::string keyOf(const Column& column) {
  return fmt::format(" {:016x}=", ContentMark::hashOf(column.name));
}

SplitProgress entriesIn(const SplitProgress& progress) {
  SplitProgress entries;
  for (auto entry = progress.lower_bound(std::string{kTypesPrefix});
       entry != progress.end() && entry->first.starts_with(kTypesPrefix); ++entry) {
    entries.insert(*entry);
  }
  return entries;
}

[[noreturn]] void refuse(std::string_view text) {
  throw StateError{fmt::format("the saved types of its columns are damaged, or of a later release: {}",
                               internal::quoted(abbreviated(text)))};
}

}  // namespace

void restoreTypes(const SplitProgress& progress, RowPlan& plan) {
  std::map<std::string, ColumnType> saved;
  for (const auto& [name, text] : entriesIn(progress)) {
    if (text.substr(0, text.find(' ')) != kTypesVersion) refuse(text);
    for (std::size_t at = kTypesVersion.size(); at < text.size(); at += kKeyBytes + 1) {
      if (at + kKeyBytes >= text.size()) refuse(text);
      const std::size_t type = kLetters.find(text[at + kKeyBytes]);
      if (type == std::string_view::npos) refuse(text);
      saved[text.substr(at, kKeyBytes)] = static_cast<ColumnType>(type);
    }
  }
  bool allKnown = true;
  for (Column& column : plan.records.columns) {
    if (isStated(column)) continue;
    if (const auto entry = saved.find(keyOf(column)); entry != saved.end()) {
      column.type = entry->second;
      column.inferred = column.type != ColumnType::Auto;
    } else {
      allKnown = false;
    }
  }
  plan.resolved = plan.resolved || allKnown;
}

SplitProgress typesToSave(const SplitProgress& progress, const RowPlan& plan) {
  if (!plan.resolved) return {};
  SplitProgress changes = entriesIn(progress);
  for (auto& [name, text] : changes) text.clear();
  std::size_t count = 0;
  for (const Column& column : plan.records.columns) {
    if (isStated(column)) continue;
    std::string& text = changes[fmt::format("{}{}", kTypesPrefix, count++ / kColumnsPerEntry)];
    if (text.empty()) text += kTypesVersion;
    (text += keyOf(column)) += kLetters[static_cast<std::size_t>(column.type)];
  }
  return changes;
}

}  // namespace bora::internal
