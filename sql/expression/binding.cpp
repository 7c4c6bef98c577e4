// From a name and arguments to a call: picks the overload, converts the arguments and folds constants.
#include <fmt/core.h>

#include "connectors/formats/characters.hpp"
#include "sql/expression/evaluator.hpp"
#include "sql/expression/function.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

using Kind = Expression::Kind;
using Overloads = std::vector<const Function*>;

/// Longer text is built for each row, so that a short query cannot have a huge plan.
constexpr std::size_t kMaxFoldedBytes = 4096;

struct Alias {
  std::string_view name;
  std::string_view meaning;
};

constexpr std::array kAliases{
    Alias{"ceiling", "ceil"},
    Alias{"char_length", "length"},
    Alias{"character_length", "length"},
    Alias{"date_part", "extract"},
    Alias{"datediff", "date_diff"},
    Alias{"ifnull", "coalesce"},
    Alias{"len", "length"},
    Alias{"mod", "%"},
    Alias{"position", "strpos"},
    Alias{"pow", "^"},
    Alias{"power", "^"},
    Alias{"substr", "substring"},
    Alias{"trim", "btrim"},
};

/// `year(ts)` is short for `extract(year FROM ts)`.
constexpr std::array<std::string_view, 8> kFields{"year", "quarter", "month",  "week",
                                                  "day",  "hour",    "minute", "second"};
constexpr std::array<std::string_view, 6> kComparisons{"=", "<>", "<", "<=", ">", ">="};
constexpr std::array<std::string_view, 8> kKeywords{"and", "or", "not", "in", "case", "like", "ilike", "try_cast"};
constexpr std::array<std::string_view, 9> kUnrepeatable{"random",
                                                        "now",
                                                        "current_timestamp",
                                                        "current_date",
                                                        "localtimestamp",
                                                        "clock_timestamp",
                                                        "statement_timestamp",
                                                        "transaction_timestamp",
                                                        "gen_random_uuid"};

