// The `WITH (...)` of a table. Names are those of YAML topologies; case and underscores do not count.
#pragma once

#include <bora/file_format.hpp>

#include "sql/tables/table.hpp"

namespace bora::sql {

using Names = std::vector<std::string>;

/// A view of one option. What it cannot read throws `QueryError` at its place.
class Option {
 public:
  Option(const TableDefinition::Option& written, std::string name) : written_(&written), name_(std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Position position() const { return written_->position; }

  [[nodiscard]] const std::string& text() const;
  /// Text in which a `${env:NAME}` may stay, for a worker to fill in.
  [[nodiscard]] const std::string& textForWorker() const { return written_->value; }
  /// Parted by commas, and trimmed.
  [[nodiscard]] Names list() const;
  [[nodiscard]] char character() const;
  [[nodiscard]] bool isFlag() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] int integer(int min, int max) const;
  [[nodiscard]] double positiveNumber() const;
  [[nodiscard]] std::uint64_t bytes() const;
  /// '30s', or as an interval is written. It is not negative.
  [[nodiscard]] std::chrono::nanoseconds duration() const;
  [[nodiscard]] std::chrono::nanoseconds positiveDuration() const;
  [[nodiscard]] Time time() const;
  /// The position of the column that it names.
  [[nodiscard]] std::size_t columnOf(const Schema& schema) const;

  /// One of `names`, which are in the order of the enumerators.
  template <class Enum>
  [[nodiscard]] Enum choice(const Names& names) const {
    return static_cast<Enum>(positionAmong(names));
  }

  /// "NAME takes WANTED, not VALUE".
  [[noreturn]] void reject(std::string_view wanted) const;

 private:
  [[nodiscard]] std::size_t positionAmong(const Names& names) const;

  const TableDefinition::Option* written_;
  std::string name_;
};

/// A view of all the options of a definition.
class Options {
 public:
  explicit Options(const TableDefinition& definition) : definition_(&definition) {}

  /// Refuses an option that is given twice, or is neither among `known` nor starts with `prefix`.
  void allowOnly(std::string_view connector, const Names& known, std::string_view prefix = {}) const;
  void refuseBoth(std::string_view one, std::string_view other) const;
  void refuseWithout(std::string_view dependent, std::string_view needed) const;

  [[nodiscard]] std::optional<Option> find(std::string_view name) const;
  /// Of one that must be there.
  [[nodiscard]] Option operator[](std::string_view name) const;
  [[nodiscard]] bool isTrue(std::string_view name) const;
  /// The first of these that is there.
  [[nodiscard]] std::optional<Option> findAny(const Names& names) const;
  [[nodiscard]] std::vector<Option> startingWith(std::string_view prefix) const;

  /// Hands the option to `use`, if it is there. What a connector throws at its value gets its place.
  void apply(std::string_view name, const std::function<void(const Option&)>& use) const;

 private:
  const TableDefinition* definition_;
};

/// Gives any other `Error` that `work` throws a place, and SQL's words.
void placingErrors(Position position, const std::function<void()>& work);

/// A connector's message, with the C++ that it advises put as SQL.
[[nodiscard]] std::string inSqlTerms(const std::string& message);

}  // namespace bora::sql
