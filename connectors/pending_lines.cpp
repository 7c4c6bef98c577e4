#include "connectors/pending_lines.hpp"

#include <bit>

namespace bora::internal {

MessageId PendingLines::add(const Line& line) {
  size_ += std::max<std::size_t>(line.records.size(), 1);
  return line.records.empty() ? addEntry(line) : addRun(line);
}

PendingLines::Entry& PendingLines::at(MessageId id) {
  if (id < kFirstRunId) return slots_.at(id);
  if ((runs_.at(slotOf(id)).copied & bitOf(id)) != 0) singleOut(id);
  return slots_[entryOf_.at(id)];
}

MessageId PendingLines::addEntry(const Line& line) {
  if (free_.empty()) {
    free_.push_back(slots_.size());
    slots_.emplace_back();
  }
  const MessageId id = free_.back();
  free_.pop_back();
  if (const std::size_t left = free_.size(); left >= 2) {
    __builtin_prefetch(slots_[free_[left - 1]].buffer.get(), 1);
    __builtin_prefetch(&slots_[free_[left - 2]], 1);
  }
  Entry& entry = slots_[id];
  entry.textBytes = static_cast<std::uint32_t>(line.text.size());
  entry.valueBytes = static_cast<std::uint32_t>(line.row.values.size());
  const std::uint32_t bytes = entry.textBytes + entry.valueBytes;
  if (bytes > entry.capacity) {
    entry.capacity = bytes + kHeadroomBytes;
    entry.buffer = std::make_unique_for_overwrite<char[]>(entry.capacity);
  }
  // Not ranges::copy, which this standard library does a byte at a time.
  line.text.copy(entry.buffer.get(), entry.textBytes);
  line.row.values.copy(entry.buffer.get() + entry.textBytes, entry.valueBytes);
  entry.position = line.position;
  entry.isTimed = line.row.time.has_value();
  if (entry.isTimed) entry.time = *line.row.time;
  entry.isBadRow = line.fault != nullptr;
  entry.deadLettered = false;
  bytes_ += bytes + kBytesPerEntry;
  return id;
}

void PendingLines::removeEntry(MessageId id) {
  Entry& entry = slots_.at(id);
  bytes_ -= entry.textBytes + entry.valueBytes + kBytesPerEntry;
  entry.position.source = nullptr;
  if (entry.capacity > kMaxSpareBytes) entry = {};
  free_.push_back(id);
}

MessageId PendingLines::addRun(const Line& line) {
  if (freeRuns_.empty()) {
    freeRuns_.push_back(runs_.size());
    runs_.emplace_back();
  }
  if (spareCopies_.empty()) spareCopies_.push_back(std::make_unique<RunCopy>());
  const std::size_t slot = freeRuns_.back();
  runs_[slot] = {~std::uint64_t{0} >> (Run::kMaxRecords - line.records.size()), 0, std::move(spareCopies_.back())};
  freeRuns_.pop_back();
  spareCopies_.pop_back();
  RunCopy& copy = *runs_[slot].copy;
  copy.text = line.text;
  copy.values = line.row.values;
  copy.records.assign(line.records.begin(), line.records.end());
  copy.position = line.position;
  copy.isTimed = line.row.time.has_value();
  bytes_ += copy.bytes();
  return firstIdOf(slot);
}

void PendingLines::singleOut(MessageId id) {
  HeldRun& run = runs_[slotOf(id)];
  const RunCopy& copy = *run.copy;
  const std::size_t index = id % Run::kMaxRecords;
  const Run::Record start = copy.startOf(index);
  const Run::Record& record = copy.records[index];
  Line line{std::string_view{copy.text}.substr(start.textEnd, record.textEnd - start.textEnd), copy.position};
  line.position.offset += start.textEnd;
  if (line.position.number > 0) line.position.number += index;
  line.row.values = std::string_view{copy.values}.substr(start.valuesEnd, record.valuesEnd - start.valuesEnd);
  if (copy.isTimed) line.row.time = record.time;
  entryOf_[id] = addEntry(line);
  run.copied &= ~bitOf(id);
  run.singledOut |= bitOf(id);
  dropCopyIfUnused(run);
}

void PendingLines::tidyAfter(MessageId removed) {
  HeldRun& run = runs_[slotOf(removed)];
  if ((run.singledOut & bitOf(removed)) != 0) {
    removeEntry(entryOf_.extract(removed).mapped());
    run.singledOut &= ~bitOf(removed);
  }
  dropCopyIfUnused(run);
  if (run.copied == 0 && run.singledOut == 0) freeRuns_.push_back(slotOf(removed));
}

void PendingLines::dropCopyIfUnused(HeldRun& run) {
  if (run.copied != 0 || !run.copy) return;
  bytes_ -= run.copy->bytes();
  if (spareCopies_.size() < kMaxSpareCopies) spareCopies_.push_back(std::move(run.copy));
  run.copy.reset();
}

void PendingLines::breakUpSparseRuns() {
  for (std::size_t slot = 0; slot < runs_.size(); ++slot) {
    const HeldRun& run = runs_[slot];
    if (!run.copy) continue;
    const std::size_t each =
        ((run.copy->text.size() + run.copy->values.size()) / run.copy->records.size()) + kBytesPerEntry;
    if (static_cast<std::size_t>(std::popcount(run.copied)) * each >= run.copy->bytes()) continue;
    while (run.copied != 0) singleOut(firstIdOf(slot) + static_cast<MessageId>(std::countr_zero(run.copied)));
  }
}

std::optional<std::uint64_t> PendingLines::lowestUnackedOffset(const Split& split) const {
  std::uint64_t lowest = RecordReader::kNoEnd;
  for (const Entry& entry : slots_) {
    if (split.owns(entry.position)) lowest = std::min(lowest, entry.position.offset);
  }
  for (const HeldRun& run : runs_) {
    if (!run.copy || !split.owns(run.copy->position)) continue;
    const Run::Record start = run.copy->startOf(static_cast<std::size_t>(std::countr_zero(run.copied)));
    lowest = std::min(lowest, run.copy->position.offset + start.textEnd);
  }
  return lowest < RecordReader::kNoEnd ? std::optional{lowest} : std::nullopt;
}

}  // namespace bora::internal
