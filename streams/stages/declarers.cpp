#include "streams/stages/declarers.hpp"

#include "streams/stages/forwarding_declarer.hpp"

namespace bora::internal {
namespace {

/// Passes all on, but keeps the default stream.
class InnerDeclarer final : public ForwardingDeclarer {
 public:
  using ForwardingDeclarer::ForwardingDeclarer;

  void declareStream(std::string_view name, Fields fields) override {
    if (name != kDefaultStream) return ForwardingDeclarer::declareStream(name, std::move(fields));
    if (std::exchange(fields_, std::move(fields))) throw TopologyError{"stream 'default' is declared twice"};
  }
  void declareDirectStream(std::string_view name, Fields fields) override {
    if (name == kDefaultStream) throw TopologyError{"its default stream is direct, so no step can follow it"};
    ForwardingDeclarer::declareDirectStream(name, std::move(fields));
  }

  [[nodiscard]] const Fields& defaultFields() const {
    if (!fields_) throw TopologyError{"it declares no default stream, so no step can follow it"};
    return *fields_;
  }

 private:
  std::optional<Fields> fields_;
};

/// For an instance that runs, whose streams the topology has already.
class RunningDeclarer final : public OutputDeclarer {
 public:
  RunningDeclarer(const Fields& input, const TaskContext& context) : input_(input), context_(context) {}

  void declareStream(std::string_view /*name*/, Fields /*fields*/) override {}
  void declareDirectStream(std::string_view /*name*/, Fields /*fields*/) override {}
  void declareSampler() override {}
  void declareRewindable() override {}
  [[nodiscard]] const std::vector<Subscription>& inputs() const override { return context_.inputs(); }
  [[nodiscard]] const Fields& inputFields() const override { return input_; }
  [[nodiscard]] bool isBelowSampler() const override { return context_.isBelowSampler(); }

 private:
  const Fields& input_;
  const TaskContext& context_;
};

}  // namespace

void Seam::declare(Component& component, detail::Stage& stage, OutputDeclarer& out) {
  InnerDeclarer inner{out};
  component.declareOutputFields(inner);
  stage.declare(inner.defaultFields(), out);
  const std::lock_guard lock{mutex_};
  fields_ = inner.defaultFields();
}

std::shared_ptr<const StreamSchema> Seam::schemaIn(const TaskContext& task) const {
  const std::lock_guard lock{mutex_};
  return std::make_shared<const StreamSchema>(StreamSchema{task.componentId(), std::string{kDefaultStream}, fields_});
}

std::unique_ptr<detail::Stage> startStage(const detail::Factory<detail::Stage>& make, const Fields& input,
                                          TaskContext& context) {
  std::unique_ptr<detail::Stage> stage = make();
  RunningDeclarer declarer{input, context};
  stage->declare(input, declarer);
  stage->prepare(context);
  return stage;
}

}  // namespace bora::internal
