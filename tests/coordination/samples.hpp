// Records that are valid, and a way to look at errors.
#pragma once

#include <gtest/gtest.h>

#include "coordination/json.hpp"

namespace bora::internal {

inline SupervisorRecord sampleSupervisor() {
  return {std::string(32, 'b'), {"node-1", 6628}, {6700, 6701}, {std::string(32, 'a')}};
}

/// Three executors, rebalanced from two, on two workers.
inline TopologyRecord sampleRecord(const std::string& name = "words", const std::string& id = std::string(32, 'a')) {
  TopologyRecord record;
  record.name = name;
  record.id = id;
  record.submittedAt = std::chrono::sys_seconds{std::chrono::seconds{1'700'000'000}};
  record.program = {std::string(64, 'c'), {"in.txt", "100%\xff"}, {{"token", "${env:TOKEN}"}}, {}};
  record.program.graph = {{{.id = "count", .maxTasks = 4'096, .sources = {1}, .rank = 1},
                           {.id = "lines", .isSpout = true, .fixedTasks = true, .maxTasks = 4}},
                          "f00d",
                          1,
                          std::chrono::seconds{30},
                          UINT64_MAX};
  record.scale = {2, {{"count", 2}}};
  record.hasStarted = true;
  record.epoch = 3;
  record.generation = 2;
  record.workers = {{{sampleSupervisor().id, {"node-1", 6700}}, 2, {0, 2}},
                    {{sampleSupervisor().id, {"node-1", 6701}}, 3, {1}}};
  return record;
}

inline testing::AssertionResult says(const std::string& text, std::string_view part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

/// The message of the exception that `action` throws.
template <class Exception = Error>
std::string thrown(const std::function<void()>& action) {
  try {
    action();
  } catch (const Exception& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

}  // namespace bora::internal
