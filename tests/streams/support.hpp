// What the tests of streams share.
#pragma once

#include <algorithm>
#include <mutex>
#include <random>

#include <gtest/gtest.h>

#include <bora/streams.hpp>
#include <bora/testing.hpp>

#include "tests/support/temp_dir.hpp"
#include "topology-api/blueprint.hpp"

namespace bora::test {

using namespace std::chrono_literals;

/// A function for `forEach`. All copies share one list.
template <class T>
class Collected {
 public:
  void operator()(const T& element) const {
    const std::lock_guard lock{shared_->mutex};
    shared_->elements.push_back(element);
  }

  [[nodiscard]] std::vector<T> all() const {
    const std::lock_guard lock{shared_->mutex};
    return shared_->elements;
  }
  [[nodiscard]] std::vector<T> sorted() const {
    std::vector<T> elements = all();
    std::sort(elements.begin(), elements.end());
    return elements;
  }

 private:
  struct Shared {
    std::mutex mutex;
    std::vector<T> elements;
  };
  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

template <class T>
Collected<T> collect(const Stream<T>& stream) {
  const Collected<T> collected;
  stream.forEach(collected);
  return collected;
}

class StreamTest : public testing::Test {
 protected:
  void setGuarantee(std::string_view guarantee) {
    config_.set("topology.guarantee", guarantee);
    if (guarantee == "exactly-once") config_.set("state.dir", folder_.path().string());
  }
  TopologyStats run() { return LocalCluster{builder_, config_}.wait(); }

  [[nodiscard]] Fields components() const {
    Fields ids;
    for (const detail::ComponentDraft& draft : detail::blueprintOf(builder_).components) ids.push_back(draft.id);
    return ids;
  }

  TempDir folder_;
  TopologyBuilder builder_;
  Config config_;
  StreamBuilder streams_{builder_};
};

template <class Action>
testing::AssertionResult refuses(const Action& action, std::string_view expected) {
  try {
    action();
  } catch (const Error& error) {
    if (std::string_view{error.what()}.find(expected) != std::string_view::npos) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "the message is: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

inline Time at(std::int64_t seconds) {
  return Time{std::chrono::seconds{seconds}};
}

inline std::int64_t secondsOf(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

struct Sale {
  std::string shop;
  std::int64_t amount = 0;
  Time time;

  friend auto operator<=>(const Sale&, const Sale&) = default;
};

/// Their times start before the epoch, and rise with up to `disorder` seconds of noise. Shops have names of many
/// lengths.
inline std::vector<Sale> randomSales(std::size_t count, std::uint64_t seed, std::uint64_t disorder) {
  std::mt19937_64 random{seed};
  std::vector<Sale> sales;
  for (std::size_t i = 0; i < count; ++i) {
    std::string shop(random() % 8 * 3, 's');
    if (!shop.empty()) shop[shop.size() / 2] = static_cast<char>('a' + (random() % 2));
    sales.push_back({shop, static_cast<std::int64_t>(random() % 1000),
                     at(static_cast<std::int64_t>((i / 20) + (random() % (disorder + 1))) - 50)});
  }
  return sales;
}

/// Counts how often any is encoded.
struct Counted {
  static inline std::atomic<int> encodings = 0;

  std::int64_t number = 0;
};

}  // namespace bora::test

template <>
struct bora::Codec<bora::test::Counted> {
  static void encode(Encoder& out, const test::Counted& counted) {
    ++test::Counted::encodings;
    out.writeInt(counted.number);
  }
  static test::Counted decode(Decoder& in) { return {in.readInt()}; }
};