bool isAmong(std::string_view name, std::span<const std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

bool isOperator(std::string_view name) {
  return !name.empty() && name.find_first_not_of("+-*/<>=~!@#%^&|`?") == std::string_view::npos;
}

std::array<std::span<const Function>, 7> tables() {
  return {comparisonFunctions(), conditionalFunctions(), numberFunctions(), textFunctions(),
          likeFunctions(),       timeFunctions(),        tryCastFunctions()};
}

Overloads overloadsOf(std::string_view name, Position position) {
  const auto* const alias = std::ranges::find(kAliases, name, &Alias::name);
  const std::string_view meaning = alias == kAliases.end() ? name : alias->meaning;
  Overloads overloads;
  for (const std::span<const Function> table : tables()) {
    for (const Function& function : table) {
      if (function.name == meaning) overloads.push_back(&function);
    }
  }
  if (!overloads.empty()) return overloads;
  if (isOperator(name)) throw QueryError{position, fmt::format("there is no operator {}", internal::quoted(name))};
  if (isAmong(name, kUnrepeatable)) {
    throw QueryError{position,
                     fmt::format("{} is not supported, since a replayed row must give the same result", name)};
  }
  throw QueryError{position, fmt::format("there is no function {}{}", internal::quoted(name),
                                         internal::suggestion(name, functionNames()))};
}

void addOnce(std::vector<std::string>& items, std::string item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

std::string listed(const std::vector<std::string>& items, std::string_view beforeLast) {
  std::string list;
  for (std::size_t i = 0; i < items.size(); ++i) {
    if (i > 0) list += i + 1 == items.size() ? beforeLast : ", ";
    list += items[i];
  }
  return list;
}

/// Keeps the overloads for the unit that `argument` names, and writes that as they do.
void selectUnit(std::string_view name, Overloads& overloads, Expression& argument) {
  std::vector<std::string> units;
  for (const Function* function : overloads) addOnce(units, std::string{function->unit});
  const Datum word = constantOf(argument);
  if (word.isNull || argument.type != Type::Text) {
    throw QueryError{argument.position, fmt::format("{} needs a constant unit first, such as 'day'", name)};
  }
  std::erase_if(overloads, [&](const Function* function) {
    return !internal::equalsIgnoringCase(word.text, function->unit) &&
           !internal::equalsIgnoringCase(word.text, std::string{function->unit} + 's');
  });
  if (overloads.empty()) {
    std::string hint = internal::suggestion(word.text, units);
    if (hint.empty()) hint = "; it takes " + listed(units, " or ");
    throw QueryError{argument.position, fmt::format("{} has no unit {}{}", name, internal::quoted(word.text), hint)};
  }
  argument.literal = overloads[0]->unit;
}

std::string signatureOf(std::span<const Type> types) {
  std::vector<std::string> names;
  for (const Type type : types) names.emplace_back(nameOf(type));
  return fmt::format("({})", listed(names, ", "));
}

std::string mismatch(std::string_view name, const Overloads& overloads, const std::vector<Expression>& arguments) {
  std::vector<Type> given(arguments.size());
  std::ranges::transform(arguments, given.begin(), &Expression::type);
  if (isOperator(name) && given.size() == 1) return fmt::format("there is no operator {} {}", name, nameOf(given[0]));
  if (isOperator(name) && given.size() == 2) {
    if (isAmong(name, kComparisons))
      return fmt::format("cannot compare {} with {}", nameOf(given[0]), nameOf(given[1]));
    return fmt::format("there is no operator {} {} {}", nameOf(given[0]), name, nameOf(given[1]));
  }
  std::vector<std::string> signatures;
  for (const Function* function : overloads) addOnce(signatures, signatureOf(function->parameters.types()));
  return fmt::format("{} takes {}, not {}", name, listed(signatures, " or "),
                     internal::abbreviated(signatureOf(given)));
}

/// How many arguments the overload would convert, if it can take them.
std::optional<int> costOf(const Function& function, const std::vector<Expression>& arguments) {
  const std::span<const Type> types = function.parameters.types();
  if (types.size() != arguments.size()) return std::nullopt;
  // An operator takes text for a time only beside a time, or the fault of 'a' + 'b' would be that 'a' is no timestamp.
  const bool readsText = !isOperator(function.name) || std::ranges::any_of(arguments, [](const Expression& argument) {
    return argument.type == Type::Timestamp || argument.type == Type::Interval;
  });
  int cost = 0;
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (arguments[i].type == types[i]) continue;
    if (!converts(arguments[i], types[i]) || (arguments[i].type == Type::Text && !readsText)) return std::nullopt;
    ++cost;
  }
  return cost;
}

/// Whether each text that the overload takes for a time is one. That tells `t - '1 day'` from `t - '2024-03-04'`.
bool readsTexts(const Function& function, const std::vector<Expression>& arguments) try {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Type wanted = function.parameters.types()[i];
    if (arguments[i].type == Type::Text && wanted != Type::Text) static_cast<void>(cast(arguments[i], wanted, 0));
  }
  return true;
} catch (const QueryError&) {
  return false;
}

void bindOverload(std::string_view name, Overloads overloads, Expression& call) {
  if (!overloads[0]->unit.empty() && !call.arguments.empty()) selectUnit(name, overloads, call.arguments[0]);
  std::pair best{true, 0};
  for (const Function* function : overloads) {
    const std::optional<int> cost = costOf(*function, call.arguments);
    if (!cost) continue;
    const std::pair rank{!readsTexts(*function, call.arguments), *cost};
    if (call.function != nullptr && rank >= best) continue;
    call.function = function;
    best = rank;
  }
  if (call.function == nullptr) throw QueryError{call.position, mismatch(name, overloads, call.arguments)};
  call.type = call.function->result;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    call.arguments[i] = coerce(std::move(call.arguments[i]), call.function->parameters.types()[i], name);
  }
}

bool isLiteral(const Expression& expression) {
  return expression.kind == Kind::Literal;
}

bool readsNoColumn(const Expression& expression) {
  return expression.kind != Kind::Column && std::ranges::all_of(expression.arguments, readsNoColumn);
}

/// Throws `QueryError` if the call fails.
Expression computed(const Expression& call) {
  Evaluator evaluator{call};
  const Datum value = evaluator.evaluate({});
  if (value.text.size() > kMaxFoldedBytes) return call;
  Encoder out;
  encode(out, value, call.type);
  return literal(Encoded{out.bytes()}, call.type, call.position);
}

