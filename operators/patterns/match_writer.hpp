// Turns what the automaton reports into rows, metrics and errors.
#pragma once

#include "operators/patterns/automaton.hpp"

namespace bora::internal {

/// For what may happen to every tuple: the first, the tenth, the hundredth and so on are worth a message.
bool isPowerOfTen(std::int64_t count);
/// For messages: "the key (card: 7)", from any of its events.
std::string keyOfEvent(const Fields& groupBy, const Tuple& event);

class MatchWriter {
 public:
  /// Declares the streams of matches and of partial matches. Throws `TopologyError`.
  static void declare(const detail::MatcherQuery& query, OutputDeclarer& out);

  /// Both arguments must outlast it.
  MatchWriter(const detail::MatcherQuery& query, TaskContext& context);

  void write(MatchFate fate, const Match& match, const BasicCollector& out);

 private:
  using Selection = std::optional<detail::MatcherQuery::Selection>;

  void emit(const Selection& selection, const Match& match, const BasicCollector& out) const;
  void emitDefaultRow(const Match& match, const BasicCollector& out) const;
  void reportEviction(MatchFate fate, const Match& match) const;

  const detail::MatcherQuery& query_;
  TaskContext& context_;
  bool isBelowSampler_;
  bool hasTimeoutReaders_;
  bool hasEvictionReaders_;
  Counter& matches_;
  Counter& timedOut_;
  Counter& evicted_;
};

}  // namespace bora::internal
