// Analyses scripts against tables that have columns and no rows.
#pragma once

#include <map>

#include "sql/syntax/analyser.hpp"

namespace bora::sql::test {

/// Starts with `t`, `u`, `Flights`, `empty`, and Nexmark's `person`, `auction` and `bid`.
class Tables : public Catalog {
 public:
  Tables();

  [[nodiscard]] std::shared_ptr<const Table> find(std::string_view name) const override;
  [[nodiscard]] std::vector<std::string> names() const override;
  void create(const TableDefinition& definition) override;

  [[nodiscard]] const TableDefinition& lastCreated() const { return lastCreated_; }

 private:
  std::map<std::string, std::shared_ptr<const Table>, std::less<>> tables_;
  TableDefinition lastCreated_;
};

/// Of a script's last query.
[[nodiscard]] Relation resultOf(std::string_view script);
/// Its operators from the top down, joined by " < ".
[[nodiscard]] std::string planOf(std::string_view script);
/// "name type, name type".
[[nodiscard]] std::string columnsIn(const Schema& schema);

/// Throws `std::logic_error` if an expression reads a column that its input lacks or has with another type, or if a
/// schema does not fit its operator.
void checkPlan(const Relation& relation);

/// `marked` is a script with a `»` where the mistake is. Expects a message that has `cause` in it.
void expectRefusal(std::string marked, std::string_view cause);

}  // namespace bora::sql::test
