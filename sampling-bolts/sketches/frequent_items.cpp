// Misra and Gries's summary, purged in batches. An entry's counter there is `seen + missed - maxMissed_` here. A purge
// that raises `maxMissed_` by d takes d from more than `capacity_` counters, which bounds it, also through merges.
#include <cmath>

#include <fmt/core.h>

#include <bora/frequent_items.hpp>

#include "sampling-bolts/sketches/sketch_kind.hpp"

namespace bora {
namespace {

constexpr internal::SketchKind kFrequentItems{Codec<FrequentItems>::kStateType, 1};
constexpr std::size_t kMaxItems = 100'000;
constexpr std::size_t kMinSlots = 8;

/// A key in the form in which it is kept.
class KeptKey {
 public:
  explicit KeptKey(std::string_view key) : bytes_(key) {
    if (key.size() > FrequentItems::kMaxKeyBytes) [[unlikely]]
      shorten();
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t hash() const { return internal::sketchHash(bytes_, 0); }

 private:
  static constexpr std::size_t kStartBytes = 200;

  void shorten() {
    Decoder in{bytes_};
    const std::string_view text = in.nextType() == ValueType::String ? in.readString() : "";
    std::size_t size = std::min(text.size(), kStartBytes);
    while (size > 0 && size < text.size() && (static_cast<std::uint8_t>(text[size]) & 0xc0U) == 0x80) --size;  // UTF-8
    std::array<char, FrequentItems::kMaxKeyBytes> name;
    char* const end = fmt::format_to(name.data(), "{}...#{:016x}", text.substr(0, size), hash());
    shortened_.writeString({name.data(), end});
    bytes_ = shortened_.bytes();
  }

  std::string_view bytes_;
  Encoder shortened_;
};

}  // namespace

Bounded FrequentItems::Entry::count() const {
  return {static_cast<double>(seen), static_cast<double>(seen), static_cast<double>(seen + missed)};
}

FrequentItems::FrequentItems(double error)
    : capacity_(static_cast<std::size_t>(std::ceil(1 / kFrequentItems.checkError(error, 1.0 / kMaxItems)))),
      slots_(kMinSlots) {}

void FrequentItems::add(const detail::KeyArgument& key, std::uint64_t count) {
  if (count == 0) return;
  const KeptKey kept{key.bytes()};
  total_ = kFrequentItems.sum(total_, count);
  findOrInsert(kept.bytes(), kept.hash()).seen += count;
  purgeIfFull();
}

void FrequentItems::merge(const FrequentItems& other) {
  if (&other == this) return merge(FrequentItems{other});
  kFrequentItems.checkAlike("capacity", capacity_, other.capacity_);
  total_ = kFrequentItems.sum(total_, other.total_);
  for (Entry& mine : entries_) {
    if (other.find(keyOf(mine), mine.hash) == nullptr) mine.missed += other.maxMissed_;
  }
  for (const Entry& theirs : other.entries_) {
    Entry& mine = findOrInsert(other.keyOf(theirs), theirs.hash);
    mine.seen += theirs.seen;
    mine.missed += theirs.missed;
  }
  maxMissed_ += other.maxMissed_;
  purgeIfFull();
}

Bounded FrequentItems::count(const detail::KeyArgument& key) const {
  const KeptKey kept{key.bytes()};
  const Entry* const entry = find(kept.bytes(), kept.hash());
  return entry != nullptr ? entry->count() : Entry{.missed = maxMissed_}.count();
}

std::vector<FrequentItems::Item> FrequentItems::top(std::size_t limit) const {
  std::vector<Entry> best(std::min(limit, entries_.size()));
  std::partial_sort_copy(
      entries_.begin(), entries_.end(), best.begin(), best.end(),
      [&](const Entry& a, const Entry& b) { return a.seen != b.seen ? a.seen > b.seen : keyOf(a) < keyOf(b); });
  std::vector<Item> items;
  items.reserve(best.size());
  for (const Entry& entry : best) items.push_back({Key::fromEncoded(keyOf(entry)), entry.count()});
  return items;
}

/// The slot that has the key, or else the free one that would.
std::size_t FrequentItems::slotOf(std::string_view key, std::uint64_t hash) const {
  const std::size_t mask = slots_.size() - 1;
  for (std::size_t slot = hash & mask;; slot = (slot + 1) & mask) {
    if (slots_[slot] == 0) return slot;
    const Entry& entry = entries_[slots_[slot] - 1];
    if (entry.hash == hash && keyOf(entry) == key) return slot;
  }
}

const FrequentItems::Entry* FrequentItems::find(std::string_view key, std::uint64_t hash) const {
  const std::uint32_t number = slots_[slotOf(key, hash)];
  return number == 0 ? nullptr : &entries_[number - 1];
}

FrequentItems::Entry& FrequentItems::findOrInsert(std::string_view key, std::uint64_t hash) {
  if (2 * entries_.size() >= slots_.size()) reindex(2 * slots_.size());
  std::uint32_t& number = slots_[slotOf(key, hash)];
  if (number == 0) {
    entries_.push_back(
        {0, maxMissed_, hash, static_cast<std::uint32_t>(keys_.size()), static_cast<std::uint32_t>(key.size())});
    keys_ += key;
    number = static_cast<std::uint32_t>(entries_.size());
  }
  return entries_[number - 1];
}

void FrequentItems::reindex(std::size_t slotCount) {
  slots_.assign(slotCount, 0);
  std::uint32_t number = 0;
  for (const Entry& entry : entries_) slots_[slotOf(keyOf(entry), entry.hash)] = ++number;
}

void FrequentItems::purgeIfFull() {
  if (entries_.size() <= 2 * capacity_) return;
  std::vector<std::uint64_t> highs(entries_.size());
  std::ranges::transform(entries_, highs.begin(), [](const Entry& entry) { return entry.seen + entry.missed; });
  const auto firstDropped = highs.begin() + static_cast<std::ptrdiff_t>(capacity_);
  std::ranges::nth_element(highs, firstDropped, std::ranges::greater{});
  maxMissed_ = *firstDropped;
  std::erase_if(entries_, [&](const Entry& entry) { return entry.seen + entry.missed <= maxMissed_; });

  std::uint32_t end = 0;
  for (Entry& entry : entries_) {
    std::memmove(keys_.data() + end, keys_.data() + entry.keyStart, entry.keySize);
    entry.keyStart = std::exchange(end, end + entry.keySize);
  }
  keys_.resize(end);
  reindex(slots_.size());
}

void Codec<FrequentItems>::encode(Encoder& out, const FrequentItems& sketch) {
  kFrequentItems.writeHeader(out, 4);
  out.writeUnsigned(sketch.capacity_);
  out.writeUnsigned(sketch.total_);
  out.writeUnsigned(sketch.maxMissed_);
  out.beginList(sketch.entries_.size());
  for (const FrequentItems::Entry& entry : sketch.entries_) {
    out.beginList(3);
    out.writeBytes(std::as_bytes(std::span{sketch.keyOf(entry)}));
    out.writeUnsigned(entry.seen);
    out.writeUnsigned(entry.missed);
  }
}

FrequentItems Codec<FrequentItems>::decode(Decoder& in) {
  kFrequentItems.readHeader(in, 4);
  FrequentItems sketch;
  sketch.capacity_ = in.readUnsigned();
  kFrequentItems.require(in, sketch.capacity_ >= 2 && sketch.capacity_ <= kMaxItems, "capacity");
  sketch.total_ = in.readUnsigned(internal::kMaxSketchCount);
  const std::uint64_t maxMissed = sketch.maxMissed_ = in.readUnsigned();
  kFrequentItems.require(in, maxMissed <= sketch.total_ / (sketch.capacity_ + 1), "counts");
  std::uint64_t unpurged = sketch.total_ - maxMissed * (sketch.capacity_ + 1);

  const std::size_t size = in.readListSize();
  kFrequentItems.require(in, size <= 2 * sketch.capacity_, "length");
  for (std::size_t i = 0; i < size; ++i) {
    kFrequentItems.require(in, in.readListSize() == 3, "entries");
    const std::span<const std::byte> bytes = in.readBytes();
    const std::string_view key{reinterpret_cast<const char*>(bytes.data()), bytes.size()};
    kFrequentItems.require(in, key.size() <= FrequentItems::kMaxKeyBytes, "keys");
    for (Decoder values{key}; !values.atEnd();) values.readEncoded();

    FrequentItems::Entry& entry = sketch.findOrInsert(key, KeptKey{key}.hash());
    kFrequentItems.require(in, entry.seen == 0, "keys");
    entry.seen = in.readUnsigned(sketch.total_);
    entry.missed = in.readUnsigned(maxMissed);
    const std::uint64_t high = entry.seen + entry.missed;
    kFrequentItems.require(in, high > maxMissed && high - maxMissed <= unpurged, "counts");
    unpurged -= high - maxMissed;
  }
  return sketch;
}

}  // namespace bora
