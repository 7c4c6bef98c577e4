#include "sql/lowering/accumulation.hpp"

#include <cmath>

#include <fmt/core.h>

#include "sql/plan/describe.hpp"

namespace bora::sql {
namespace {

using internal::RunningSum;
using internal::RunningVariance;
using internal::WideInt;

/// The content of a cell, which starts as `T{}`.
template <class T>
T& open(Cell& cell) {
  T* const content = std::get_if<T>(&cell.content);
  return content != nullptr ? *content : cell.content.emplace<T>();
}

template <class Sketcher>
using SketchCell = Boxed<typename Sketcher::Accumulator>;

template <class T>
constexpr bool kIsEmpty = std::same_as<std::remove_cvref_t<T>, std::monostate>;

double realOf(const Datum& number, Type type) {
  return type == Type::Double ? number.real : static_cast<double>(number.integer);
}

}  // namespace

Accumulation::Accumulation(const AggregateCall& call, Type result, const std::string& name)
    : kind_(call.kind),
      argument_(call.argument ? call.argument->type : Type::Boolean),
      result_(result),
      isDistinct_(call.isDistinct),
      position_(call.position) {
  switch (kind_) {
    case Kind::ApproxCountDistinct:
      sketcher_.emplace<ApproxDistinct>(name);
      [[fallthrough]];
    case Kind::Min:
    case Kind::Max:
    case Kind::BoolAnd:
    case Kind::BoolOr:
      isDistinct_ = false;  // repeats make no difference
      break;
    case Kind::ApproxPercentile:
      sketcher_.emplace<ApproxQuantile>(name, call.parameter);
      break;
    case Kind::ApproxTopK:
      sketcher_.emplace<ApproxTop>(name, static_cast<std::int64_t>(call.parameter));
      break;
    default:
      break;
  }
}

void Accumulation::prepare(TaskContext& context) {
  std::visit(
      [&]<class Sketcher>(Sketcher& sketcher) {
        if constexpr (!kIsEmpty<Sketcher>) sketcher.prepare(context);
      },
      sketcher_);
}

bool Accumulation::isCompact() const {
  return !isDistinct_ && std::holds_alternative<std::monostate>(sketcher_);
}

void Accumulation::remember(Cell& cell, const Datum& value) const {
  Encoder encoded;
  encode(encoded, value, argument_);
  DistinctValues& values = *open<Boxed<DistinctValues>>(cell);
  if (!values.contains(encoded.bytes())) values.emplace(encoded.bytes());
}

void Accumulation::fold(Cell& cell, const Datum& value) {
  switch (kind_) {
    case Kind::Count:
      ++open<std::int64_t>(cell);
      return;
    case Kind::Sum:
    case Kind::Avg: {
      auto& sum = open<RunningSum>(cell);
      if (argument_ != Type::Double) return sum.addInteger(value.integer);
      // The integer part is free to count these, which tells an infinite sum from an overflow.
      if (!std::isfinite(value.real)) ++sum.low;
      return sum.addDouble(value.real);
    }
    case Kind::Min:
    case Kind::Max:
    case Kind::BoolAnd:
    case Kind::BoolOr:
      return offer(cell, value);
    case Kind::VarSamp:
    case Kind::VarPop:
    case Kind::StddevSamp:
    case Kind::StddevPop:
      return open<RunningVariance>(cell).add(realOf(value, argument_));
    case Kind::ApproxCountDistinct:
    case Kind::ApproxPercentile:
    case Kind::ApproxTopK:
      return sketch(cell, value);
  }
}

void Accumulation::offer(Cell& cell, const Datum& value) const {
  if (const auto* best = std::get_if<BestValue>(&cell.content)) {
    const std::weak_ordering order = compare(value, best->datum(), argument_);
    if (kind_ == Kind::Max || kind_ == Kind::BoolOr ? !std::is_gt(order) : !std::is_lt(order)) return;
  }
  auto& best = open<BestValue>(cell);
  best.integer = value.integer;
  best.real = value.real;
  if (argument_ == Type::Text || argument_ == Type::Nested) best.text = value.text;
}

void Accumulation::sketch(Cell& cell, const Datum& value) {
  if (auto* quantiles = std::get_if<ApproxQuantile>(&sketcher_)) {
    return quantiles->add(*open<SketchCell<ApproxQuantile>>(cell), realOf(value, argument_));
  }
  Encoder encoded;
  encode(encoded, value, argument_);
  if (auto* top = std::get_if<ApproxTop>(&sketcher_)) {
    return top->add(*open<SketchCell<ApproxTop>>(cell), Encoded{encoded.bytes()});
  }
  std::get<ApproxDistinct>(sketcher_).add(*open<SketchCell<ApproxDistinct>>(cell), Encoded{encoded.bytes()});
}

void Accumulation::merge(Cell& into, const Cell& from) const {
  if (std::holds_alternative<std::monostate>(into.content)) {
    into = from;
    return;
  }
  std::visit(
      [&]<class Content>(const Content& more) {
        if constexpr (std::same_as<Content, std::int64_t>) {
          open<Content>(into) += more;
        } else if constexpr (std::same_as<Content, BestValue>) {
          offer(into, more.datum());
        } else if constexpr (std::same_as<Content, Boxed<DistinctValues>>) {
          (*open<Content>(into)).insert((*more).begin(), (*more).end());
        } else if constexpr (requires { *more; }) {
          (*open<Content>(into)).value().merge((*more).value());
        } else if constexpr (!kIsEmpty<Content>) {
          open<Content>(into).merge(more);
        }
      },
      from.content);
}

Value Accumulation::result(const Cell& cell) {
  return std::visit(
      [&]<class Content>(const Content& content) -> Value {
        if constexpr (kIsEmpty<Content>) {
          return kind_ == Kind::Count || kind_ == Kind::ApproxCountDistinct ? Value{0} : Value{};
        } else if constexpr (std::same_as<Content, std::int64_t>) {
          return content;
        } else if constexpr (std::same_as<Content, BestValue>) {
          return valueOf(content.datum());
        } else if constexpr (std::same_as<Content, Boxed<DistinctValues>>) {
          return resultOf(*content);
        } else if constexpr (std::same_as<Content, SketchCell<ApproxDistinct>>) {
          return std::get<ApproxDistinct>(sketcher_).result(*content).front();
        } else if constexpr (std::same_as<Content, SketchCell<ApproxQuantile>>) {
          return std::get<ApproxQuantile>(sketcher_).result(*content).front();
        } else if constexpr (std::same_as<Content, SketchCell<ApproxTop>>) {
          return std::get<ApproxTop>(sketcher_).result(*content).front();
        } else {
          return resultOf(content);
        }
      },
      cell.content);
}

Value Accumulation::resultOf(const DistinctValues& values) {
  if (kind_ == Kind::Count) return values.size();
  // In a fixed order, since rounding depends on it.
  std::vector<std::string_view> sorted{values.begin(), values.end()};
  std::ranges::sort(sorted);
  Cell folded;
  for (const std::string_view value : sorted) {
    Decoder in{value};
    fold(folded, decode(in, argument_));
  }
  return result(folded);
}

Value Accumulation::resultOf(const RunningSum& sum) const {
  const std::int64_t divisor = kind_ == Kind::Avg ? sum.values : 1;
  if (result_ == Type::Double) {
    const auto real = static_cast<double>(sum.total() / static_cast<long double>(divisor));
    if (!std::isfinite(real) && sum.integers() == 0) overflow();
    return valueOf({.isNull = false, .real = real});
  }
  const WideInt whole = sum.integers() / divisor;
  if (whole < INT64_MIN || whole > INT64_MAX) overflow();
  return static_cast<std::int64_t>(whole);
}

Value Accumulation::resultOf(const RunningVariance& variance) const {
  const std::int64_t freedom = variance.values - (kind_ == Kind::VarSamp || kind_ == Kind::StddevSamp ? 1 : 0);
  if (freedom == 0) return {};
  const double square = variance.squares / static_cast<double>(freedom);
  if (std::isinf(square)) overflow();
  const bool isRoot = kind_ == Kind::StddevSamp || kind_ == Kind::StddevPop;
  return valueOf({.isNull = false, .real = isRoot ? std::sqrt(square) : square});
}

Value Accumulation::valueOf(const Datum& datum) const {
  Encoder out;
  encode(out, datum, result_);
  return Encoded{out.bytes()};
}

void Accumulation::overflow() const {
  throw QueryError{position_, fmt::format("{} overflows the type {}", nameOf(kind_), nameOf(result_))};
}

}  // namespace bora::sql

