#include "streams/graph.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "topology-api/topology.hpp"

namespace bora::internal {
namespace {

/// Passes its inputs on, on one stream.
class Funnel final : public BasicBolt {
 public:
  explicit Funnel(std::string_view stream) : stream_(stream) {}

  void declareOutputFields(OutputDeclarer& out) override { out.declareStream(stream_, out.inputFields()); }
  void execute(const Tuple& in, BasicCollector& out) override { out.stream(stream_).emitValues(in); }

 private:
  std::string stream_;
};

struct BySender final : CustomGrouping {
  void chooseTasks(const Tuple& tuple, const std::vector<TaskId>& targets, std::vector<TaskId>& chosen) override {
    chosen.push_back(targets[static_cast<std::size_t>(tuple.sourceTask()) % targets.size()]);
  }
};

template <class Declarer>
detail::ComponentDraft& draftOf(const Declarer& declarer) {
  struct Opened : Declarer {
    using Declarer::draft;
  };
  return (declarer.*&Opened::draft)();
}

/// Brings the builder's draft up to date.
void install(const StepHost& host) {
  if (host.draft == nullptr) return;
  host.draft->factory = host.make(host);
  for (std::size_t i = 0; i < host.inputs.size(); ++i) host.draft->inputs[i].component = host.inputs[i].component();
}

}  // namespace

StepHost closedHost(detail::Factory<Component> factory, std::vector<StepHost::Input> inputs) {
  return {[factory = std::move(factory)](const StepHost& /*host*/) { return factory; }, std::move(inputs)};
}

ChainPlan planFrom(const detail::Step& entry, std::string keptTypes) {
  return {.nodes = {{.prototype = entry.clone()}}, .keptTypes = std::move(keptTypes)};
}

StepHost& StreamGraph::addSpout(std::string_view id, StepHost host, int executors) {
  host.draft = &draftOf(builder_.setSpout(id, detail::Factory<Spout>{}, executors));
  install(host);
  return hosts_.emplace_back(std::move(host));
}

StepHost& StreamGraph::addBolt(std::string_view id, StepHost host, const Subscribing& subscribing,
                               std::optional<int> executors) {
  subscribe(host, id, subscribing, executors.value_or(executorsOf(host.inputs)));
  return hosts_.emplace_back(std::move(host));
}

void StreamGraph::subscribe(StepHost& host, std::string_view id, const Subscribing& subscribing, int executors) {
  host.draft = &draftOf(builder_.setBolt(id, detail::Factory<Bolt>{}, executors));
  for (const StepHost::Input& input : host.inputs) {
    host.draft->inputs.push_back({input.component(), input.stream, subscribing.grouping, subscribing.keys, {}});
    if (!host.keepsOrder) continue;
    host.draft->inputs.back().grouping = Grouping::Custom;
    host.draft->inputs.back().custom = detail::toFactory<CustomGrouping>(BySender{});
  }
  install(host);
}

StepHost& StreamGraph::addReader(std::vector<StepHost::Input> inputs, const detail::Step& entry, bool standsForInput) {
  const auto make = [](const StepHost& host) { return detail::hostInBolt(stageOf(host.plan)); };
  return hosts_.emplace_back(
      StepHost{.make = make, .inputs = std::move(inputs), .plan = planFrom(entry), .standsForInput = standsForInput});
}

void StreamGraph::addToTopology(StepHost& reader, std::string_view kind, Grouping grouping) {
  subscribe(reader, freeId(kind), {grouping}, executorsOf(reader.inputs));
}

void StreamGraph::require(StepHost& host) {
  if (host.draft != nullptr) return;
  const StepHost::Input& input = host.inputs.front();
  addToTopology(host, fmt::format("{}-{}", input.component(), input.stream == kDefaultStream ? "steps" : input.stream));
}

detail::Tap StreamGraph::append(detail::Tap above, ChainNode node) {
  StepHost& host = *above.host;
  require(host);
  if (host.plan.nodes.size() >= kMaxSteps) {
    throw TopologyError{
        fmt::format("{} has more than {} steps, counting those after a merge once for each way there; "
                    "call shuffle() to begin another component",
                    internal::quoted(host.draft->id), kMaxSteps)};
  }
  node.parent = above.step;
  node.isTimed = node.isTimed || host.plan.nodes[above.step].isTimed;
  host.plan.nodes.push_back(std::move(node));
  install(host);
  return {&host, host.plan.nodes.size() - 1};
}

std::vector<StepHost::Input> StreamGraph::addExits(const detail::UntypedStream& stream, const detail::ExitStep& exit,
                                                   const Fields& fields) {
  const std::shared_ptr<const detail::Step> prototype = exit.clone();
  std::vector<StepHost::Input> outputs;
  for (const detail::Tap& tap : stream.taps()) {
    const auto isExit = [](const ChainNode& node) { return !node.stream.empty(); };
    std::string name = fmt::format("out-{}", std::ranges::count_if(tap.host->plan.nodes, isExit) + 1);
    append(tap, {.prototype = prototype, .stream = name, .fields = fields});
    outputs.push_back({tap.host, std::move(name)});
  }
  return outputs;
}

StepHost::Input StreamGraph::addFunnel(std::vector<StepHost::Input> inputs, std::string_view stream) {
  StepHost funnel = closedHost(detail::toFactory<Component>(Funnel{stream}), std::move(inputs));
  return {&addBolt(freeId("merge"), std::move(funnel), {}), std::string{stream}};
}

void StreamGraph::rename(StepHost& host, std::string_view id) {
  if (id != host.draft->id) {
    if (host.isNamed) {
      throw TopologyError{
          fmt::format("the step to be named {} runs in {}, which has its name already; call shuffle() "
                      "to begin another component",
                      internal::quoted(id), internal::quoted(host.draft->id))};
    }
    checkName("component id", id);
    if (find(id) != nullptr) {
      throw TopologyError{fmt::format("duplicate id: two components are called {}", internal::quoted(id))};
    }
  }
  host.draft->id = id;
  host.isNamed = true;
  for (const StepHost& other : hosts_) {
    if (std::ranges::count(other.inputs, &host, &StepHost::Input::host) > 0) install(other);
  }
}

std::string StreamGraph::freeId(std::string_view kind) const {
  const std::string stem = abbreviated(kind, kMaxNameBytes / 2);
  std::string id = stem;
  for (int number = 2; find(id) != nullptr; ++number) id = fmt::format("{}-{}", stem, number);
  return id;
}

const detail::ComponentDraft* StreamGraph::find(std::string_view id) const {
  const auto& drafts = detail::blueprintOf(builder_).components;
  const auto found = std::ranges::find(drafts, id, &detail::ComponentDraft::id);
  return found == drafts.end() ? nullptr : &*found;
}

int StreamGraph::executorsOf(const std::vector<StepHost::Input>& inputs) const {
  int executors = 1;
  for (const StepHost::Input& input : inputs) {
    if (const auto* const draft = find(input.component())) executors = std::max(executors, draft->executors);
  }
  return executors;
}

}  // namespace bora::internal