Expression folded(Expression call) {
  // Without a kernel it is lazy, and may get past an argument that could not be folded.
  if (!std::ranges::all_of(call.arguments, call.function->kernel == nullptr ? readsNoColumn : isLiteral)) return call;
  try {
    return computed(call);
  } catch (const QueryError&) {
    return call;  // it may be in a branch that no row takes
  }
}

Expression shortExtract(std::string_view field, std::vector<Expression> arguments, Position position) {
  if (arguments.size() != 1) throw QueryError{position, fmt::format("{0} is written {0}(timestamp)", field)};
  if (arguments[0].type != Type::Interval) arguments[0] = coerce(std::move(arguments[0]), Type::Timestamp, field);
  arguments.insert(arguments.begin(), literal(field, Type::Text, position));
  return call("extract", std::move(arguments), position);
}

}  // namespace

void requireArguments(const Expression& call, std::size_t least, std::size_t most) {
  const std::size_t count = call.arguments.size();
  if (count >= least && count <= most) return;
  throw QueryError{call.position, fmt::format("{} takes {}{} argument{}, not {}", call.function->name,
                                              least == most ? "" : "at least ", least, least == 1 ? "" : "s", count)};
}

bool converts(const Expression& value, Type type) {
  if (value.type == type || value.type == Type::Null) return true;
  if (value.type == Type::Integer) return type == Type::Double;
  return value.type == Type::Text && isLiteral(value) && (type == Type::Timestamp || type == Type::Interval);
}

Expression call(std::string_view name, std::vector<Expression> arguments, Position position) {
  if (isAmong(name, kFields)) return shortExtract(name, std::move(arguments), position);
  Overloads overloads = overloadsOf(name, position);
  Expression result{.kind = Kind::Call, .position = position, .arguments = std::move(arguments)};
  if (overloads[0]->bind != nullptr) {
    result.function = overloads[0];
    result.type = result.function->bind(result);
  } else {
    bindOverload(name, std::move(overloads), result);
  }
  result.function->mayFail(result);  // refuses a bad pattern or zone before the run
  return folded(std::move(result));
}

Expression cast(Expression value, Type type, Position position) {
  if (value.type == type) return value;
  if (value.type == Type::Null) return literal({}, type, position);
  for (const Function& function : castFunctions()) {
    if (function.parameters.types()[0] != value.type || function.result != type) continue;
    // TIMESTAMP 'noon' is a mistake in the query, wherever it stands.
    const bool isTypedLiteral = isLiteral(value) && value.type == Type::Text;
    Expression result{.kind = Kind::Call, .type = type, .position = position, .function = &function};
    result.arguments.push_back(std::move(value));
    return isTypedLiteral ? computed(result) : folded(std::move(result));
  }
  std::string_view hint;
  if (type == Type::Timestamp) hint = "; to_timestamp takes seconds from the epoch";
  if (type == Type::Interval) hint = "; multiply a number by INTERVAL '1 second'";
  if (value.type == Type::Timestamp || value.type == Type::Interval) hint = "; extract(epoch FROM ...) gives seconds";
  throw QueryError{position, fmt::format("cannot cast {} to {}{}", nameOf(value.type), nameOf(type), hint)};
}

Expression coerce(Expression value, Type type, std::string_view user) {
  const Position position = value.position;
  if (converts(value, type)) return cast(std::move(value), type, position);
  throw QueryError{position, fmt::format("{} needs type {}, not {}", user, nameOf(type), nameOf(value.type))};
}

std::vector<std::string> functionNames() {
  std::vector<std::string> names(kAliases.size());
  std::ranges::transform(kAliases, names.begin(), &Alias::name);
  for (const std::string_view field : kFields) addOnce(names, std::string{field});
  for (const std::span<const Function> table : tables()) {
    for (const Function& function : table) {
      const std::string_view name = function.name;
      if (!isOperator(name) && !isAmong(name, kKeywords) && !name.starts_with("is ")) addOnce(names, std::string{name});
    }
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace bora::sql
