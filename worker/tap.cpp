#include "worker/tap.hpp"

#include <algorithm>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using std::chrono::system_clock;

constexpr std::chrono::seconds kOpenTime{5};
constexpr std::chrono::minutes kKeepTime{1};
/// Enough for a few who peek at different streams.
constexpr std::size_t kMaxCopies = 4 * Peek::kMaxTuples;

/// Serials start from the time, so that a cursor from an earlier life of the worker is behind them all.
std::uint64_t firstSerial() {
  return static_cast<std::uint64_t>(system_clock::now().time_since_epoch() / std::chrono::microseconds{1});
}

PeekedTuple copyOf(const Tuple& tuple) {
  constexpr std::size_t kEllipsisBytes = 3;
  PeekedTuple copy{std::chrono::floor<std::chrono::milliseconds>(system_clock::now()), tuple.sourceTask(),
                   tuple.sourceStream(), "{...", true};
  try {
    const std::string json = tuple.toJson();
    copy.isCut = json.size() > PeekedTuple::kMaxBytes;
    copy.json = copy.isCut ? abbreviated(json, PeekedTuple::kMaxBytes - kEllipsisBytes) : json;
  } catch (const ValueError&) {  // NOLINT(bugprone-empty-catch): a look must not fail the emit
  }
  return copy;
}

}  // namespace

Tap::Tap(const ComponentSpec& component)
    : component_(component), outlets_(component.streams.size()), lastSerial_(firstSerial()) {}

void Tap::offer(Outlet& outlet, const Tuple& tuple) {
  if (!spend(outlet, detail::TupleAccess::payload(tuple).size())) return;
  PeekedTuple copy = copyOf(tuple);
  const std::lock_guard lock{mutex_};
  if (copies_.size() == kMaxCopies) copies_.pop_front();
  copies_.push_back({++lastSerial_, std::move(copy)});
}

bool Tap::spend(Outlet& outlet, std::size_t bytes) {
  const std::lock_guard lock{mutex_};
  const bool isWanted = outlet.allowance_ > 0 && Clock::now() < outlet.closesAt_;
  // A large tuple takes long to print, so it counts as several.
  outlet.allowance_ -= isWanted ? std::min(outlet.allowance_, 1 + bytes / PeekedTuple::kMaxBytes) : outlet.allowance_;
  outlet.isOpen_.store(outlet.allowance_ > 0, std::memory_order_relaxed);
  return isWanted;
}

void Tap::open(const std::string& stream) {
  std::span<const std::vector<Outlet*>> streams{outlets_};
  if (!stream.empty()) streams = streams.subspan(component_.findStream(stream), 1);
  std::size_t count = 0;
  for (const auto& outlets : streams) count += outlets.size();
  const TimePoint closesAt = Clock::now() + kOpenTime;
  for (const auto& outlets : streams) {
    for (Outlet* const outlet : outlets) {
      // Equal shares, so that a busy task or stream does not drown the others.
      outlet->allowance_ = std::max<std::size_t>(Peek::kMaxTuples / count, 1);
      outlet->closesAt_ = closesAt;
      outlet->isOpen_.store(true, std::memory_order_relaxed);
    }
  }
}

Peek Tap::peek(const PeekQuery& query) {
  const std::lock_guard lock{mutex_};
  open(query.stream);
  while (!copies_.empty() && copies_.front().tuple.time < system_clock::now() - kKeepTime) copies_.pop_front();
  Peek answer{.cursor = lastSerial_};
  const std::uint64_t after = query.after > lastSerial_ ? 0 : query.after;  // another machine's, whose clock is ahead
  for (auto copy = copies_.rbegin(); copy != copies_.rend() && copy->serial > after; ++copy) {
    if (answer.tuples.size() == Peek::kMaxTuples) break;
    if (query.stream.empty() || copy->tuple.stream == query.stream) answer.tuples.push_back(copy->tuple);
  }
  std::ranges::reverse(answer.tuples);
  return answer;
}

}  // namespace bora::internal
