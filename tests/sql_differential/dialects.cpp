#include "tests/sql_differential/dialects.hpp"

namespace bora::sql::test {
namespace {

std::string fillOne(std::string_view form, const std::vector<Sql>& parts, std::string Sql::* dialect) {
  std::string text;
  for (std::size_t at = form.find('{'); at != std::string_view::npos; at = form.find('{')) {
    text += form.substr(0, at);
    text += parts.at(static_cast<std::size_t>(form[at + 1] - '0')).*dialect;
    form.remove_prefix(at + 3);
  }
  return text += form;
}

}  // namespace

Sql fill(const Sql& form, const std::vector<Sql>& parts) {
  return {fillOne(form.bora, parts, &Sql::bora), fillOne(form.sqlite, parts, &Sql::sqlite)};
}

Sql listOf(const std::vector<Sql>& items) {
  Sql list;
  for (const Sql& item : items) list = &item == items.data() ? item : list + ", " + item;
  return list;
}

Sql number(std::int64_t value) {
  return value < 0 ? "(" + std::to_string(value) + ")" : std::to_string(value);
}

Sql interval(std::int64_t seconds) {
  const std::string length =
      seconds % 60 == 0 ? std::to_string(seconds / 60) + " minutes" : std::to_string(seconds) + " seconds";
  return {"INTERVAL '" + length + "'", number(seconds).sqlite};
}

}  // namespace bora::sql::test
