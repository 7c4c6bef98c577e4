#include "operators/aggregate/slices.hpp"

namespace bora::internal {

Grid::Grid(const Sliding& shape)
    : size_(shape.size.count()), slide_(shape.slide.count()), someEnd_((shape.offset + shape.size).count() % slide_) {}

Window Grid::sliceOf(Time time) const {
  const WideInt nextEnd = firstEndAfter(nanosOf(time));
  const WideInt lastStart = lastEndFor(time) - size_;
  return {clampedTime(std::max(nextEnd - slide_, lastStart)), clampedTime(std::min(nextEnd, lastStart + slide_))};
}

void Slices::add(const Grid& grid, Aggregates& aggregates, Time time) {
  const Window span = grid.sliceOf(time);
  const std::int64_t start = nanosOf(span.start);
  if (empty() || (!several_ && lone_.start == start)) {
    lone_.start = start;
    aggregates.add(lone_.partial);
    recentSpan_ = span;
    return;
  }
  if (!several_) makeRoomForSeveral();
  auto& [recent, waiting, stacks] = *several_;
  if (stacks && start < stacks->limit) return stacks->add(aggregates, start);
  recent = &waiting.try_emplace(waiting.end(), start)->second;
  recentSpan_ = span;
  aggregates.add(*recent);
}

void Slices::makeRoomForSeveral() {
  auto several = std::make_unique<Several>();
  if (loneLimit_) {
    several->stacks = Stacks{.limit = *loneLimit_, .older = {}, .newer = {}, .newerTotal = lone_.partial};
    several->stacks->newer.push_back(std::move(lone_));
  } else {
    several->waiting.emplace(lone_.start, std::move(lone_.partial));
  }
  several_ = std::move(several);
  lone_.partial.tuples = 0;
  loneLimit_.reset();
  recentSpan_ = {};
}

WideInt Slices::findNextEnd(const Grid& grid, WideInt after) const {
  // Only damaged state has its stacks so far ahead of `after`, and would give every window in between.
  if (several_ && several_->stacks) after = std::max(after, WideInt{several_->stacks->limit} - grid.size());
  if (several_ ? several_->stacks.has_value() : loneLimit_.has_value()) return grid.firstEndAfter(after);
  return grid.firstEndAfter(std::max<WideInt>(after, several_ ? several_->waiting.begin()->first : lone_.start));
}

const Partial& Slices::take(const Grid& grid, Aggregates& aggregates, WideInt end, Partial& spare) {
  if (several_) {
    const Partial& window = several_->take(grid, aggregates, end, spare);
    if (several_->waiting.empty() && !several_->stacks) {
      several_.reset();
      recentSpan_ = {};
    }
    return window;
  }
  recentSpan_ = {};
  if (grid.size() > grid.slide() && lone_.start >= grid.nextStart(end)) {
    loneLimit_ = nanosOf(clampedTime(end));
    return lone_.partial;
  }
  spare = std::move(lone_.partial);
  lone_.partial.tuples = 0;
  loneLimit_.reset();
  return spare;
}

Slices::Slice Slices::Several::takeFirst() {
  auto node = waiting.extract(waiting.begin());
  if (recent == &node.mapped()) recent = nullptr;
  return {node.key(), std::move(node.mapped())};
}

const Partial& Slices::Several::take(const Grid& grid, Aggregates& aggregates, WideInt end, Partial& spare) {
  if (grid.size() <= grid.slide()) {
    if (stacks) rejectSavedState("windows that do not overlap share tuples");
    return spare = takeFirst().partial;
  }
  if (!stacks) stacks = Stacks{};
  stacks->limit = nanosOf(clampedTime(end));
  while (!waiting.empty() && waiting.begin()->first < end) {
    aggregates.merge(stacks->newerTotal, stacks->newer.emplace_back(takeFirst()).partial);
  }
  const Partial& window = stacks->take(aggregates, grid.nextStart(end), spare);
  if (stacks->older.empty() && stacks->newer.empty()) stacks.reset();
  return window;
}

const Partial& Slices::Stacks::take(Aggregates& aggregates, WideInt nextStart, Partial& spare) {
  if (older.empty()) {
    if (newer.front().start >= nextStart) return newerTotal;
    spare = std::move(newerTotal);
  } else if (newer.empty()) {
    if (older.back().start >= nextStart) return older.back().partial;
    spare = std::move(older.back().partial);
  } else {
    spare = newerTotal;
    aggregates.merge(spare, older.back().partial);
  }
  dropBefore(aggregates, nextStart);
  return spare;
}

// Only a tuple behind the watermark comes here.
void Slices::Stacks::add(Aggregates& aggregates, std::int64_t start) {
  if (older.empty() || start > older.front().start) {
    auto slice = std::ranges::lower_bound(newer, start, {}, &Slice::start);
    if (slice == newer.end() || slice->start != start) slice = newer.insert(slice, {start, {}});
    aggregates.add(slice->partial);
    aggregates.add(newerTotal);
    return;
  }
  auto slice = std::ranges::lower_bound(older, start, std::greater{}, &Slice::start);
  if (slice == older.end() || slice->start != start) slice = older.insert(slice, {start, std::prev(slice)->partial});
  for (; slice != older.end(); ++slice) aggregates.add(slice->partial);
}

void Slices::Stacks::dropBefore(Aggregates& aggregates, WideInt start) {
  while (!older.empty() && older.back().start < start) older.pop_back();
  if (newer.empty() || newer.front().start >= start) return;
  for (; !newer.empty() && newer.back().start >= start; newer.pop_back()) {
    if (!older.empty()) aggregates.merge(newer.back().partial, older.back().partial);
    older.push_back(std::move(newer.back()));
  }
  newer.clear();
  newerTotal = {};
}

bool Slices::Stacks::isSound() const {
  const auto isBelowLimit = [&](const Slice& slice) { return slice.start < limit; };
  return older.size() + newer.size() > 0 && std::ranges::all_of(older, isBelowLimit) &&
         std::ranges::all_of(newer, isBelowLimit);
}

}  // namespace bora::internal

