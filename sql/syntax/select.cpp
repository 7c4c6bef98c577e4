#include "sql/syntax/select.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sql/syntax/binder.hpp"
#include "sql/syntax/estimates.hpp"
#include "sql/syntax/from_clause.hpp"
#include "sql/syntax/grouping.hpp"
#include "sql/syntax/limits.hpp"
#include "topology-api/text.hpp"

namespace bora::sql::syntax {
namespace {

bool hasAggregate(const Node& node) {
  return isAggregate(node) || std::ranges::any_of(node.children, hasAggregate);
}

bool usesAggregates(const Node& select) {
  return std::ranges::any_of(select.children, [](const Node& part) {
    return (part.field == "target_list" || part.field == "having_clause" || part.field == "sort_clause") &&
           hasAggregate(part);
  });
}

bool isSorted(const Node& select) {
  return select.has("sort_clause") || select.has("limit_count") || select.has("limit_offset");
}

/// The index that a constant in `GROUP BY` or `ORDER BY` stands for.
std::size_t ordinalIn(const Node& constant, std::size_t columns, std::string_view clause) {
  const std::int64_t ordinal = constant["ival"]["ival"].number;
  if (ordinal >= 1 && static_cast<std::size_t>(ordinal) <= columns) return static_cast<std::size_t>(ordinal - 1);
  throw QueryError(
      constant.position,
      fmt::format("a constant in {} must be the number of a selected column, from 1 to {}", clause, columns));
}

/// Adds a step to the plan for each clause, in the order in which they take effect.
class SelectBinder {
 public:
  SelectBinder(const Node& select, Input input, Context& context)
      : select_(select), context_(context), plan_(std::move(input.relation)), scope_(std::move(input.scope)) {}

  Relation bind(const std::optional<EstimateGoal>& goal) && {
    if (select_.has("where_clause")) {
      refuseAliasesIn(select_["where_clause"], select_.all("target_list"));
      filter(Binder{context_, scope_, "WHERE"}.bind(select_["where_clause"], Type::Boolean));
    }
    const std::span<const Node> targets = select_.all("target_list");
    for (std::size_t i = 0; i < targets.size(); ++i) {
      refuseAliasesIn(targets[i], targets.first(i));
      listItems(targets[i]);
    }
    if (items_.empty()) throw QueryError(select_.position, "SELECT needs at least one column");
    bindGroupBy(goal);
    bindItems();
    std::optional<Expression> having;
    if (select_.has("having_clause")) having = binderFor("HAVING").bind(select_["having_clause"], Type::Boolean);
    const Sort sort = bindSort();
    if (grouping_) group(std::move(having));
    return finish(sort);
  }

  /// As if it were `SELECT *`.
  Relation sortAll() && {
    for (const Scope::Column& each : scope_.columns()) items_.push_back({each.name, nullptr, &each, select_.position});
    bindItems();
    return finish(bindSort());
  }

 private:
  /// A selected column, before it is bound. It is either an expression or a part of a `*`.
  struct Item {
    std::string name;
    const Node* expression;
    const Scope::Column* column;
    Position position;
    /// Its index among the outputs, which also have the bounds of estimates.
    std::size_t output = 0;
  };

  void filter(Expression condition) {
    const Position position = condition.position;
    plan_ = context_.above(std::move(plan_), Filter{std::move(condition)}, position);
  }

  /// Other dialects allow it, and "unknown column" would puzzle someone who can see the name in the query.
  void refuseAliasesIn(const Node& node, std::span<const Node> targets) const {
    const std::optional<Name> name = bareName(node, context_);
    const auto isMeant = [&](const Node& target) { return equalButForCase(target["name"].text, name->text); };
    if (name && !isWindowBound(*name) && !scope_.find(*name) && std::ranges::any_of(targets, isMeant)) {
      throw QueryError(name->position, fmt::format("unknown column {}: WHERE and SELECT do not see aliases; repeat "
                                                   "the expression, or use a subquery",
                                                   name->quoted()));
    }
    for (const Node& child : node.children) refuseAliasesIn(child, targets);
  }

  void listItems(const Node& target) {
    const Node& value = target["val"];
    const std::span<const Node> fields = value.all("fields");
    if (!fields.empty() && fields.back().kind == "A_Star" && !target.has("name")) {
      if (scope_.columns().empty()) throw QueryError(target.position, "* needs a FROM");
      for (const auto* const each : scope_.expand(context_.names(fields.first(fields.size() - 1), value.position))) {
        items_.push_back({each->name, nullptr, each, target.position});
      }
    } else {
      std::string name =
          target.has("name") ? context_.tokens().alias(target["name"].text, value.last).text : nameFor(value);
      items_.push_back({std::move(name), &value, nullptr, target.position});
    }
    if (items_.size() > kMaxColumns) {
      throw QueryError(target.position, fmt::format("a SELECT may have at most {} columns", kMaxColumns));
    }
  }

