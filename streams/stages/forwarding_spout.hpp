// For a spout that wraps another, and changes some of what that does.
#pragma once

#include <bora/component.hpp>

namespace bora::internal {

/// Passes on whatever is not overridden. The inner spout outlasts the members of a subclass, so one that lends it any
/// of those must reset `spout_` in its destructor.
class ForwardingSpout : public Spout {
 public:
  explicit ForwardingSpout(std::unique_ptr<Spout> spout) : spout_(std::move(spout)) {}

  void declareOutputFields(OutputDeclarer& out) override { spout_->declareOutputFields(out); }
  void ack(MessageId id) override { spout_->ack(id); }
  void fail(MessageId id) override { spout_->fail(id); }
  void tick() override { spout_->tick(); }
  void activate() override { spout_->activate(); }
  void deactivate() override { spout_->deactivate(); }
  void saveProgress(SplitProgress& changes) override { spout_->saveProgress(changes); }
  [[nodiscard]] bool acksAwaitCheckpoint() const override { return spout_->acksAwaitCheckpoint(); }
  void snapshot(const Checkpoint& checkpoint) override { spout_->snapshot(checkpoint); }
  void commit(CheckpointId id) override { spout_->commit(id); }
  void close() override { spout_->close(); }

 protected:
  std::unique_ptr<Spout> spout_;
};

}  // namespace bora::internal
