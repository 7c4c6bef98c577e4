// The API over a real store, with made-up readings and no cluster behind it.
#pragma once

#include "tests/rest/holds.hpp"
#include "web/api/api.hpp"
#include "web/api/operations.hpp"

namespace bora::test {

/// Gives what a test has put in it, and writes down each change that is asked for.
struct RecordingOperations : internal::Operations {
  using TopologyReport = internal::TopologyReport;

  [[nodiscard]] bool isCluster() const override { return true; }
  Config::Entries configuration() override { return settings; }
  void setActive(const TopologyReport& topology, bool active) override;
  void rebalance(const TopologyReport& topology, const internal::Scale& scale, Wait wait) override;
  void kill(const TopologyReport& topology, Wait wait) override;
  std::vector<internal::ErrorReport> errors(const TopologyReport& topology) override;
  internal::Page<internal::LogPiece> logs(const TopologyReport& topology, const std::string& cursor) override;
  internal::Page<internal::PeekedTuple> peek(const TopologyReport& topology, const std::string& component,
                                             const std::string& stream, const std::string& cursor) override;
  internal::LogLevels logLevels(const TopologyReport& /*topology*/) override { return levels; }
  void setLogLevels(const TopologyReport& topology, const internal::LogLevels& changed) override;

  Config::Entries settings;
  std::vector<internal::ErrorReport> reports;
  std::vector<internal::LogPiece> pieces;
  std::vector<internal::PeekedTuple> tuples;
  internal::LogLevels levels;
  /// It runs before each call is written down, and may throw.
  std::function<void()> trouble = [] {};
  std::vector<std::string> calls;

 private:
  void note(std::string call);
};

/// The topology "words", with the id "id1", has run for an hour on two workers. Its spout "lines" is on the first, and
/// its bolt "split it" has an executor on each. All that they have done, they did once long ago and once just now.
class RestTest : public testing::Test {
 protected:
  RestTest();

  /// `target` is a path and a query, with nothing escaped.
  [[nodiscard]] internal::HttpResponse send(const std::string& method, std::string_view target,
                                            const std::string& body = "") const;
  /// These two expect the status 200.
  [[nodiscard]] Json get(std::string_view target) const;
  Json post(std::string_view target, const std::string& body = "") const;

  /// Tells the store of changes to `overview`.
  void follow() { store.follow(overview, start); }
  /// What a worker has measured when it has done its work so many times.
  static internal::WorkerReading reading(std::size_t worker, std::uint64_t times);

  const internal::Moment start = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  internal::Overview overview;
  internal::MetricsStore store;
  RecordingOperations operations;
  bool isAdmin = true;

 private:
  internal::HttpHandler handler_ = internal::apiHandler(store, operations);
};

/// Whether it is an error in Storm's form, with this status and with `words` in its message.
testing::AssertionResult isRefusal(const internal::HttpResponse& response, int status, std::string_view words);

}  // namespace bora::test
