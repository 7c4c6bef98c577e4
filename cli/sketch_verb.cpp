// `bora sketch`: what the sketches of a running component say about its fields.
#include <algorithm>
#include <cmath>
#include <cstdio>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/cluster_board.hpp"
#include "cli/json_reports.hpp"
#include "cli/messages.hpp"
#include "cli/reports.hpp"
#include "cli/table.hpp"
#include "cli/verbs.hpp"
#include "connectors/terminal_text.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

constexpr std::size_t kMaxKeyBytes = 60;
constexpr double kGreatestExactInteger = 0x1p53;

Row countRow(std::string title, const Bounded& count) {
  const auto text = [](double number) { return fmt::format("{:.0f}", number); };
  return {"", std::move(title), text(count.estimate), text(count.low), text(count.high)};
}

/// Whole numbers keep all their digits, since ids and timestamps differ only in the last.
std::string numberText(double number) {
  const bool isWhole = number == std::floor(number) && std::abs(number) <= kGreatestExactInteger;
  return isWhole ? fmt::format("{:.0f}", number) : fmt::format("{:.8g}", number);
}

/// Cut short, unless another of the field's hot keys would then look the same.
std::string keyText(const Value& key, const FieldSummary& summary) {
  if (key.type() == ValueType::Double && std::isinf(key.as<double>())) return numberText(key.as<double>());  // not null
  const auto cut = [](const Value& any) { return internal::abbreviated(any.toJson(), kMaxKeyBytes); };
  const auto looksAlike = [&](const FieldSummary::HotKey& other) { return cut(other.key) == cut(key); };
  return std::ranges::count_if(summary.hotKeys, looksAlike) > 1 ? key.toJson() : cut(key);
}

Row quantileRow(const FieldSummary::Quantile& quantile) {
  const auto& [rank, value] = quantile;
  const std::string title = rank == 0 ? "min" : (rank == 1 ? "max" : fmt::format("p{:g}", rank * 100));
  return {"", title, numberText(value.estimate), numberText(value.low), numberText(value.high)};
}

void print(const FieldSummary& summary) {
  fmt::print("{}: {}, {}\n", internal::forTerminal(summary.field).text, counted(summary.tuples, "tuple"),
             counted(summary.nulls, "null"));
  std::vector<Row> rows{{"", "", "ESTIMATE", "LOW", "HIGH"}, countRow("distinct", summary.distinct)};
  for (const FieldSummary::Quantile& quantile : summary.quantiles) rows.push_back(quantileRow(quantile));
  for (const auto& [key, count] : summary.hotKeys) rows.push_back(countRow("count of " + keyText(key, summary), count));
  printTable("<<>>>", rows);
}

std::string whyNone(const internal::Explanation& explanation, const std::string& component) {
  for (const internal::Decision& decision : explanation.decisions) {
    if (decision.subject != "sketches") continue;
    if (component == decision.component) {
      return fmt::format("the sketches of {} have not reported yet", internal::quoted(component));
    }
    if (component == decision.component + ".sketches") {
      return fmt::format("{} holds the sketches of {}; ask for that", internal::quoted(component),
                         internal::quoted(decision.component));
    }
  }
  return fmt::format(
      "{} keeps no sketches; give it .addConfiguration(\"sketch.fields\", \"a, b\"), or for a spout submit with "
      "-c sketch.fields=a,b",
      internal::quoted(component));
}

void keepOnly(std::vector<FieldSummary>& summaries, const std::string& field) {
  std::vector<std::string> known;
  known.reserve(summaries.size());
  for (const FieldSummary& summary : summaries) known.push_back(summary.field);
  std::erase_if(summaries, [&](const FieldSummary& summary) { return summary.field != field; });
  if (!summaries.empty()) return;
  throw Error{
      fmt::format("sketch.fields does not name {}{}", internal::quoted(field), internal::suggestion(field, known))};
}

ExitStatus sketch(const Arguments& arguments) {
  const std::string name = checkedTopologyName(arguments.operands[0]);
  const std::string& component = arguments.operands[1];
  NimbusClient nimbus{arguments};
  const internal::TopologyReport topology = nimbus.describe(name);
  checkComponent(topology, component);
  std::vector<FieldSummary> summaries = summariseFields(ClusterBoard{nimbus, topology}, component);
  if (summaries.empty()) throw Error{whyNone(explanationOf(nimbus, topology), component)};
  if (arguments.operands.size() > 2) keepOnly(summaries, arguments.operands[2]);

  if (arguments.has(kJsonOption.name)) {
    fmt::print("{}\n", summariesJson(summaries));
    return ExitStatus::Done;
  }
  for (const FieldSummary& summary : summaries) {
    if (&summary != &summaries.front()) fmt::print("\n");
    print(summary);
  }
  std::fflush(stdout);
  if (std::ranges::any_of(summaries, &FieldSummary::isSampled))
    tell("these figures are of a sample, not of the stream");
  if (std::ranges::any_of(summaries, &FieldSummary::isPartial))
    tell("some task has not reported, so its share is missing");
  return ExitStatus::Done;
}

std::string sketchDetails() {
  return "For each field that the component's sketch.fields names, or for FIELD alone, this shows the number\n"
         "of distinct values, the most frequent ones, and the quantiles of numbers. Each has its bounds,\n"
         "and covers what all the component's tasks have emitted.\n";
}

}  // namespace

Verb sketchVerb() {
  return {.name = "sketch",
          .summary = "Show the distinct values, hot keys and quantiles of a running component",
          .operands = {"NAME", "COMPONENT", "[FIELD]"},
          .options = {kJsonOption, kConfigFileOption},
          .details = sketchDetails,
          .run = sketch};
}

}  // namespace bora::cli
