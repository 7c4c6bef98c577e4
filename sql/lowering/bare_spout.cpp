#include "sql/lowering/bare_spout.hpp"

#include <bora/source_gate.hpp>

namespace bora::sql {

bool canSkipRows(const Relation& relation) {
  const auto* scan = std::get_if<Scan>(&relation.operation);
  if (scan == nullptr) return false;
  const std::unique_ptr<Spout> spout = scan->table->source(scan->columns, relation.position).spout();
  return dynamic_cast<const GatedSource*>(spout.get()) != nullptr;
}

Flow belowBareSpout(Lowering& lowering, const Relation& scan,
                    const std::function<std::string(const std::string& spout)>& between) {
  Flow table = lowering.lower(scan);
  const Flow::Traits traits = table.traits();
  const Timings timings = table.timings();

  const std::string spout = std::move(table).addBare(lowering);
  const std::string source = between ? between(spout) : spout;
  Flow rows = Flow::below(lowering.newId("compute"), {source}, lowering.parallelism(), scan.schema, traits);
  rows.setTimings(timings);
  return rows;
}

Flow lowerForSampling(Lowering& lowering, const Relation& relation, const EstimateGoal& goal) {
  const auto* filter = std::get_if<Filter>(&relation.operation);
  const auto* project = std::get_if<Project>(&relation.operation);
  if (filter == nullptr && project == nullptr) {
    const bool staysBare = goal.latency ? std::holds_alternative<Scan>(relation.operation) : canSkipRows(relation);
    return staysBare ? belowBareSpout(lowering, relation) : lowering.lower(relation);
  }
  Flow flow = lowerForSampling(lowering, relation.inputs.front(), goal);
  filter != nullptr ? flow.filter(filter->condition) : flow.project(project->columns, relation.schema);
  return flow;
}

}  // namespace bora::sql
