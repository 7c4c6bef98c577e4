// The names and types of a row's columns.
#pragma once

#include "sql/expression/expression.hpp"

namespace bora::sql {

struct Field {
  std::string name;
  Type type = Type::Null;
};

using Schema = std::vector<Field>;

[[nodiscard]] inline std::vector<std::string> namesOf(const Schema& schema) {
  std::vector<std::string> names(schema.size());
  std::ranges::transform(schema, names.begin(), &Field::name);
  return names;
}

[[nodiscard]] inline std::vector<Type> typesOf(const Schema& schema) {
  std::vector<Type> types(schema.size());
  std::ranges::transform(schema, types.begin(), &Field::type);
  return types;
}

/// An expression for each column.
[[nodiscard]] inline std::vector<Expression> columnsOf(const Schema& schema, Position position) {
  std::vector<Expression> columns;
  columns.reserve(schema.size());
  for (const Field& field : schema) columns.push_back(column(columns.size(), field.type, position));
  return columns;
}

}  // namespace bora::sql
