#include "sql/lowering/steps.hpp"

#include <numeric>
#include <set>

#include <fmt/core.h>

#include <bora/state.hpp>

#include "topology-api/quick_decoder.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

/// Some of the values that a stage emits: one that is to be encoded, or neighbouring fields of the input as they came.
struct Piece {
  const Datum* datum = nullptr;
  Type type = Type::Null;
  const StepRunner* runner = nullptr;
  std::size_t first = 0;
  std::size_t last = 0;
};

}  // namespace
}  // namespace bora::sql

template <>
struct bora::Codec<bora::sql::Piece> {
  static void encode(Encoder& out, const sql::Piece& piece) {
    if (piece.runner != nullptr) return out.writeEncoded(piece.runner->encodedInput(piece.first, piece.last));
    if (piece.datum != nullptr) sql::encode(out, *piece.datum, piece.type);
  }
};

namespace bora::sql {
namespace {

constexpr std::size_t kComputed = SIZE_MAX;

void markColumns(const Expression& expression, std::vector<bool>& isRead) {
  forEachColumn(expression, [&](const Expression& read) { isRead.at(read.column) = true; });
}

std::vector<bool> columnsRead(const Steps& steps, bool isRowWanted) {
  std::vector<bool> isRead(steps.input.size());
  for (const auto& step : steps.list) {
    if (const auto* keep = std::get_if<Steps::Keep>(&step)) {
      markColumns(keep->condition, isRead);
    } else if (const auto* stamp = std::get_if<Steps::Stamp>(&step)) {
      markColumns(stamp->time, isRead);
    } else {
      for (const Expression& value : std::get<Steps::Compute>(step).columns) markColumns(value, isRead);
      return isRead;
    }
  }
  if (isRowWanted) isRead.assign(isRead.size(), true);
  return isRead;
}

/// As `decode`, with no call for the common forms. It leaves alone the members that `type` has no use for.
void decodeInto(Datum& datum, internal::QuickDecoder& in, Type type) {
  datum.isNull = false;
  if (type == Type::Integer && in.takeInt(datum.integer)) return;
  if (type == Type::Text && in.takeString(datum.text)) return;
  if (type == Type::Timestamp && in.takeTime(datum.integer)) return;
  if (type == Type::Double && in.takeDouble(datum.real)) return;
  if (in.takeNull()) {
    datum = {};
    return;
  }
  Decoder rare{in.readEncoded()};
  new (&datum) Datum(decode(rare, type));
}

/// For each column of the result, the field of the input that it is a copy of, or `kComputed`.
std::vector<std::size_t> originsOf(const Steps& steps) {
  std::vector<std::size_t> origins(steps.input.size());
  std::iota(origins.begin(), origins.end(), 0);
  for (const auto& step : steps.list) {
    const auto* compute = std::get_if<Steps::Compute>(&step);
    if (compute == nullptr) continue;
    const std::vector<std::size_t> above = std::exchange(origins, {});
    for (const Expression& value : compute->columns) {
      origins.push_back(value.kind == Expression::Kind::Column ? above.at(value.column) : kComputed);
    }
  }
  return origins;
}

/// One for each column, since they are counted. Those whose field an earlier one takes along are empty.
std::vector<Piece> piecesOf(const Steps& steps, const std::vector<Type>& output, StepRunner& runner) {
  const std::vector<std::size_t> origins = originsOf(steps);
  std::vector<Piece> pieces(output.size());
  Piece* copy = nullptr;
  for (std::size_t index = 0; index < output.size(); ++index) {
    const std::size_t origin = origins.at(index);
    // Encoding gives doubles their one zero and one NaN.
    if (origin == kComputed || output[index] == Type::Double || output[index] != steps.input[origin]) {
      pieces[index] = {&runner.row()[index], output[index]};
      copy = nullptr;
      continue;
    }
    runner.spare(index);
    if (copy != nullptr && copy->last + 1 == origin) {
      ++copy->last;
    } else {
      copy = &(pieces[index] = {.runner = &runner, .first = origin, .last = origin});
    }
  }
  return pieces;
}

class EmittingStage final : public detail::Stage {
 public:
  EmittingStage(const Steps& steps, const std::vector<Type>& output, Fields fields)
      : computes_(steps.has<Steps::Compute>()),
        stamps_(steps.has<Steps::Stamp>()),
        runner_(steps, computes_),
        fields_(std::move(fields)),
        values_(piecesOf(steps, output, runner_)) {}

  void declare(const Fields& /*input*/, OutputDeclarer& out) override { out.declare(fields_); }
  [[nodiscard]] bool setsTimes() const override { return stamps_; }

  void push(const Tuple& in, BasicCollector& out) override {
    if (!runner_.run(in)) return;
    stamps_ ? emit(in, out.at(*runner_.stamp())) : emit(in, out);
  }

 private:
  void emit(const Tuple& in, const BasicCollector& out) const {
    if (computes_) return out.emitValues(values_);
    if (in.size() == values_.size()) return out.emitValues(in);
    emitEncoded(out, Decoder{detail::TupleAccess::payload(in)}.readEncoded(values_.size()), values_.size());
  }