namespace bora {
namespace {

template <class Content>
void encodeContent(Encoder& out, const Content& content) {
  if constexpr (std::same_as<Content, std::monostate>) {
    out.writeNull();
  } else if constexpr (requires { *content; }) {
    Codec<std::remove_cvref_t<decltype(*content)>>::encode(out, *content);
  } else {
    Codec<Content>::encode(out, content);
  }
}

template <std::size_t Index = 1>
void decodeContent(Decoder& in, std::int64_t kind, sql::Cell& cell) {
  if constexpr (Index == std::variant_size_v<decltype(cell.content)>) {
    if (kind != 0 || !in.readNull()) in.reject("is not the state of an aggregate");
  } else if (kind != Index) {
    decodeContent<Index + 1>(in, kind, cell);
  } else {
    auto& content = cell.content.emplace<Index>();
    if constexpr (requires { *content; }) {
      *content = Codec<std::remove_cvref_t<decltype(*content)>>::decode(in);
    } else if constexpr (requires { ++content; }) {
      content = in.readInt(0, internal::kMaxSavedCount);
    } else {
      content = Codec<std::remove_cvref_t<decltype(content)>>::decode(in);
    }
  }
}

}  // namespace

void Codec<sql::Cell>::encode(Encoder& out, const sql::Cell& cell) {
  out.beginList(2);
  out.writeInt(static_cast<std::int64_t>(cell.content.index()));
  std::visit([&](const auto& content) { encodeContent(out, content); }, cell.content);
}

sql::Cell Codec<sql::Cell>::decode(Decoder& in) {
  if (in.readListSize() != 2) in.reject("is not the state of an aggregate");
  sql::Cell cell;
  decodeContent(in, in.readInt(), cell);
  return cell;
}

}  // namespace bora
