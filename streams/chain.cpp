#include "streams/chain.hpp"

#include <fmt/core.h>

#include <bora/state.hpp>
#include <bora/streams/combiner.hpp>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using detail::Flow;
using detail::Step;

/// Hands an element to any number of steps.
class Fork final : public detail::Cloned<Fork> {
 public:
  Fork(std::vector<Step*> ways, bool splits) : ways_(std::move(ways)), splits_(splits) {}

  void push(const void* element, Flow& flow) override {
    if (splits_) return ways_[flow.way]->push(element, flow);
    for (Step* const way : ways_) way->push(element, flow);
  }

 private:
  std::vector<Step*> ways_;
  bool splits_;
};

/// Emits the chain's input as it came.
struct PassOn final : detail::Cloned<PassOn, detail::ExitStep> {
  void push(const void* element, Flow& flow) override {
    send(detail::TupleAccess::payload(detail::elementAt<Tuple>(element)), flow);
  }
};

/// The bolt keeps keys and elements as bytes, and would misread those of other types.
void keepTypes(TaskContext& context, const std::string& types) {
  std::string& saved = *context.state().broadcast<std::string>("bora.types");
  if (!saved.empty() && saved != types) {
    throw StateError{fmt::format("the state of {} has {}, and does not fit {}", internal::quoted(context.componentId()),
                                 printable(saved), printable(types))};
  }
  saved = types;
}

class Chain final : public detail::ClockedStage {
 public:
  Chain(std::shared_ptr<const ChainPlan> plan, bool isDrained) : plan_(std::move(plan)) {
    std::vector<std::vector<Step*>> children(plan_->nodes.size());
    for (std::size_t place = plan_->nodes.size(); place-- > 0;) {
      const ChainNode& node = plan_->nodes[place];
      std::ranges::reverse(children[place]);
      first_ = &link(node, std::move(children[place]), isDrained);
      if (place > 0) children[node.parent].push_back(first_);
    }
  }

  void declare(const Fields& input, OutputDeclarer& out) override {
    first_->check(input);
    if (plan_->keepsInput) {
      out.declare(input);
      passOn_.open(std::string{kDefaultStream}, input.size(), setsTimes());
    }
    for (const ChainNode& node : plan_->nodes) {
      if (!node.stream.empty()) out.declareStream(node.stream, node.fields);
    }
  }

  void follow(detail::EventClock& clock) override { clock_ = &clock; }

  void prepare(TaskContext& context) override {
    if (!plan_->keptTypes.empty()) keepTypes(context, plan_->keptTypes);
    passesOn_ = plan_->keepsInput && context.hasSubscribers(kDefaultStream);
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) (*step)->prepare(context);
  }

  void push(const Tuple& in, BasicCollector& out) override {
    Flow flow{.out = &out, .clock = clock_, .time = in.hasEventTime() ? in.eventTime() : detail::kNoTime};
    if (passesOn_) passOn_.push(&in, flow);
    first_->push(&in, flow);
  }

  void onTimer(const Timer& timer, BasicCollector& out) {
    Flow flow{.out = &out, .clock = clock_};
    first_->onTimer(timer, flow);
  }

  [[nodiscard]] bool setsTimes() const override { return plan_->setsTimes(); }
  [[nodiscard]] bool gathers() const override { return !gatherers_.empty(); }

  void drain(BasicCollector& out) override {
    Flow flow{.out = &out, .clock = clock_};
    // The host fails the inputs of all if one throws, so none may keep what it has.
    std::exception_ptr failure;
    for (Step* const step : gatherers_) {
      try {
        step->drain(flow);
      } catch (...) {
        if (!failure) failure = std::current_exception();
      }
    }
    if (failure) std::rethrow_exception(failure);
  }

 private:
  /// Returns the step that takes the node's input.
  Step& link(const ChainNode& node, std::vector<Step*> children, bool isDrained) {
    Step& next = children.size() == 1 ? *children.front()
                                      : *steps_.emplace_back(std::make_unique<Fork>(std::move(children), node.splits));
    if (!node.prototype) return next;
    Step& step = *steps_.emplace_back(node.prototype->clone());
    step.connect(next);
    if (auto* const exit = dynamic_cast<detail::ExitStep*>(&step)) {
      exit->open(node.stream, node.fields.size(), !node.isTimed && setsTimes());
    }
    if (auto* const combiner = dynamic_cast<detail::CombinerBase*>(&step); combiner != nullptr && !isDrained) {
      combiner->stopGathering();
    }
    if (step.gathers()) gatherers_.push_back(&step);
    return step;
  }

  std::shared_ptr<const ChainPlan> plan_;
  std::vector<std::unique_ptr<Step>> steps_;  // the last first
  Step* first_ = nullptr;
  std::vector<Step*> gatherers_;
  detail::EventClock stoppedClock_;
  detail::EventClock* clock_ = &stoppedClock_;
  PassOn passOn_;
  bool passesOn_ = false;
};

class ProcessBolt final : public BasicBolt {
 public:
  explicit ProcessBolt(std::shared_ptr<const ChainPlan> plan) : chain_(std::move(plan), false) {}

  void declareOutputFields(OutputDeclarer& out) override { chain_.declare(out.inputFields(), out); }
  void prepare(TaskContext& context) override { chain_.prepare(context); }
  void execute(const Tuple& in, BasicCollector& out) override { chain_.push(in, out); }
  void onTimer(const Timer& timer, BasicCollector& out) override { chain_.onTimer(timer, out); }

 private:
  Chain chain_;
};

}  // namespace

bool ChainPlan::setsTimes() const {
  return std::ranges::any_of(nodes, &ChainNode::isTimed);
}

detail::Factory<detail::Stage> stageOf(ChainPlan plan) {
  return
      [shared = std::make_shared<const ChainPlan>(std::move(plan))] { return std::make_unique<Chain>(shared, true); };
}

detail::Factory<Component> processBoltOf(ChainPlan plan) {
  return
      [shared = std::make_shared<const ChainPlan>(std::move(plan))] { return std::make_unique<ProcessBolt>(shared); };
}

}  // namespace bora::internal
