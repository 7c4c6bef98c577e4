// How the spouts of files and of Kafka emit records that are encoded already.
#pragma once

#include <bora/collector.hpp>

#include "topology-api/record_run.hpp"

namespace bora::internal {

/// Does what `unit(…).at(…).emitReliable(…)` does, without copying the collector and the values for each record.
class RecordCollector : public SpoutCollector {
 public:
  explicit RecordCollector(const SpoutCollector& out) : SpoutCollector(out) {}

  /// As `RunOutput::emitRun`.
  [[nodiscard]] bool emitRun(const Run& run, std::size_t fields, bool isTimed) {
    return runs_ != nullptr && runs_->emitRun(run, fields, isTimed);
  }

  /// `time` is null for a record that has none.
  void emitEncoded(MessageId id, const Time* time, std::uint64_t unit, double weight, std::string_view values,
                   std::size_t count) {
    detail::Heritage& given = reused_.overrides;
    given.flags = detail::Heritage::kHasUnit;
    if (time != nullptr) given.flags |= detail::Heritage::kTimed;
    if (weight != 1) given.flags |= detail::Heritage::kWeighted;
    given.unit = unit;
    given.weight = weight;
    given.time = time != nullptr ? *time : Time{};
    output().emitReliable(id, reused_, values, count);
  }

 private:
  detail::EmitOptions reused_;
  RunOutput* runs_ = dynamic_cast<RunOutput*>(&output());
};

}  // namespace bora::internal
