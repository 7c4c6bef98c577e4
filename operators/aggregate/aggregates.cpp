#include "operators/aggregate/aggregates.hpp"

#include <cmath>

#include <fmt/format.h>

#include <bora/error.hpp>

#include "operators/aggregate/query.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Function = detail::WindowQuery::Function;

AggregateCell blankCell(Function function) {
  switch (function) {
    case Function::Sum:
    case Function::Mean:
      return RunningSum{};
    case Function::Variance:
      return RunningVariance{};
    case Function::Min:
    case Function::Max:
      return Extreme{};
    case Function::Top:
      return TopRows{};
    case Function::Custom:
      return CustomCell{};
    default:
      return std::int64_t{0};
  }
}

}  // namespace

Aggregates::Aggregates(const detail::WindowQuery& query, TaskContext& context) {
  for (const detail::WindowQuery::Aggregate& aggregate : query.aggregates) {
    Column& column = columns_.emplace_back();
    column.function = aggregate.function;
    column.outputs = fieldsOf(aggregate);
    resultCount_ += column.outputs.size();
    if (aggregate.function == Function::Count) continue;
    column.cell = cells_++;
    blank_.push_back(blankCell(aggregate.function));
    column.k = static_cast<std::size_t>(aggregate.k);
    column.firstInput = inputs_.size();
    for (const std::string& field : inputsOf(aggregate)) {
      column.names.emplace_back(Value{field}.encoded().bytes, column.inputCount++);
      inputs_.push_back(field);
    }
    std::ranges::sort(column.names);
    if (aggregate.custom) {
      column.custom = aggregate.custom->clone();
      column.custom->prepare(context);
    }
  }
}

void Aggregates::readNumber(Column& column, std::string_view encoded) const {
  Decoder in{encoded, &inputs_[column.firstInput]};
  const ValueType type = in.nextType();
  column.isPresent = type != ValueType::Null;
  column.isInteger = type == ValueType::Int && column.function != Function::Variance;
  if (column.isInteger) {
    column.integer = in.nextExceedsInt64() ? WideInt{in.readUnsigned()} : WideInt{in.readInt()};
  } else if (column.isPresent) {
    column.real = in.readDouble();
    column.isPresent = !std::isnan(column.real);
  }
}

void Aggregates::readValues(const Tuple& tuple, std::span<const std::size_t> positions) {
  for (Column& column : columns_) {
    if (column.function == Function::Count) continue;
    if (column.function == Function::Custom) {
      column.custom->read(tuple);
      column.isPresent = column.givesValues();
      continue;
    }
    const std::string_view encoded = tuple.get<Encoded>(positions[column.firstInput]).bytes;
    if (column.function == Function::Sum || column.function == Function::Mean ||
        column.function == Function::Variance) {
      readNumber(column, encoded);
      continue;
    }
    column.value = Ordered::of(encoded);
    column.isPresent = column.value.rank != Ordered::Rank::Missing;
    if (column.value.rank == Ordered::Rank::Container && column.function != Function::CountOf) {
      Decoder{encoded, &inputs_[column.firstInput]}.reject("holds a list or a map, and those have no order");
    }
    if (column.function == Function::Top) {
      column.row = encoded;
      for (const std::size_t position : positions.subspan(column.firstInput + 1, column.inputCount - 1)) {
        column.row += tuple.get<Encoded>(position).bytes;
      }
    }
  }
}

void Aggregates::addValues(Partial& into) {
  if (into.tuples == 0) into.cells = blank_;
  checkWidth(into);
  for (const Column& column : columns_) {
    if (!column.isPresent) continue;
    AggregateCell& cell = into.cells[column.cell];
    switch (column.function) {
      case Function::CountOf:
        ++std::get<std::int64_t>(cell);
        break;
      case Function::Sum:
      case Function::Mean:
        column.isInteger ? std::get<RunningSum>(cell).addInteger(column.integer)
                         : std::get<RunningSum>(cell).addDouble(column.real);
        break;
      case Function::Variance:
        std::get<RunningVariance>(cell).add(column.real);
        break;
      case Function::Min:
      case Function::Max:
        std::get<Extreme>(cell).offer(column.value, column.function == Function::Max);
        break;
      case Function::Top:
        std::get<TopRows>(cell).offer(column.row, column.k);
        break;
      case Function::Custom:
        column.custom->add(std::get<CustomCell>(cell).open(*column.custom));
        break;
      case Function::Count:
        break;
    }
  }
}

