// For a component that wraps another, and changes some of what that declares.
#pragma once

#include <bora/component.hpp>

namespace bora::internal {

/// Passes on whatever is not overridden.
class ForwardingDeclarer : public OutputDeclarer {
 public:
  explicit ForwardingDeclarer(OutputDeclarer& out) : out_(out) {}

  void declareStream(std::string_view name, Fields fields) override { out_.declareStream(name, std::move(fields)); }
  void declareDirectStream(std::string_view name, Fields fields) override {
    out_.declareDirectStream(name, std::move(fields));
  }
  void declareSampler() override { out_.declareSampler(); }
  void declareRewindable() override { out_.declareRewindable(); }
  [[nodiscard]] const std::vector<Subscription>& inputs() const override { return out_.inputs(); }
  [[nodiscard]] const Fields& inputFields() const override { return out_.inputFields(); }
  [[nodiscard]] bool isBelowSampler() const override { return out_.isBelowSampler(); }

 private:
  OutputDeclarer& out_;
};

}  // namespace bora::internal
