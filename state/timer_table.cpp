#include "state/timer_table.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kRefillCount = 256;
constexpr std::size_t kMostAtHand = 1'024;

}  // namespace

void TimerQueue::set(std::string_view key, Time time) {
  if (latestAllowed_ < time) return;
  if (clock_ != nullptr && time <= clock_->watermark.load(std::memory_order_relaxed)) clock_->hasDueTimers = true;
  add(key, time);
}

StoredTimers::StoredTimers(KeyedContext& context, TableSpec spec)
    : TimerQueue(context, std::move(spec)),
      storeKeys_(spec_.prefix),
      end_(endOf(spec_.prefix)),
      boundary_(spec_.prefix) {}

void StoredTimers::add(std::string_view key, Time time) {
  const std::string_view storeKey = storeKeys_.timer(time, context_.keys.require(key, spec_.title), key);
  if (storeKey < boundary_) {
    if (earliest_.contains(storeKey)) return;
    earliest_.emplace(storeKey);
    if (earliest_.size() > kMostAtHand) boundary_ = std::move(earliest_.extract(std::prev(earliest_.end())).value());
  }
  Encoder value;
  StoreValue::begin(value, kNoExpiry);
  context_.saved.markChanged();
  context_.store->put(storeKey, value.bytes());
}

void StoredTimers::cancel(std::string_view key, Time time) {
  const auto group = context_.keys.find(key);
  if (!group) return;
  const std::string_view storeKey = storeKeys_.timer(time, *group, key);
  if (storeKey < boundary_) {
    const auto timer = earliest_.find(storeKey);
    if (timer == earliest_.end()) return;
    earliest_.erase(timer);
  }
  context_.saved.markChanged();
  context_.store->erase(storeKey);
}

void StoredTimers::refill() {
  std::string boundary = end_;
  context_.store->scan(boundary_, end_, [&](std::string_view storeKey, std::string_view /*value*/) {
    if (earliest_.size() == kRefillCount) {
      boundary = storeKey;
      return false;
    }
    earliest_.emplace_hint(earliest_.end(), storeKey);
    return true;
  });
  boundary_ = std::move(boundary);
}

const Time* StoredTimers::earliest() {
  if (earliest_.empty() && boundary_ != end_) refill();
  if (earliest_.empty()) return nullptr;
  earliestTime_ = StoreKey::parse(*earliest_.begin()).time;
  return &earliestTime_;
}

std::optional<Time> StoredTimers::last() {
  std::optional<Time> time;
  if (!earliest_.empty()) time = StoreKey::parse(*earliest_.rbegin()).time;
  context_.store->scan(boundary_, end_, [&](std::string_view storeKey, std::string_view /*value*/) {
    time = StoreKey::parse(storeKey).time;
    return true;
  });
  return time;
}

Timer StoredTimers::take() {
  const auto node = earliest_.extract(earliest_.begin());
  const auto key = StoreKey::parse(node.value());
  context_.saved.markChanged();
  context_.store->erase(node.value());
  return {spec_.name, Key::fromEncoded(key.key), key.time};
}

}  // namespace bora::internal
