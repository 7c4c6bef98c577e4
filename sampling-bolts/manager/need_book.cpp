#include "sampling-bolts/manager/need_book.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "topology-api/key_groups.hpp"

namespace bora::internal {
namespace {

constexpr float kUnbounded = std::numeric_limits<float>::infinity();
/// However loose a goal becomes, it takes about this many for a reliable row, and so for the next need to be heard.
constexpr double kUnitsForAnyGoal = 150;

/// NaN, and all that a float cannot hold, asks for the most.
float narrowed(double number) {
  return number >= 0 && number < std::numeric_limits<float>::max() ? static_cast<float>(number) : kUnbounded;
}

float oddsOf(double rate) {
  return narrowed(rate / (1 - rate));
}

/// Leaves the greatest need of each group, and of those the largest groups, since they have the most to save.
void compact(std::vector<Need>& groups) {
  std::ranges::sort(groups, std::greater{}, [](const Need& need) { return std::pair{need.group, need.odds}; });
  for (std::size_t place = groups.size(); place-- > 1;) {
    Need& greater = groups[place - 1];
    if (greater.group != groups[place].group) continue;
    greater.oddsInBlocks = std::max(greater.oddsInBlocks, groups[place].oddsInBlocks);
  }
  groups.erase(std::ranges::unique(groups, {}, &Need::group).begin(), groups.end());
  if (groups.size() <= Round::kMaxGroups) return;
  std::ranges::nth_element(groups, groups.begin() + Round::kMaxGroups, std::greater{}, &Need::population);
  groups.resize(Round::kMaxGroups);
}

}  // namespace

void NeedBook::add(const RowOutcome& row, double goalError) {
  if (!(row.populationUnits > 0)) return;
  Need need{hashOfKey(row.group), oddsOf(row.neededRate), narrowed(row.populationUnits),
            row.reliable ? narrowed(std::pow(row.relativeError / goalError, 2)) : kUnbounded};
  if (row.neededRateInBlocks) need.oddsInBlocks = oddsOf(*row.neededRateInBlocks);
  Round& round = roundOf(row.window);
  Need& worst = round.worst;
  worst = {0, std::max(worst.odds, need.odds), need.odds >= worst.odds ? need.population : worst.population,
           std::max(worst.excess, need.excess), std::max(worst.oddsInBlocks, need.oddsInBlocks)};
  round.groups.push_back(need);
  if (round.groups.size() >= 2 * Round::kMaxGroups) compact(round.groups);
}

Round& NeedBook::roundOf(const std::optional<Window>& window) {
  std::vector<Round>& rounds = needs_.rounds;
  if (!window && std::exchange(isInterimRoundOver_, false)) rounds.clear();
  // Windows that overlap tell much the same, so they count as one of the last five.
  const auto takesIt = [&](const Round& round) {
    return !window || !round.window || window->start < round.window->end;
  };
  if (const auto found = std::ranges::find_if(rounds, takesIt); found != rounds.end()) return *found;
  if (rounds.size() == Needs::kMaxRounds) rounds.erase(rounds.begin());
  return rounds.emplace_back(Round{.window = window});
}

void NeedBook::rescale(double factor) {
  const auto scale = [factor](Need& need) {
    const double least = kUnitsForAnyGoal / std::max(need.population, 1.0F);
    const auto scaled = [&](double odds) { return narrowed(std::max(odds * factor, std::min(odds, least))); };
    need.odds = scaled(need.odds);
    if (need.oddsInBlocks) need.oddsInBlocks = scaled(*need.oddsInBlocks);
    need.excess = narrowed(need.excess * factor);
  };
  for (Round& round : needs_.rounds) {
    scale(round.worst);
    std::ranges::for_each(round.groups, scale);
  }
}

const Needs& NeedBook::needs() {
  for (Round& round : needs_.rounds) compact(round.groups);
  return needs_;
}

}  // namespace bora::internal