  /// For a selected column without an alias.
  [[nodiscard]] std::string nameFor(const Node& value) const {
    if (value.kind == "TypeCast") return nameFor(value["arg"]);
    if (isWindow(value)) return "window_start";
    if (std::string function = functionCalled(value); !function.empty()) {
      // The parser has a name of its own for TRIM.
      return function == "btrim" && value["funcformat"].text == "COERCE_SQL_SYNTAX" ? "trim" : function;
    }
    const std::span<const Node> fields = value.all("fields");
    if (fields.empty() || fields.back().kind != "String") return fmt::format("column{}", items_.size() + 1);
    const std::vector<Name> path = context_.names(fields, value.position);
    if (path.size() == 1 && isWindowBound(path[0])) {
      return internal::inLowerCase(path[0].text);
    }
    return scope_.resolve(path).name;
  }

  void bindGroupBy(const std::optional<EstimateGoal>& goal) {
    const bool aggregates = usesAggregates(select_);
    if (goal && !aggregates) {
      throw QueryError(goal->position, "a goal needs an aggregate to estimate, such as avg, in the outermost SELECT");
    }
    if (!aggregates && !select_.has("group_clause") && !select_.has("having_clause")) return;
    std::optional<EstimateGoal> estimate = goal;
    if (!goal && aggregates && isSampled(plan_)) estimate = EstimateGoal{.position = select_.position};
    grouping_.emplace(context_, scope_, plan_.schema, estimate);

    std::vector<Name> bounds;
    for (const Node& written : select_.all("group_clause")) {
      const Item* const item = itemMeantBy(written);
      const Node* const key = item != nullptr ? item->expression : &written;
      if (key == nullptr) {
        grouping_->addKey(context_.copy(item->column->value, written.position));
      } else if (isWindow(*key)) {
        grouping_->setWindow(*key);
      } else if (auto name = bareName(*key, context_); name && isWindowBound(*name) && !scope_.find(*name)) {
        bounds.push_back(std::move(*name));
      } else {
        grouping_->addKey(Binder{context_, scope_, "GROUP BY"}.bind(*key));
      }
    }
    // Beside their window they add nothing. Without one they are unknown columns.
    if (!bounds.empty() && !grouping_->windowBound(bounds[0])) static_cast<void>(scope_.resolve({bounds.data(), 1}));
  }

  /// In `GROUP BY`, by number or by alias. There, a column of the input comes before an alias.
  [[nodiscard]] const Item* itemMeantBy(const Node& key) const {
    if (key.kind == "A_Const") return &items_[ordinalIn(key, items_.size(), "GROUP BY")];
    const std::optional<Name> name = bareName(key, context_);
    if (!name || scope_.find(*name)) return nullptr;
    const auto isMeant = [&](const Item& item) { return name->matches(item.name); };
    if (std::ranges::count_if(items_, isMeant) > 1) {
      throw QueryError(key.position,
                       fmt::format("{} is ambiguous: several selected columns have that name", name->quoted()));
    }
    const auto found = std::ranges::find_if(items_, isMeant);
    return found == items_.end() ? nullptr : &*found;
  }

  [[nodiscard]] Binder binderFor(std::string_view clause) {
    return {context_, scope_, clause, grouping_ ? &*grouping_ : nullptr, std::span{outputs_}.first(shown_)};
  }

  void bindItems() {
    const bool isEstimated = grouping_ && grouping_->isEstimated();
    for (Item& item : items_) {
      item.output = outputs_.size();
      outputs_.push_back({item.name, item.expression != nullptr ? binderFor("SELECT").bind(*item.expression)
                                                                : context_.copy(item.column->value, item.position)});
      if (!isEstimated) continue;
      if (std::optional<Bounds> bounds = boundsOf(outputs_.back().value, grouping_->firstAggregate(), context_)) {
        outputs_.push_back({item.name + "_low", std::move(bounds->low)});
        outputs_.push_back({item.name + "_high", std::move(bounds->high)});
      }
    }
    if (isEstimated) outputs_.push_back({"reliable", Grouping::reliable(select_.position)});
    shown_ = outputs_.size();
  }