void Aggregates::merge(Partial& into, const Partial& from) {
  if (from.tuples == 0) return;
  if (into.tuples == 0) {
    into = from;
    return;
  }
  checkWidth(into);
  checkWidth(from);
  into.tuples += from.tuples;
  for (const Column& column : columns_) {
    if (column.function == Function::Count || !column.givesValues()) continue;
    AggregateCell& cell = into.cells[column.cell];
    const AggregateCell& other = from.cells[column.cell];
    switch (column.function) {
      case Function::CountOf:
        std::get<std::int64_t>(cell) += std::get<std::int64_t>(other);
        break;
      case Function::Sum:
      case Function::Mean:
        std::get<RunningSum>(cell).merge(std::get<RunningSum>(other));
        break;
      case Function::Variance:
        std::get<RunningVariance>(cell).merge(std::get<RunningVariance>(other));
        break;
      case Function::Min:
      case Function::Max:
        if (const std::string& value = std::get<Extreme>(other).encoded; !value.empty()) {
          std::get<Extreme>(cell).offer(Ordered::of(value), column.function == Function::Max);
        }
        break;
      case Function::Top:
        for (const std::string& row : std::get<TopRows>(other).rows) std::get<TopRows>(cell).offer(row, column.k);
        break;
      case Function::Custom:
        column.custom->merge(std::get<CustomCell>(cell).open(*column.custom),
                             std::get<CustomCell>(other).open(*column.custom));
        break;
      case Function::Count:
        break;
    }
  }
}

void Aggregates::absorb(Partial& into, Partial from) {
  if (from.tuples > into.tuples) std::swap(into, from);
  merge(into, from);
}

void Aggregates::writeSum(const Column& column, const RunningSum& sum, Encoder& out) {
  if (sum.values == 0) return out.writeNull();
  if (column.function == Function::Mean) {
    return out.writeDouble(static_cast<double>(sum.total() / static_cast<long double>(sum.values)));
  }
  if (sum.hasDoubles) return out.writeDouble(static_cast<double>(sum.total()));
  const WideInt total = sum.integers();
  if (total < INT64_MIN || total > INT64_MAX) {
    throw ValueError{fmt::format("{} overflows a 64-bit integer, at about {:.3g}; emit the values as doubles",
                                 internal::quoted(column.outputs.front()), static_cast<double>(total))};
  }
  out.writeInt(static_cast<std::int64_t>(total));
}

void Aggregates::writeTop(const Column& column, const TopRows& top, Encoder& out) {
  if (top.rows.empty()) return out.writeNull();
  std::vector<std::string_view> values(column.inputCount);
  out.beginList(top.rows.size());
  for (const std::string_view row : top.bestFirst()) {
    Decoder in{row};
    for (std::string_view& value : values) value = in.readEncoded();
    out.beginMap(values.size());
    for (const auto& [name, place] : column.names) {
      out.writeEncoded(name);
      out.writeEncoded(values[place]);
    }
  }
}

void Aggregates::writeCustom(const Column& column, const CustomCell& cell, Encoder& out) {
  const std::size_t values = column.custom->writeResult(cell.open(*column.custom), out);
  if (values != column.outputs.size()) {
    throw TopologyError{fmt::format("an aggregator gave {} values for its fields ({})", values,
                                    printable(fmt::to_string(fmt::join(column.outputs, ", "))))};
  }
}

void Aggregates::writeResults(const Partial& partial, Encoder& out) {
  checkWidth(partial);
  for (const Column& column : columns_) {
    if (column.function == Function::Count) {
      out.writeInt(partial.tuples);
      continue;
    }
    const AggregateCell& cell = partial.cells[column.cell];
    if (cell.index() != blank_[column.cell].index()) rejectSavedState("an aggregate is not of the query's kind");
    if (const auto* const count = std::get_if<std::int64_t>(&cell)) {
      out.writeInt(*count);
    } else if (const auto* const sum = std::get_if<RunningSum>(&cell)) {
      writeSum(column, *sum, out);
    } else if (const auto* const moments = std::get_if<RunningVariance>(&cell)) {
      moments->values < 2 ? out.writeNull()
                          : out.writeDouble(moments->squares / static_cast<double>(moments->values - 1));
    } else if (const auto* const extreme = std::get_if<Extreme>(&cell)) {
      extreme->encoded.empty() ? out.writeNull() : out.writeEncoded(extreme->encoded);
    } else if (const auto* const top = std::get_if<TopRows>(&cell)) {
      writeTop(column, *top, out);
    } else if (column.givesValues()) {
      writeCustom(column, std::get<CustomCell>(cell), out);
    }
  }
}

}  // namespace bora::internal
