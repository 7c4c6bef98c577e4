// A join with no bolt of its own: the tasks that read the large input look its rows up in a `SharedTable`. Only for a
// topology that runs once, in one process, with no checkpoints.
#pragma once

#include "sql/lowering/steps.hpp"

namespace bora::sql {

class SharedTable;

struct LookupInPlace {
  /// One input's rows, and where they have the join's keys.
  struct Input {
    std::vector<Type> types;
    std::vector<std::size_t> keys;
  };

  Input stream;
  Input table;
  /// Whether the table's values come first in a joined row.
  bool isTableLeft = false;
  /// Whether a row of the stream with no partner is padded with nulls.
  bool keepsUnmatched = false;
  /// Of a joined row.
  Fields fields;
  std::shared_ptr<SharedTable> rows;
};

/// For a single task, which takes the table's rows, and posts a note on `topic` when `rows` has them all.
[[nodiscard]] detail::Factory<Bolt> tableBuilder(const LookupInPlace& lookup, std::string topic);

/// Runs `steps`, which must not stamp, and gives `rest` the joined rows. It must get no input before that note.
[[nodiscard]] std::unique_ptr<detail::Stage> lookupStage(const Steps& steps, LookupInPlace lookup,
                                                         std::unique_ptr<detail::Stage> rest);

}  // namespace bora::sql