namespace bora {

// A lone slice is stored as one of several would be.
void Codec<internal::Slices>::encode(Encoder& out, const internal::Slices& slices) {
  using Stacks = internal::Slices::Stacks;
  const auto writeWaiting = [&](std::int64_t start, const internal::Partial& partial) {
    out.writeInt(start);
    Codec<internal::Partial>::encode(out, partial);
  };
  const internal::Slices::Slice& lone = slices.lone_;
  out.beginList(2);
  if (slices.several_) {
    out.beginMap(slices.several_->waiting.size());  // by hand, as the codec of maps would sort copies of the entries
    for (const auto& [start, partial] : slices.several_->waiting) writeWaiting(start, partial);
    Codec<std::optional<Stacks>>::encode(out, slices.several_->stacks);
  } else if (slices.loneLimit_) {
    out.beginMap(0);
    out.beginList(4);  // as `Stacks`, with no copies
    out.writeInt(*slices.loneLimit_);
    out.beginList(0);
    internal::encodeRecord(out, lone);
    Codec<internal::Partial>::encode(out, lone.partial);
  } else {
    out.beginMap(slices.empty() ? 0 : 1);
    if (!slices.empty()) writeWaiting(lone.start, lone.partial);
    out.writeNull();
  }
}

internal::Slices Codec<internal::Slices>::decode(Decoder& in) {
  auto several = std::make_unique<internal::Slices::Several>();
  internal::decodeRecord(in, several->waiting, several->stacks);
  internal::Slices slices;
  if (!several->waiting.empty() || several->stacks) slices.several_ = std::move(several);
  return slices;
}

}  // namespace bora
