// How a sampler is pushed into the spout above it. See docs/samplers.md.
// `gate` is called while the topology is planned. The factory is then called on each spout task's thread, several at
// once.
#pragma once

#include <bora/component.hpp>

namespace bora {

/// Tells one spout task which records to skip. It is used on that task's thread.
class SourceGate {
 public:
  virtual ~SourceGate() = default;
  /// `identity` is what the spout would give to `unit`. Returns 0 to skip the record, and otherwise the weight to emit
  /// it with, also in a replay. A weight of 1 is left out.
  virtual double admit(std::uint64_t identity) = 0;
};

using SourceGateFactory = std::function<std::unique_ptr<SourceGate>(TaskContext& spout)>;

/// A spout that can skip a record for less than it costs to emit it also derives from this.
class GatedSource {
 public:
  virtual ~GatedSource() = default;
  /// Called before `open`, if a sampler is the only reader of the default stream.
  virtual void setGate(SourceGateFactory makeGate) = 0;
};

/// A sampler that can drop a tuple without seeing its values also derives from this. It stays in the topology, and gets
/// what its gate admits.
class GatingSampler {
 public:
  virtual ~GatingSampler() = default;
  /// `id` is this sampler's. The result must not refer to this instance.
  [[nodiscard]] virtual SourceGateFactory gate(const std::string& id) const = 0;
};

}  // namespace bora
