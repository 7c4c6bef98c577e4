#include "state/resident_timers.hpp"

#include <algorithm>

namespace bora::internal {
namespace {

/// Among fewer timers, the tree is as quick, and tells at once which are set twice.
constexpr std::size_t kFewestToSortInBulk = 64;
/// A merge moves the whole run, so that may be at most this many times as long as what joins it.
constexpr std::size_t kMostMovedPerMerged = 8;

}  // namespace

bool ResidentTimers::Moment::insert(Entry entry) {
  if (others_.size() + leftInRun() < kFewestToSortInBulk) return others_.insert(std::move(entry)).second;
  unsorted_.push_back(std::move(entry));
  if (unsorted_.size() >= others_.size() + leftInRun()) settle();  // or repeats would pile up
  return true;
}

void ResidentTimers::Moment::settle() {
  if (unsorted_.empty()) return;
  if (unsorted_.size() * kMostMovedPerMerged >= leftInRun()) {
    mergeIntoRun();
  } else {
    others_.insert(std::move_iterator{unsorted_.begin()}, std::move_iterator{unsorted_.end()});
  }
  unsorted_.clear();
}

void ResidentTimers::Moment::mergeIntoRun() {
  std::vector<std::pair<std::uint64_t, Entry*>> ranked;  // so that sorting moves no keys
  ranked.reserve(unsorted_.size());
  for (Entry& entry : unsorted_) ranked.emplace_back(entry.rank, &entry);
  std::ranges::sort(ranked, [](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : *a.second < *b.second;
  });

  std::vector<Place> merged;
  merged.reserve(leftInRun() + ranked.size());
  const auto keep = [&](Entry& entry) {
    if (merged.empty() || merged.back().entry != entry) merged.push_back({std::move(entry)});
  };
  auto next = ranked.begin();
  for (auto& [entry, isErased] : std::span{run_}.subspan(head_)) {
    for (; next != ranked.end() && *next->second < entry; ++next) keep(*next->second);
    if (!isErased) keep(entry);
  }
  for (; next != ranked.end(); ++next) keep(*next->second);
  run_ = std::move(merged);
  head_ = 0;
}

bool ResidentTimers::Moment::append(const Entry& entry) {
  if (!run_.empty() && entry.rank <= run_.back().entry.rank) return insert(entry);
  run_.push_back({entry});
  return true;
}

bool ResidentTimers::Moment::erase(const Entry& entry) {
  settle();
  const bool wasAmongOthers = others_.erase(entry) > 0;
  const std::span<Place> rest = std::span{run_}.subspan(head_);
  const auto place = std::ranges::lower_bound(rest, entry, std::less{}, &Place::entry);
  if (place == rest.end() || place->entry != entry) return wasAmongOthers;
  place->isErased = true;
  skipErased();
  return true;
}

void ResidentTimers::Moment::skipErased() {
  while (head_ < run_.size() && run_[head_].isErased) ++head_;
}

ResidentTimers::Entry ResidentTimers::Moment::takeFirst() {
  settle();
  if (!others_.empty()) {
    if (head_ == run_.size() || *others_.begin() < run_[head_].entry) {
      return std::move(others_.extract(others_.begin()).value());
    }
    if (*others_.begin() == run_[head_].entry) others_.erase(others_.begin());
  }
  Entry first = std::move(run_[head_++].entry);
  skipErased();
  return first;
}

void ResidentTimers::Moment::forEach(absl::FunctionRef<bool(const Entry&)> visit) {
  settle();
  auto other = others_.begin();
  for (const auto& [entry, isErased] : std::span{run_}.subspan(head_)) {
    for (; other != others_.end() && *other < entry; ++other) {
      if (!visit(*other)) return;
    }
    const bool isAmongOthers = other != others_.end() && *other == entry;
    if (!isErased && !isAmongOthers && !visit(entry)) return;
  }
  while (other != others_.end() && visit(*other)) ++other;
}

ResidentTimers::ResidentTimers(KeyedContext& context, TableSpec spec, Prefetch prefetch)
    : TimerQueue(context, std::move(spec)), prefetch_(std::move(prefetch)) {
  context_.store->scan(spec_.prefix, endOf(spec_.prefix), [&](std::string_view storeKey, std::string_view /*value*/) {
    const auto key = StoreKey::parse(storeKey);
    moments_[key.time].append(Entry::of(key.group, key.key));
    return true;
  });
  context_.store->erasePrefix(spec_.prefix);
}

void ResidentTimers::add(std::string_view key, Time time) {
  bool isNew = false;
  if (taken_ && taken_->key() == key) {
    isNew = moments_[time].append(*taken_);
  } else {
    Entry entry = Entry::of(context_.keys.require(key, spec_.title), key);
    isNew = moments_[time].insert(std::move(entry));
  }
  if (isNew) context_.saved.markChanged();
}

void ResidentTimers::cancel(std::string_view key, Time time) {
  const auto moment = moments_.find(time);
  if (moment == moments_.end()) return;
  const auto group = context_.keys.find(key);
  if (!group || !moment->second.erase(Entry::of(*group, key))) return;
  context_.saved.markChanged();
  if (moment->second.empty()) moments_.erase(moment);
}

const Time* ResidentTimers::earliest() {
  return moments_.empty() ? nullptr : &moments_.begin()->first;
}

std::optional<Time> ResidentTimers::last() {
  return moments_.empty() ? std::nullopt : std::optional{moments_.rbegin()->first};
}

void ResidentTimers::prefetchFrom(Moment& moment) {
  std::array<std::string_view, ManagedState::kMaxPrefetched> keys;
  moment.forEach([&](const Entry& entry) {
    keys[untilPrefetch_++] = entry.key();
    return untilPrefetch_ < keys.size();
  });
  if (untilPrefetch_ > 1) prefetch_(std::span{keys}.first(untilPrefetch_));
}

Timer ResidentTimers::take() {
  const auto moment = moments_.begin();
  const Time time = moment->first;
  if (untilPrefetch_ == 0) prefetchFrom(moment->second);
  --untilPrefetch_;
  taken_ = moment->second.takeFirst();
  if (moment->second.empty()) moments_.erase(moment);
  context_.saved.markChanged();
  return {spec_.name, Key::fromEncoded(taken_->key()), time};
}

void ResidentTimers::save(RecordSink& sink) {
  KeyBuilder storeKeys{spec_.prefix};
  Encoder value;
  StoreValue::begin(value, kNoExpiry);
  for (auto& [time, moment] : moments_) {
    moment.forEach([&](const Entry& entry) {
      const auto group = static_cast<KeyGroup>(entry.rank >> kGroupShiftInRank);
      sink.put(storeKeys.timer(time, group, entry.key()), value.bytes());
      return true;
    });
  }
}

}  // namespace bora::internal
