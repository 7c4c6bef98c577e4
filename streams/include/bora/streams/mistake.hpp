// Keeps a wrong type to one compiler error.
// No program that uses it compiles, so no thread runs it.
#pragma once

#include <array>
#include <cstdlib>
#include <type_traits>

#include <bora/joins.hpp>
#include <bora/streams/async.hpp>
#include <bora/window_aggregate.hpp>

namespace bora::detail {

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define BORA_DETAIL_ABSORB(method)            \
  template <class..., class... Arguments>     \
  Mistake method(const Arguments&...) const { \
    return {};                                \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// What a call returns after its `static_assert` has failed. It takes the rest of the chain without a word.
struct Mistake {
  template <class T>
  operator T() const {  // NOLINT(google-explicit-constructor)
    std::abort();
  }

  BORA_DETAIL_ABSORB(aggregate)
  BORA_DETAIL_ABSORB(allowLateness)
  BORA_DETAIL_ABSORB(byProcessingTime)
  BORA_DETAIL_ABSORB(configure)
  BORA_DETAIL_ABSORB(count)
  BORA_DETAIL_ABSORB(countByKey)
  BORA_DETAIL_ABSORB(estimate)
  BORA_DETAIL_ABSORB(eventTime)
  BORA_DETAIL_ABSORB(filter)
  BORA_DETAIL_ABSORB(flatMap)
  BORA_DETAIL_ABSORB(forEach)
  BORA_DETAIL_ABSORB(idleTimeout)
  BORA_DETAIL_ABSORB(ignoreWeights)
  BORA_DETAIL_ABSORB(ingestionTime)
  BORA_DETAIL_ABSORB(keyBy)
  BORA_DETAIL_ABSORB(map)
  BORA_DETAIL_ABSORB(mean)
  BORA_DETAIL_ABSORB(merge)
  BORA_DETAIL_ABSORB(name)
  BORA_DETAIL_ABSORB(onLate)
  BORA_DETAIL_ABSORB(parallelism)
  BORA_DETAIL_ABSORB(print)
  BORA_DETAIL_ABSORB(process)
  BORA_DETAIL_ABSORB(publish)
  BORA_DETAIL_ABSORB(quantile)
  BORA_DETAIL_ABSORB(reduce)
  BORA_DETAIL_ABSORB(refine)
  BORA_DETAIL_ABSORB(sample)
  BORA_DETAIL_ABSORB(shuffle)
  BORA_DETAIL_ABSORB(sum)
  BORA_DETAIL_ABSORB(watermarkDelay)
  BORA_DETAIL_ABSORB(window)
  BORA_DETAIL_ABSORB(within)

  // These may be given braces or a value as a template argument.
  [[nodiscard]] Mistake fields(const Fields&) const { return {}; }
  [[nodiscard]] Mistake trigger(const Trigger&) const { return {}; }
  template <class, class Source>
  Mistake through(std::string_view, const Source&, const Fields& = {}, const Fields& = {}) const {
    return {};
  }
  template <class, class Call, class Fallback = std::nullptr_t>
  Mistake mapAsync(std::string_view, const Call&, const AsyncOptions& = {}, const Fallback& = nullptr) const {
    return {};
  }
  template <class Source>
  Mistake to(std::string_view, const Source&, int = 1, const Fields& = {}) const {
    return {};
  }
  template <JoinKind = JoinKind::Inner, class... Arguments>
  Mistake join(const Arguments&...) const {
    return {};
  }
  template <class... Tests>
  std::array<Mistake, sizeof...(Tests) + 1> branch(const Tests&...) const {
    return {};
  }
};

#undef BORA_DETAIL_ABSORB

template <class... T>
concept AnyMistake = (std::is_same_v<T, Mistake> || ...);

}  // namespace bora::detail
