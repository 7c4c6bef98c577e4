// A local run, and shorthand for what it has measured.
#pragma once

#include "tests/support/scripted.hpp"
#include "worker/local_run.hpp"

namespace bora::test {

class MeasuredRun : public internal::LocalRun {
 public:
  explicit MeasuredRun(const TopologyBuilder& builder, const Config& config = {})
      : LocalRun(std::make_shared<const internal::Topology>(builder, config)) {}

  void awaitEnd() {
    ASSERT_TRUE(waitFor(kPatience));
    ASSERT_EQ(failure(), std::nullopt);
  }

  /// The component's first.
  internal::ExecutorReading executor(const std::string& component) {
    const std::vector<internal::ExecutorReading> executors = readings().back().executors;
    const auto found = std::ranges::find(executors, component, &internal::ExecutorReading::component);
    if (found == executors.end()) throw Error{"no executor is of " + component};
    return *found;
  }
};

}  // namespace bora::test
