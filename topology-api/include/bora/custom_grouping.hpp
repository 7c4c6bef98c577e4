// Routing that the user decides.
// Each sending task has its own instance. It is called on the thread that emits, and never on two at once.
#pragma once

#include <bora/tuple.hpp>

namespace bora {

class CustomGrouping {
 public:
  CustomGrouping() = default;
  CustomGrouping(const CustomGrouping&) = default;
  CustomGrouping(CustomGrouping&&) = default;
  CustomGrouping& operator=(const CustomGrouping&) = default;
  CustomGrouping& operator=(CustomGrouping&&) = default;
  virtual ~CustomGrouping() = default;

  /// Adds to `chosen`, which starts empty, those of `targets` that are to get the tuple.
  /// `targets` are the subscriber's tasks, ascending, and the same in every call.
  virtual void chooseTasks(const Tuple& tuple, const std::vector<TaskId>& targets, std::vector<TaskId>& chosen) = 0;
};

namespace detail {

/// Adapts a function of `(tuple, targets)` that returns one task or a range of them.
template <class Function>
class FunctionGrouping final : public CustomGrouping {
 public:
  explicit FunctionGrouping(Function function) : function_(std::move(function)) {}

  void chooseTasks(const Tuple& tuple, const std::vector<TaskId>& targets, std::vector<TaskId>& chosen) override {
    const auto& result = function_(tuple, targets);
    if constexpr (std::convertible_to<decltype(result), TaskId>) {
      chosen.push_back(result);
    } else {
      chosen.assign(result.begin(), result.end());
    }
  }

 private:
  Function function_;
};

}  // namespace detail
}  // namespace bora
