// The filters and projections that run between two components, inside the upper one.
#pragma once

#include <ranges>
#include <variant>

#include <bora/streams/stage.hpp>

#include "sql/expression/evaluator.hpp"
#include "sql/tables/table.hpp"
#include "topology-api/emit_encoded.hpp"

namespace bora::sql {

using Script = std::shared_ptr<const std::string>;

/// Throws what fails the whole run, on a cluster too: a replay would only meet the same mistake. `script` may be null.
[[noreturn]] void failRun(const QueryError& error, const Script& script);

/// A field for each column, made unique with a suffix; then `reserved`, as they are.
[[nodiscard]] Fields fieldsOf(const Schema& schema, const Fields& reserved = {});
/// `value` as SQL. Operators save the names of their fields, so one that is named so tells when a query has changed.
[[nodiscard]] std::string textOf(const Expression& value, const Schema& input);

using internal::emitEncoded;

/// Saves what a task's state is the state of. Throws `StateError` if it was restored from that of other `work`.
void checkSavedWork(TaskContext& context, const std::string& work);

struct Steps {
  struct Keep {
    Expression condition;
  };
  struct Compute {
    std::vector<Expression> columns;
  };
  struct Stamp {
    Expression time;
  };

  template <class Step>
  [[nodiscard]] bool has() const {
    return std::ranges::any_of(list, [](const auto& step) { return std::holds_alternative<Step>(step); });
  }

  /// Of the tuples' first fields. Any others are ignored.
  std::vector<Type> input;
  std::vector<std::variant<Keep, Compute, Stamp>> list{};
  Script script{};
};

/// Runs steps for one task. It decodes only the fields that they read, and allocates nothing for a row.
class StepRunner {
 public:
  /// Unless `isRowWanted`, `row` may lack the columns that no step reads.
  explicit StepRunner(const Steps& steps, bool isRowWanted = true);

  /// Whether the row passed every filter. A `QueryError` goes to `failRun`.
  [[nodiscard]] bool run(const Tuple& in);
  /// The result of the last `run`, at the same address each time. Its text lasts as long as that tuple.
  [[nodiscard]] Row row() const { return result_; }
  /// Says that nobody reads this column of `row`, which may then lack it.
  void spare(std::size_t column);
  /// The bytes that the last `run` decoded for the fields from `first` to `last`, all of which the steps must read.
  [[nodiscard]] std::string_view encodedInput(std::size_t first, std::size_t last) const {
    return {bounds_[first].first, bounds_[last].second};
  }
  /// What the last `run` stamped, if the steps stamp. A null time gives the epoch.
  [[nodiscard]] const std::optional<Time>& stamp() const { return stamp_; }

 private:
  struct Read {
    std::size_t skipped = 0;
    std::size_t column = 0;
    Type type = Type::Null;
  };
  struct Step {
    enum class Kind : std::uint8_t { Keep, Compute, Stamp };

    Kind kind = Kind::Keep;
    /// Each with the column that it fills.
    std::vector<std::pair<std::size_t, Evaluator>> evaluators{};
    /// To which column, from which.
    std::vector<std::pair<std::size_t, std::size_t>> copies{};
    std::vector<Datum> output{};
  };

  Step compile(const Steps::Compute& compute);
  bool runSteps();

  std::vector<Read> reads_;
  std::vector<Datum> input_;
  std::vector<std::pair<const char*, const char*>> bounds_;  // of each input's encoding
  std::vector<Step> steps_;
  std::vector<Evaluator> constants_;  // which hold their text
  Row result_;
  std::optional<Time> stamp_;
  Script script_;
};

/// Runs `steps` and emits their rows, which have the types `output`, as `fields`.
[[nodiscard]] std::unique_ptr<detail::Stage> emittingStage(const Steps& steps, const std::vector<Type>& output,
                                                           Fields fields);

}  // namespace bora::sql
