// A cluster that runs topologies/observed.cpp under the name "it".
#pragma once

#include <csignal>

#include "tests/cluster/test_cluster.hpp"

namespace bora::test {

class ObservedCluster : public TestCluster {
 public:
  ObservedCluster() { require({"submit", paths().build + "/tests/operations/topologies/observed.so", "--name", "it"}); }
};

/// Stops a process for as long as this lives.
class Frozen {
 public:
  explicit Frozen(int pid) : pid_(pid) { ::kill(pid_, SIGSTOP); }
  Frozen(const Frozen&) = delete;
  Frozen& operator=(const Frozen&) = delete;
  ~Frozen() { ::kill(pid_, SIGCONT); }

 private:
  int pid_;
};

}  // namespace bora::test
