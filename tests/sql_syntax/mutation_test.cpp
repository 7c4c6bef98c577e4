// Whatever is done to a script, analysis gives a sound plan or a `QueryError`.
#include <algorithm>
#include <array>
#include <random>
#include <sstream>

#include <gtest/gtest.h>

#include "tests/sql_syntax/analysis.hpp"

namespace bora::sql::test {
namespace {

using Words = std::vector<std::string>;

constexpr auto kScripts = std::to_array<std::string_view>({
    "SELECT a , t.* , - b * 2 AS x , s || 'é' FROM t WHERE a BETWEEN 1 AND 2 OR s NOT LIKE 'x%' ESCAPE '!' LIMIT 3",
    "SELECT DISTINCT CASE a WHEN 1 THEN s ELSE NULL END , a IN ( 1 , 2 ) , ok IS NOT TRUE FROM t ORDER BY 1 DESC",
    "SELECT s , count ( DISTINCT a ) FILTER ( WHERE ok ) AS n FROM t GROUP BY s HAVING n > 1 ORDER BY max ( b ) , n",
    "SELECT window_start , approx_top_k ( s , 3 ) FROM t GROUP BY hop ( ts , INTERVAL '1' HOUR , '1 day' ) LIMIT 1",
    "SELECT s , round ( avg ( b ) , 1 ) AS d FROM t GROUP BY 1 ERROR WITHIN 5 % AT CONFIDENCE 95 % ORDER BY d_low",
    "SELECT 1 - sum ( a ) FROM t TABLESAMPLE BERNOULLI ( 10 ) REPEATABLE ( 1 ) WITHIN 100 MILLISECONDS",
    "SELECT * FROM t FULL JOIN u USING ( a ) NATURAL JOIN ( SELECT a , b FROM t ) , bid AS q ( x )",
    "SELECT c FROM t LEFT JOIN u ON t.a = u.a AND tumble ( ts , '1 day' ) = tumble ( at , '1 day' )",
    "WITH w ( x ) AS ( SELECT a FROM t ) SELECT x FROM w UNION ALL SELECT b FROM t UNION VALUES ( NULL ) ORDER BY x",
    "CREATE TABLE n ( a INT , b TEXT ) WITH ( path = 'x' , k = v ) ; INSERT INTO n ( b , a ) SELECT s , a FROM t",
    "CREATE VIEW v AS SELECT CAST ( a AS DOUBLE ) , extract ( year FROM ts ) FROM t ; EXPLAIN SELECT * FROM v",
    "SELECT coalesce ( a , b ) , substring ( s FROM 1 FOR 2 ) , nullif ( a , 0 ) , ts :: date FROM t OFFSET 1",
});

constexpr std::string_view kOddWords =
    R"(OVER LATERAL ARRAY [ ] ROW DEFAULT EXISTS ANY ONLY TABLE SETOF OPERATOR . .* " ' $$ /* -- $1 N'x' E'\u0' "?" "" )"
    R"(9223372036854775807 -9223372036854775808 1e308 0 '' 'NaN' tags flights empty pg_catalog. session reliable true)";

Words wordsOf(std::string_view text) {
  std::istringstream in{std::string{text}};
  Words words;
  for (std::string word; in >> word;) words.push_back(word);
  return words;
}

class Mutator {
 public:
  explicit Mutator(std::uint32_t seed) : random_(seed) {}

  std::string next() {
    Words words = anyScript();
    for (std::size_t changes = 1 + below(2); changes > 0; --changes) change(words);
    std::string script;
    for (const std::string& word : words) script += word + ' ';
    if (below(20) == 0) script[below(script.size())] = static_cast<char>(below(256));
    if (below(20) == 0) script.resize(below(script.size()));
    return script;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }
  Words anyScript() { return wordsOf(kScripts[below(kScripts.size())]); }

  /// Puts up to three words of any script in place of up to three others.
  void change(Words& words) {
    const Words source = below(5) == 0 ? wordsOf(kOddWords) : anyScript();
    const std::size_t count = below(2) == 0 ? 1 : below(4);
    const auto from = source.begin() + static_cast<std::ptrdiff_t>(below(source.size() - count + 1));
    const std::size_t dropped = below(2) == 0 ? count : below(4);
    const auto at = words.begin() + static_cast<std::ptrdiff_t>(below(words.size() - dropped + 1));
    words.insert(words.erase(at, at + static_cast<std::ptrdiff_t>(dropped)), from,
                 from + static_cast<std::ptrdiff_t>(count));
  }

  std::mt19937 random_;
};

TEST(SqlMutations, StartFromValidScripts) {
  for (const std::string_view script : kScripts) EXPECT_FALSE(resultOf(script).schema.empty());
}

TEST(SqlMutations, GiveASoundPlanOrAQueryError) {
  constexpr int kTrials = 20'000;
  const Tables original;
  Mutator mutator{1};
  int accepted = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    const std::string script = mutator.next();
    Tables tables = original;
    try {
      for (const Query& query : analyse(script, tables)) checkPlan(query.result);
      ++accepted;
    } catch (const QueryError& error) {
      ASSERT_LE(error.position(), script.size()) << script;
      ASSERT_EQ(std::ranges::count(pointAt(error, script), '\n'), 2) << script;
    } catch (const std::exception& error) {
      FAIL() << error.what() << " from " << script;
    }
  }
  // Otherwise it would test little but the parser.
  EXPECT_GT(accepted, kTrials / 50);
}

}  // namespace
}  // namespace bora::sql::test
