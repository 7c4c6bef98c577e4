#include <algorithm>

#include "sql/plan/optimiser.hpp"

namespace bora::sql {
namespace {

// For each column of a relation as it was before pruning: whether it is needed, or whether it is still there. Columns
// keep their order, and no relation loses them all.
using Mask = std::vector<bool>;

Mask prune(Relation& relation, Mask needed);

void mark(const Expression& expression, Mask& needed) {
  forEachColumn(expression, [&](const Expression& read) { needed[read.column] = true; });
}

std::size_t placeOf(std::size_t index, const Mask& kept) {
  return static_cast<std::size_t>(std::count(kept.begin(), kept.begin() + static_cast<std::ptrdiff_t>(index), true));
}

void renumber(Expression& expression, const Mask& kept) {
  forEachColumn(expression, [&](Expression& read) { read.column = placeOf(read.column, kept); });
}

bool isEmpty(const Mask& mask) {
  return std::find(mask.begin(), mask.end(), true) == mask.end();
}

template <class T>
void keepOnly(std::vector<T>& items, const Mask& kept) {
  std::vector<T> rest;
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (kept[index]) rest.push_back(std::move(items[index]));
  }
  items = std::move(rest);
}

// Also drops what only `input` itself reads, for an operator that stores or sends whole rows.
Mask pruneExactly(Relation& input, const Mask& needed) {
  Mask kept = prune(input, needed);
  if (kept == needed || isEmpty(needed)) return kept;
  Project project;
  Schema schema;
  for (std::size_t index = 0; index < needed.size(); ++index) {
    if (!needed[index]) continue;
    const std::size_t place = placeOf(index, kept);
    schema.push_back(input.schema[place]);
    project.columns.push_back(column(place, schema.back().type, input.position));
  }
  Relation narrowed{std::move(project), {}, std::move(schema), input.position};
  narrowed.inputs.push_back(std::move(input));
  input = std::move(narrowed);
  return needed;
}

// Prunes `input` to what the expressions read, beside `needed`.
Mask pruneFor(Relation& input, const std::vector<Expression*>& expressions, Mask needed = {}) {
  needed.resize(input.schema.size());
  for (const Expression* expression : expressions) mark(*expression, needed);
  Mask kept = prune(input, std::move(needed));
  for (Expression* expression : expressions) renumber(*expression, kept);
  return kept;
}

// Each prunes one operator and its inputs, and returns the columns that it keeps: at least those needed.
struct Pruner {
  std::vector<Relation>& inputs;
  Schema& schema;
  Mask needed;

  Mask operator()(Scan& scan) {
    if (isEmpty(needed)) {
      // The event time is parsed in any case.
      const auto time = std::ranges::find(scan.columns, scan.table->description().eventTime.value_or(0));
      needed[time == scan.columns.end() ? 0 : static_cast<std::size_t>(time - scan.columns.begin())] = true;
    }
    keepOnly(scan.columns, needed);
    return needed;
  }

  Mask operator()(SingleRow& /*row*/) const { return needed; }
  Mask operator()(Sample& /*sample*/) { return prune(inputs.front(), needed); }
  Mask operator()(Filter& filter) { return pruneFor(inputs.front(), {&filter.condition}, needed); }

  Mask operator()(Project& project) {
    if (isEmpty(needed) && !needed.empty()) {
      needed.front() = true;
      project.columns.front() = literal(Value{}, schema.front().type, project.columns.front().position);
    }
    keepOnly(project.columns, needed);
    std::vector<Expression*> expressions;
    expressions.reserve(project.columns.size());
    for (Expression& expression : project.columns) expressions.push_back(&expression);
    pruneFor(inputs.front(), expressions);
    return needed;
  }

  Mask operator()(Aggregate& aggregate) {
    // A goal is about all the estimates, read or not.
    const std::size_t fixed = aggregate.estimate ? needed.size() : needed.size() - aggregate.calls.size();
    std::fill_n(needed.begin(), fixed, true);
    if (isEmpty(needed) && !needed.empty()) needed.front() = true;
    if (!aggregate.estimate) {
      keepOnly(aggregate.calls, Mask(needed.begin() + static_cast<std::ptrdiff_t>(fixed), needed.end()));
    }
    std::vector<Expression*> expressions;
    if (aggregate.windowing) expressions.push_back(&aggregate.windowing->time);
    for (Expression& key : aggregate.keys) expressions.push_back(&key);
    for (AggregateCall& call : aggregate.calls) {
      if (call.argument) expressions.push_back(&*call.argument);
      if (call.filter) expressions.push_back(&*call.filter);
    }
    pruneFor(inputs.front(), expressions);
    return needed;
  }

  Mask operator()(Join& join) {
    mark(join.condition, needed);
    const auto middle = needed.begin() + static_cast<std::ptrdiff_t>(inputs[0].schema.size());
    Mask left(needed.begin(), middle);
    Mask right(middle, needed.end());
    if (join.window) {
      mark(join.window->leftTime, left);
      mark(join.window->rightTime, right);
    }
    left = pruneExactly(inputs[0], left);
    right = pruneExactly(inputs[1], right);
    if (join.window) {
      renumber(join.window->leftTime, left);
      renumber(join.window->rightTime, right);
    }
    left.insert(left.end(), right.begin(), right.end());
    renumber(join.condition, left);
    return left;
  }

  Mask operator()(Sort& sort) {
    for (const Sort::Key& key : sort.keys) needed[key.column] = true;
    if (sort.withinWindow) needed[*sort.withinWindow] = true;
    Mask kept = pruneExactly(inputs.front(), needed);
    for (Sort::Key& key : sort.keys) key.column = placeOf(key.column, kept);
    if (sort.withinWindow) sort.withinWindow = placeOf(*sort.withinWindow, kept);
    return kept;
  }

  Mask operator()(Union& /*all*/) {
    if (isEmpty(needed) && !needed.empty()) needed.front() = true;
    for (Relation& input : inputs) pruneExactly(input, needed);
    return needed;
  }
};

Mask prune(Relation& relation, Mask needed) {
  Mask kept = std::visit(Pruner{relation.inputs, relation.schema, std::move(needed)}, relation.operation);
  keepOnly(relation.schema, kept);
  return kept;
}

}  // namespace

Relation pruneColumns(Relation relation) {
  prune(relation, Mask(relation.schema.size(), true));
  return relation;
}

}  // namespace bora::sql