  bool computes_;  // or else rows go on as they came, and need no encoding
  bool stamps_;
  StepRunner runner_;
  Fields fields_;
  std::vector<Piece> values_;
};

}  // namespace

void failRun(const QueryError& error, const Script& script) {
  throw InputError{script ? pointAt(error, *script) : error.what()};
}

Fields fieldsOf(const Schema& schema, const Fields& reserved) {
  std::set<std::string> given{reserved.begin(), reserved.end()};
  std::set<std::string> wanted;
  for (const Field& field : schema) wanted.insert(field.name);
  Fields fields;
  for (const Field& field : schema) {
    std::string name = field.name;
    for (int number = 2; given.contains(name) || (name != field.name && wanted.contains(name)); ++number) {
      name = fmt::format("{}_{}", field.name, number);
    }
    given.insert(name);
    fields.push_back(std::move(name));
  }
  fields.insert(fields.end(), reserved.begin(), reserved.end());
  return fields;
}

std::string textOf(const Expression& value, const Schema& input) {
  return describe(value, namesOf(input));
}

void checkSavedWork(TaskContext& context, const std::string& work) {
  const TaskState<std::string> saved = context.state().broadcast<std::string>("sql work");
  if (!saved->empty() && *saved != work) {
    throw StateError{fmt::format("the state of {} is that of {}, and not of {}; start the new query with no state",
                                 internal::quoted(context.componentId()), internal::quoted(*saved),
                                 internal::quoted(work))};
  }
  *saved = work;
}

StepRunner::StepRunner(const Steps& steps, bool isRowWanted)
    : input_(steps.input.size()), bounds_(input_.size()), result_(input_), script_(steps.script) {
  const std::vector<bool> isRead = columnsRead(steps, isRowWanted);
  for (std::size_t index = 0, next = 0; index < isRead.size(); ++index) {
    if (!isRead[index]) continue;
    reads_.push_back({index - next, index, steps.input[index]});
    next = index + 1;
  }
  steps_.reserve(steps.list.size());
  for (const auto& step : steps.list) {
    if (const auto* keep = std::get_if<Steps::Keep>(&step)) {
      steps_.emplace_back(Step{Step::Kind::Keep}).evaluators.emplace_back(0, Evaluator{keep->condition});
    } else if (const auto* stamp = std::get_if<Steps::Stamp>(&step)) {
      steps_.emplace_back(Step{Step::Kind::Stamp}).evaluators.emplace_back(0, Evaluator{stamp->time});
    } else {
      result_ = steps_.emplace_back(compile(std::get<Steps::Compute>(step))).output;
    }
  }
}

StepRunner::Step StepRunner::compile(const Steps::Compute& compute) {
  Step step{Step::Kind::Compute};
  step.output.resize(compute.columns.size());
  for (std::size_t index = 0; index < compute.columns.size(); ++index) {
    const Expression& value = compute.columns[index];
    if (value.kind == Expression::Kind::Column) {
      step.copies.emplace_back(index, value.column);
    } else if (value.kind == Expression::Kind::Literal) {
      step.output[index] = constants_.emplace_back(value).evaluate({});
    } else {
      step.evaluators.emplace_back(index, Evaluator{value});
    }
  }
  return step;
}

void StepRunner::spare(std::size_t column) {
  if (!steps_.empty()) std::erase_if(steps_.back().copies, [&](const auto& copy) { return copy.first == column; });
}

bool StepRunner::run(const Tuple& in) {
  internal::QuickDecoder decoder{detail::TupleAccess::payload(in)};
  for (const Read& read : reads_) {
    if (read.skipped > 0) decoder.readEncoded(read.skipped);
    const char* const start = decoder.position();
    decodeInto(input_[read.column], decoder, read.type);
    bounds_[read.column] = {start, decoder.position()};
  }
  try {
    return runSteps();
  } catch (const QueryError& error) {
    failRun(error, script_);
  }
}

bool StepRunner::runSteps() {
  Row row = input_;
  for (Step& step : steps_) {
    switch (step.kind) {
      case Step::Kind::Keep:
        if (!step.evaluators.front().second.holds(row)) return false;
        break;
      case Step::Kind::Stamp: {
        const Datum time = step.evaluators.front().second.evaluate(row);
        stamp_ = Time{Time::duration{time.isNull ? 0 : time.integer}};
        break;
      }
      case Step::Kind::Compute:
        for (const auto& [to, from] : step.copies) step.output[to] = copyOfFresh(row[from]);
        for (auto& [to, evaluator] : step.evaluators) new (&step.output[to]) Datum(evaluator.evaluate(row));
        row = step.output;
        break;
    }
  }
  return true;
}

std::unique_ptr<detail::Stage> emittingStage(const Steps& steps, const std::vector<Type>& output, Fields fields) {
  return std::make_unique<EmittingStage>(steps, output, std::move(fields));
}

}  // namespace bora::sql
