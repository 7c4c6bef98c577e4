#include "nimbus/scheduler.hpp"

#include <algorithm>
#include <numeric>
#include <random>

#include <gtest/gtest.h>

namespace bora::internal {
namespace {

using Hands = std::vector<std::vector<ExecutorId>>;

std::size_t upTo(std::mt19937& random, std::size_t max) {
  return random() % (max + 1);
}

/// Each component is fed by the one before it.
Graph chain(const std::vector<int>& executors) {
  Graph graph;
  for (std::size_t i = 0; i < executors.size(); ++i) {
    graph.components.push_back({.id = std::to_string(i), .executors = executors[i], .rank = i});
    if (i > 0) graph.components.back().sources = {i - 1};
  }
  return graph;
}

/// With cycles, and parts that are not connected.
Graph randomGraph(std::mt19937& random) {
  std::vector<int> executors(1 + upTo(random, 11));
  const std::size_t most = upTo(random, 20);
  for (int& count : executors) count = 1 + static_cast<int>(upTo(random, most));
  Graph graph = chain(executors);
  for (GraphComponent& component : graph.components) {
    component.sources.resize(upTo(random, 3));
    for (std::size_t& source : component.sources) source = upTo(random, executors.size() - 1);
  }
  return graph;
}

std::size_t spread(const std::vector<std::size_t>& counts) {
  return std::ranges::max(counts) - std::ranges::min(counts);
}

void expectCompleteAndEven(const Graph& graph, const Hands& hands) {
  const std::vector<std::size_t> componentOf = graph.componentOfExecutors();
  std::vector<ExecutorId> dealt;
  std::vector<std::size_t> sizes;
  std::vector shares(graph.components.size(), std::vector<std::size_t>(hands.size()));
  for (std::size_t worker = 0; worker < hands.size(); ++worker) {
    EXPECT_TRUE(std::ranges::is_sorted(hands[worker]));
    sizes.push_back(hands[worker].size());
    for (const ExecutorId executor : hands[worker]) {
      dealt.push_back(executor);
      ++shares[componentOf.at(executor)][worker];
    }
  }
  std::vector<ExecutorId> all(componentOf.size());
  std::iota(all.begin(), all.end(), 0);
  std::ranges::sort(dealt);
  EXPECT_EQ(dealt, all);
  EXPECT_LE(spread(sizes), 1);
  for (const auto& share : shares) EXPECT_LE(spread(share), 1);
}

TEST(DealExecutors, IsCompleteEvenAndRepeatableForAnyGraph) {
  for (unsigned seed = 0; seed < 3'000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    const Graph graph = randomGraph(random);
    const std::size_t workers = 1 + upTo(random, upTo(random, graph.executorCount() - 1));
    const Hands hands = dealExecutors(graph, workers);
    ASSERT_EQ(hands.size(), workers);
    expectCompleteAndEven(graph, hands);
    EXPECT_EQ(dealExecutors(graph, workers), hands);
  }
}

TEST(DealExecutors, HandlesTheLargestTopology) {
  const Graph graph = chain({1, 30'000, 35'533, 1});
  expectCompleteAndEven(graph, dealExecutors(graph, 2'000));
}

TEST(DealExecutors, CutsAChainInAsFewPlacesAsItCan) {
  EXPECT_EQ(dealExecutors(chain({1, 1, 1, 1, 1, 1}), 3), (Hands{{0, 1}, {2, 3}, {4, 5}}));
  EXPECT_EQ(dealExecutors(chain({2, 2, 2, 2}), 4), (Hands{{0, 2}, {1, 3}, {4, 6}, {5, 7}}));
}

TEST(DealExecutors, GivesSeparatePipelinesTheirOwnWorkers) {
  Graph graph = chain({1, 1, 1, 1, 1, 1});
  for (std::size_t i = 0; i < 6; ++i) graph.components[i].sources.assign(i < 2 ? 0 : 1, i - 2);
  EXPECT_EQ(dealExecutors(graph, 2), (Hands{{0, 2, 4}, {1, 3, 5}}));
}

TEST(DealExecutors, RefusesAnImpossibleNumberOfWorkers) {
  EXPECT_THROW(dealExecutors(chain({1, 2}), 0), Error);
  EXPECT_THROW(dealExecutors(chain({1, 2}), 4), Error);
}

SupervisorRecord supervisor(const std::string& id, std::size_t slots) {
  SupervisorRecord record{id, {"host-" + id, 6628}, std::vector<std::uint16_t>(slots), {}};
  std::iota(record.slotPorts.begin(), record.slotPorts.end(), 1);
  return record;
}

Slot slot(const std::string& id, std::uint16_t port) {
  return {id, {"host-" + id, port}};
}

TEST(SlotPool, PrefersTheLeastLoadedSupervisor) {
  SlotPool pool{{supervisor("a", 4), supervisor("b", 4), supervisor("c", 4)},
                {slot("a", 1), slot("a", 2), slot("b", 1), slot("gone", 1), slot("c", 9)}};
  EXPECT_EQ(pool.freeSlots(), 9);
  EXPECT_EQ(pool.take(3), (std::vector{slot("c", 1), slot("b", 2), slot("a", 3)}));
  EXPECT_EQ(pool.freeSlots(), 6);
}

TEST(SlotPool, KeepsPreferredSlotsInTheirOrder) {
  SlotPool pool{{supervisor("a", 4), supervisor("b", 4)}, {slot("a", 1)}};
  const std::vector preferred{slot("b", 4), slot("a", 1), slot("gone", 1), slot("b", 4), slot("b", 2), slot("a", 3)};
  EXPECT_EQ(pool.take(4, preferred), (std::vector{slot("b", 4), slot("b", 2), slot("a", 3), slot("a", 2)}));
}

TEST(SlotPool, SpreadsOntoANewSupervisorDespitePreferences) {
  SlotPool pool{{supervisor("a", 4), supervisor("new", 4)}, {}};
  EXPECT_EQ(pool.take(3, {slot("a", 1), slot("a", 2), slot("a", 3)}),
            (std::vector{slot("a", 1), slot("a", 2), slot("new", 1)}));
}

TEST(SlotPool, MovesAWorkerAwayFromItsSiblings) {
  SlotPool pool{{supervisor("a", 4), supervisor("b", 4)}, {slot("a", 1), slot("b", 1), slot("b", 2), slot("b", 3)}};
  EXPECT_EQ(pool.take(1, {}, {slot("a", 1)}), std::vector{slot("b", 4)});
}

TEST(SlotPool, TakesNothingIfThereAreTooFew) {
  SlotPool pool{{supervisor("a", 2)}, {}};
  EXPECT_THROW(pool.take(3), Error);
  EXPECT_EQ(pool.freeSlots(), 2);
}

TEST(SlotPool, GivesFreeSlotsEvenlyAndThenMovesNothing) {
  for (unsigned seed = 0; seed < 1'000 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    std::vector<SupervisorRecord> supervisors;
    std::vector<Slot> taken;
    std::vector<Slot> preferred;
    std::set<Slot> free;
    for (std::size_t left = 1 + upTo(random, 7); left > 0; --left) {
      supervisors.push_back(supervisor(std::to_string(left), upTo(random, 6)));
      for (const std::uint16_t port : supervisors.back().slotPorts) {
        const Slot offered = slot(supervisors.back().id, port);
        if (upTo(random, 2) == 0) preferred.push_back(offered);
        upTo(random, 3) == 0 ? taken.push_back(offered) : void(free.insert(offered));
      }
    }
    SlotPool pool{supervisors, taken};
    ASSERT_EQ(pool.freeSlots(), free.size());
    const std::size_t count = upTo(random, free.size());
    const std::vector<Slot> slots = pool.take(count, preferred);
    ASSERT_EQ(slots.size(), count);

    std::map<std::string, std::size_t> workersOn;
    std::size_t most = 0;
    for (const Slot& given : slots) {
      EXPECT_EQ(free.erase(given), 1);
      most = std::max(most, ++workersOn[given.supervisor]);
    }
    for (const Slot& unused : free) EXPECT_LE(most, workersOn[unused.supervisor] + 1);
    EXPECT_EQ(pool.freeSlots(), free.size());

    std::ranges::shuffle(supervisors, random);
    EXPECT_EQ(SlotPool(supervisors, taken).take(count, preferred), slots);
    EXPECT_EQ(SlotPool(supervisors, taken).take(count, slots), slots);
  }
}

}  // namespace
}  // namespace bora::internal