  Sort bindSort() {
    Sort sort;
    if (!isSorted(select_)) return sort;
    for (const Node& key : select_.all("sort_clause")) {
      const std::size_t output = sortColumn(key["node"]);
      if (outputs_[output].value.type == Type::Nested) throw QueryError(key.first, "lists and maps have no order");
      const bool isDescending = key["sortby_dir"].text == "SORTBY_DESC";
      const std::string& nulls = key["sortby_nulls"].text;
      sort.keys.push_back(
          {output, isDescending, nulls == "SORTBY_NULLS_DEFAULT" ? isDescending : nulls == "SORTBY_NULLS_FIRST"});
    }
    sort.limit = countIn("limit_count", "LIMIT");
    sort.offset = countIn("limit_offset", "OFFSET").value_or(0);
    if (auto end = grouping_ ? grouping_->windowBound({"window_end", false, sortPosition()}) : std::nullopt) {
      sort.withinWindow = outputFor({"window_end", std::move(*end)},
                                    "with DISTINCT, window_end must be selected to sort or limit windows");
    }
    return sort;
  }

  /// In `ORDER BY`, a selected column comes before one of the input.
  std::size_t sortColumn(const Node& key) {
    if (key.kind == "A_Const") return items_[ordinalIn(key, items_.size(), "ORDER BY")].output;
    if (const std::optional<Name> name = bareName(key, context_)) {
      if (const auto output = findOutput(*name, std::span{outputs_}.first(shown_))) return *output;
    }
    Expression value = binderFor("ORDER BY").bind(key);
    std::string name = key.kind == "ColumnRef" ? nameFor(key) : fmt::format("order{}", outputs_.size() - shown_ + 1);
    return outputFor({std::move(name), std::move(value)}, "with DISTINCT, ORDER BY can only use selected columns");
  }

  /// What is not selected is carried along until the rows are sorted.
  std::size_t outputFor(Output wanted, const char* refusalWithDistinct) {
    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (isSame(outputs_[i].value, wanted.value)) return i;
    }
    if (select_.has("distinct_clause")) throw QueryError(wanted.value.position, refusalWithDistinct);
    if (outputs_.size() >= kMaxColumns) {
      throw QueryError(wanted.value.position, fmt::format("a SELECT may have at most {} columns", kMaxColumns));
    }
    outputs_.push_back(std::move(wanted));
    return outputs_.size() - 1;
  }

  [[nodiscard]] std::optional<std::int64_t> countIn(std::string_view field, std::string_view clause) const {
    if (!select_.has(field)) return {};
    const Value count = Binder{context_, scope_, clause}.constant(select_[field], Type::Integer);
    if (count.isNull()) return {};
    if (count.as<std::int64_t>() < 0)
      throw QueryError(select_[field].first, fmt::format("{} cannot be negative", clause));
    return count.as<std::int64_t>();
  }

  [[nodiscard]] Position sortPosition() const {
    if (select_.has("sort_clause")) return select_["sort_clause"].first;
    return select_[select_.has("limit_count") ? "limit_count" : "limit_offset"].first;
  }

  void group(std::optional<Expression> having) {
    for (Output& output : outputs_) grouping_->regroup(output.value);
    plan_ = grouping_->above(std::move(plan_),
                             select_.has("group_clause") ? select_["group_clause"].first : select_.position);
    if (!having) return;
    grouping_->regroup(*having);
    filter(std::move(*having));
  }

  Relation finish(const Sort& sort) {
    Project project;
    Schema schema;
    for (Output& output : outputs_) {
      schema.push_back({std::move(output.name), output.value.type});
      project.columns.push_back(std::move(output.value));
    }
    plan_ = context_.above(std::move(plan_), std::move(project), schema, select_.position);
    if (select_.has("distinct_clause")) plan_ = distinctRows(std::move(plan_), context_, select_.position);
    if (!sort.keys.empty() || sort.limit || sort.offset > 0)
      plan_ = context_.above(std::move(plan_), sort, sortPosition());
    if (schema.size() == shown_) return std::move(plan_);
    schema.resize(shown_);
    return context_.above(std::move(plan_), Project{columnsOf(schema, select_.position)}, schema, select_.position);
  }

  const Node& select_;
  Context& context_;
  Relation plan_;
  Scope scope_;
  std::vector<Item> items_;
  std::optional<Grouping> grouping_;
  /// The first `shown_` are the result's, and the others are for sorting.
  std::vector<Output> outputs_;
  std::size_t shown_ = 0;
};

}  // namespace

Relation bindSelect(const Node& select, Context& context, const std::optional<EstimateGoal>& goal) {
  return SelectBinder{select, bindFrom(select, context), context}.bind(goal);
}

Relation sortResult(Relation result, const Node& select, Context& context) {
  if (!isSorted(select)) return result;
  Scope scope{{}, result.schema};
  return SelectBinder{select, {std::move(result), std::move(scope)}, context}.sortAll();
}

Relation distinctRows(Relation input, Context& context, Position position) {
  Aggregate distinct{columnsOf(input.schema, position)};
  return context.above(std::move(input), std::move(distinct), position);
}

}  // namespace bora::sql::syntax
