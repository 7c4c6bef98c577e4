// Pieces of a random query, each written twice. SQLite has booleans as 0 and 1, and times and intervals as seconds.
#pragma once

#include <random>
#include <set>

#include "sql/expression/datum.hpp"

namespace bora::sql::test {

struct Sql {
  Sql() = default;
  // NOLINTBEGIN(google-explicit-constructor): most text is the same in both dialects
  Sql(const char* both) : bora(both), sqlite(both) {}
  Sql(const std::string& both) : bora(both), sqlite(both) {}
  // NOLINTEND(google-explicit-constructor)
  Sql(std::string forBora, std::string forSqlite) : bora(std::move(forBora)), sqlite(std::move(forSqlite)) {}

  std::string bora;
  std::string sqlite;
};

inline Sql operator+(const Sql& left, const Sql& right) {
  return {left.bora + right.bora, left.sqlite + right.sqlite};
}

/// Puts `parts` in place of {0} to {9}.
[[nodiscard]] Sql fill(const Sql& form, const std::vector<Sql>& parts);
[[nodiscard]] Sql listOf(const std::vector<Sql>& items);
[[nodiscard]] Sql number(std::int64_t value);
[[nodiscard]] Sql interval(std::int64_t seconds);

/// What watermarks say about a column.
enum class Timed : std::uint8_t { No, EventTime, WindowBound };

struct Term {
  Sql sql;
  Type type = Type::Null;
  Timed timed = Timed::No;
};

/// What an expression can refer to.
using Scope = std::vector<Term>;

inline constexpr std::array kTypes{Type::Integer, Type::Double,    Type::Text,
                                   Type::Boolean, Type::Timestamp, Type::Interval};

/// Makes the choices of a query, and remembers which constructs they led to.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}

  /// Both ends are included.
  int between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<std::uint64_t>(most - least + 1));
  }
  std::size_t below(std::size_t count) { return random_() % count; }
  bool percent(int chance) { return between(1, 100) <= chance; }
  /// Notes `construct` if it says yes.
  bool takes(std::string_view construct, int chance) { return percent(chance) && (note(construct), true); }

  template <class Range>
  auto among(const Range& items) {
    return *(std::begin(items) + static_cast<std::ptrdiff_t>(below(std::size(items))));
  }
  template <class T>
  T among(std::initializer_list<T> items) {
    return among<std::initializer_list<T>>(items);
  }

  void note(std::string_view construct) { constructs_.emplace(construct); }
  [[nodiscard]] const std::set<std::string>& constructs() const { return constructs_; }

 private:
  std::mt19937_64 random_;
  std::set<std::string> constructs_;
};

}  // namespace bora::sql::test
