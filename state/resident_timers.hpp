// Timers for the memory store: they are all here, and the store has none.
#pragma once

#include <map>

#include <absl/container/btree_set.h>
#include <absl/container/inlined_vector.h>

#include "state/timer_table.hpp"

namespace bora::internal {

class ResidentTimers final : public TimerQueue {
 public:
  /// See `ManagedState::prefetch`.
  using Prefetch = std::function<void(std::span<const std::string_view> keys)>;

  /// Takes the restored timers out of the store. `prefetch` is given the keys of those that are about to fire.
  ResidentTimers(KeyedContext& context, TableSpec spec, Prefetch prefetch);

  void cancel(std::string_view key, Time time) override;
  Timer take() override;
  std::optional<Time> last() override;
  void save(RecordSink& sink) override;

 private:
  struct Entry {
    static Entry of(KeyGroup group, std::string_view key) { return {rankOf(group, key), {key.begin(), key.end()}}; }

    [[nodiscard]] std::string_view key() const { return {bytes.data(), bytes.size()}; }
    bool operator==(const Entry&) const = default;
    bool operator<(const Entry& other) const {
      if (rank != other.rank) return rank < other.rank;
      return std::pair{bytes.size(), key()} < std::pair{other.bytes.size(), other.key()};
    }

    std::uint64_t rank = 0;
    absl::InlinedVector<char, 24> bytes;  // as small as a `Key`, and an id with a time or two needs no allocation
  };

  /// The timers of one time. Those that are set again as they fire come in order, and so need only be appended. When
  /// there are many others, they are sorted in bulk, which is far cheaper than a place in a tree for each.
  class Moment {
   public:
    [[nodiscard]] bool empty() const { return head_ == run_.size() && others_.empty() && unsorted_.empty(); }
    /// Both return false only if nothing has changed.
    bool insert(Entry entry);
    bool erase(const Entry& entry);
    /// Like `insert`, for an entry that is likely to follow the one that was appended last.
    bool append(const Entry& entry);
    Entry takeFirst();
    /// In order, for as long as `visit` returns true.
    void forEach(absl::FunctionRef<bool(const Entry&)> visit);

   private:
    struct Place {
      Entry entry;
      bool isErased = false;
    };

    [[nodiscard]] std::size_t leftInRun() const { return run_.size() - head_; }
    void skipErased();
    /// Empties `unsorted_`.
    void settle();
    void mergeIntoRun();

    std::vector<Place> run_;  // ascending, from `head_` on, where there is none that is erased
    std::size_t head_ = 0;
    absl::btree_set<Entry> others_;  // which may be in the run too
    std::vector<Entry> unsorted_;    // which may be anywhere else too, and here twice
  };

  void add(std::string_view key, Time time) override;
  const Time* earliest() override;
  void prefetchFrom(Moment& moment);

  std::map<Time, Moment> moments_;  // none is empty
  std::optional<Entry> taken_;
  Prefetch prefetch_;
  std::size_t untilPrefetch_ = 0;  // timers
};

}  // namespace bora::internal
