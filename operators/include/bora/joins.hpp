// Joins of two streams on equal keys, by event time. See docs/joins.md.
//
//   builder.setBolt("paid", bora::IntervalJoin{0s, 1h}.left("orders", {"id"}).right("payments", {"order"}), 2)
//       .fieldsGrouping("orders", {"id"})
//       .fieldsGrouping("payments", {"order"});
//
// A row has the left fields and then the right. A key with one name on both sides comes once; any other name that
// clashes gets `left_` or `right_` before it. Keys are equal when their types and contents are; null equals nothing.
//
// Set one up on one thread. Each task then has its own bolt, which calls its copy of the condition on the task's
// thread.
#pragma once

#include <bora/component.hpp>
#include <bora/windows.hpp>

namespace bora {

/// Where a join emits the late tuples of each input, with their own fields.
inline constexpr std::string_view kLateLeftStream = "late-left";
inline constexpr std::string_view kLateRightStream = "late-right";

/// Whose tuples also give a row when they match nothing, with nulls for the other side.
enum class JoinKind : std::uint8_t { Inner, Left, Right, Full };

namespace detail {

/// What a join was asked for.
struct JoinQuery {
  struct Input {
    std::string component;
    std::string stream;
    Fields keys;
  };

  std::array<Input, 2> inputs{};
  JoinKind kind = JoinKind::Inner;
  std::function<bool(const Tuple&, const Tuple&)> condition{};
};

/// What both joins share.
template <class Self>
class JoinDeclarer {
 public:
  /// Names an input and its key. Both inputs must be grouped by their keys, or by the same part of them, or globally.
  Self& left(std::string component, std::string stream, Fields keys) {
    query_.inputs[0] = {std::move(component), std::move(stream), std::move(keys)};
    return static_cast<Self&>(*this);
  }
  Self& left(std::string component, Fields keys) {
    return left(std::move(component), std::string{kDefaultStream}, std::move(keys));
  }
  Self& right(std::string component, std::string stream, Fields keys) {
    query_.inputs[1] = {std::move(component), std::move(stream), std::move(keys)};
    return static_cast<Self&>(*this);
  }
  Self& right(std::string component, Fields keys) {
    return right(std::move(component), std::string{kDefaultStream}, std::move(keys));
  }

  /// The default is `JoinKind::Inner`.
  Self& kind(JoinKind value) {
    query_.kind = value;
    return static_cast<Self&>(*this);
  }

  /// Two tuples match only if this holds too. Unlike a filter below the join, it leaves an outer row for a tuple whose
  /// partners it all rejects. Each task has its own copy.
  Self& where(std::function<bool(const Tuple& left, const Tuple& right)> condition) {
    query_.condition = std::move(condition);
    return static_cast<Self&>(*this);
  }

 protected:
  JoinQuery query_;
};

}  // namespace detail

/// Pairs the tuples of a key that share a window, when the watermark reaches its end. Rows end with `window_start` and
/// `window_end`. A tuple whose windows have all closed is late.
class WindowJoin : public detail::JoinDeclarer<WindowJoin> {
 public:
  /// Any shape but those by count. A key's sessions are made of the tuples of both sides.
  explicit WindowJoin(Windows windows) : windows_(std::move(windows)) {}

  /// Makes the bolt of one task. `setBolt` calls it, and so may a factory of your own.
  std::unique_ptr<Bolt> operator()() const;

 private:
  Windows windows_;
};

/// Pairs a left tuple with the right ones of its key from `lower` to `upper` after it, both included, as soon as both
/// have come. Either bound may be negative. A tuple behind the watermark is late.
class IntervalJoin : public detail::JoinDeclarer<IntervalJoin> {
 public:
  IntervalJoin(std::chrono::nanoseconds lower, std::chrono::nanoseconds upper) : lower_(lower), upper_(upper) {}

  /// Makes the bolt of one task. `setBolt` calls it, and so may a factory of your own.
  std::unique_ptr<Bolt> operator()() const;

 private:
  std::chrono::nanoseconds lower_;
  std::chrono::nanoseconds upper_;
};

}  // namespace bora
