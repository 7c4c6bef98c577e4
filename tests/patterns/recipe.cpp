#include "tests/patterns/recipe.hpp"

namespace bora::test {
namespace {

using Link = Recipe::Link;
using Relation = Recipe::Relation;
using Skip = Recipe::Skip;

bool isRequired(const Recipe::Step& step) {
  return step.link != Link::NotFollowedBy && !step.isOptional;
}

Recipe::Step randomStep(std::mt19937& random) {
  const auto below = [&](int bound) { return static_cast<int>(random() % static_cast<unsigned>(bound)); };
  Recipe::Step step;
  step.link = below(5) < 2 ? Link::FollowedBy : static_cast<Link>(below(3));
  step.values = static_cast<unsigned>(1 + below((1 << kValues) - 1));
  if (below(3) == 0) step.relation = static_cast<Relation>(1 + below(3));
  if (step.link == Link::NotFollowedBy) {
    if (below(3) > 0) step.values = 1U << below(kValues);
    return step;
  }
  step.isOptional = below(4) == 0;
  if (below(2) == 0) return step;
  step.least = 1 + below(3) % 2 + below(8) / 7;
  step.most = below(3) == 0 ? Recipe::kEndless : std::max(2, step.least + below(3));
  step.isConsecutive = below(2) == 0;
  return step;
}

bool isValid(const Recipe& recipe) {
  const auto& steps = recipe.steps;
  for (auto step = steps.begin(); step != steps.end(); ++step) {
    if (step->link != Link::NotFollowedBy) continue;
    if (std::none_of(steps.begin(), step, isRequired)) return false;
    if (step + 1 != steps.end() && step[1].link == Link::Next) return false;
    if (!recipe.within && std::none_of(step, steps.end(), isRequired)) return false;
  }
  return isRequired(steps[recipe.skipTarget]);
}

std::int64_t valueOf(const Tuple& event) {
  return event.get<std::int64_t>("id") / kIdsPerValue;
}

void addRelation(Pattern& pattern, Relation relation, const std::string& name) {
  if (relation == Relation::None) return;
  pattern.where([relation, name](const Tuple& event, const Match& soFar) {
    const std::span<const Tuple> all = soFar.events();
    if (relation == Relation::AtLeastPrevious) return all.empty() || valueOf(event) >= valueOf(all.back());
    if (relation == Relation::UnlikeFirst) return all.empty() || valueOf(event) != valueOf(all.front());
    std::int64_t sum = valueOf(event);
    for (const Tuple& own : soFar.events(name)) sum += valueOf(own);
    return sum < 5;
  });
}

}  // namespace

Recipe randomRecipe(std::mt19937& random, std::chrono::nanoseconds unit) {
  for (const std::size_t length = 1 + random() % 5;;) {
    Recipe recipe;
    while (recipe.steps.size() < length) recipe.steps.push_back(randomStep(random));
    if (random() % 5 > 0) recipe.within = unit * static_cast<int>(1 + random() % 12);
    recipe.skip = static_cast<Skip>(random() % 5);
    recipe.skipTarget = random() % length;
    if (isValid(recipe)) return recipe;
  }
}

std::string stepName(std::size_t step) {
  return {static_cast<char>('a' + step)};
}

Pattern patternOf(const Recipe& recipe) {
  Pattern pattern = Pattern::begin(stepName(0));
  for (std::size_t index = 0; index < recipe.steps.size(); ++index) {
    const Recipe::Step& step = recipe.steps[index];
    const std::string name = stepName(index);
    if (index > 0 && step.link == Link::Next) pattern.next(name);
    if (index > 0 && step.link == Link::FollowedBy) pattern.followedBy(name);
    if (step.link == Link::NotFollowedBy) pattern.notFollowedBy(name);
    pattern.where([values = step.values](const Tuple& event) { return (values >> valueOf(event) & 1U) != 0; });
    addRelation(pattern, step.relation, name);
    // There are two ways to say that a step may be left out.
    const int least = step.isOptional && step.least == 1 && step.values % 2 == 0 ? 0 : step.least;
    step.most == Recipe::kEndless ? pattern.timesOrMore(least) : pattern.times(least, step.most);
    if (step.isOptional && least > 0) pattern.optional();
    if (step.isConsecutive) pattern.consecutive();
  }
  if (recipe.within) pattern.within(*recipe.within);
  if (recipe.skip == Skip::ToNext) pattern.skipToNext();
  if (recipe.skip == Skip::PastLastEvent) pattern.skipPastLastEvent();
  if (recipe.skip == Skip::ToFirst) pattern.skipToFirst(stepName(recipe.skipTarget));
  if (recipe.skip == Skip::ToLast) pattern.skipToLast(stepName(recipe.skipTarget));
  return pattern;
}

std::string textOf(const Recipe& recipe, const Match& match) {
  std::string text;
  for (std::size_t step = 0; step < recipe.steps.size(); ++step) {
    for (const Tuple& event : match.events(stepName(step))) {
      text += stepName(step) + std::to_string(event.get<std::int64_t>("id")) + " ";
    }
  }
  return text;
}

}  // namespace bora::test
