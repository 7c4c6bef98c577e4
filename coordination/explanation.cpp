#include "coordination/explanation.hpp"

#include "topology-api/grouping_names.hpp"

namespace bora::internal {
namespace {

ExplainedInput explained(const Topology& topology, const Edge& edge) {
  const StreamSchema& stream = topology.streamOf(edge);
  ExplainedInput input{stream.component, stream.name, std::string{nameOf(edge.grouping)}};
  for (const std::size_t position : edge.keyFields) input.fields.push_back(stream.fields[position]);
  return input;
}

}  // namespace

Explanation explanationOf(const Topology& topology) {
  Explanation explanation{std::vector<ExplainedComponent>(topology.components().size()), topology.decisions()};
  for (const ComponentSpec& spec : topology.components()) {
    ExplainedComponent& component = explanation.components.at(spec.rank);
    component = {spec.id, spec.isSpout, spec.executorCount, spec.taskCount};
    for (const Edge& edge : spec.inputs) component.inputs.push_back(explained(topology, edge));
    if (!spec.streams.empty() && spec.streams.front()) component.fields = spec.streams.front()->fields;
  }
  return explanation;
}

}  // namespace bora::internal
