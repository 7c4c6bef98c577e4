// From one task's streams to the channels of their subscribers.
#pragma once

#include "groupings/router.hpp"
#include "worker/outbox.hpp"
#include "worker/tap.hpp"
#include "worker/task_stats.hpp"

namespace bora::internal {

using detail::EmitOptions;

class TaskRoutes {
 public:
  /// Also tells `outbox` how each channel is used.
  TaskRoutes(Host& host, Outbox& outbox, TaskStats& stats, TaskId task);

  /// Throws unless the stream takes such a tuple, and shows it to whoever peeks. For any thread.
  void check(const EmitOptions& options, std::string_view payload, std::size_t count) {
    const Stream& stream = streams_[options.stream];
    if (count != stream.fieldCount || payload.size() > maxTupleBytes_ || options.directTask || stream.outlet.isOpen())
        [[unlikely]] {
      checkFully(options, payload, count);
    }
  }

  /// Writes a checked tuple for each receiver, under the outbox's lock. Returns the XOR of the new edge ids.
  [[gnu::always_inline]] std::uint64_t send(const EmitOptions& options, const Outgoing& tuple) {
    Stream& stream = streams_[options.stream];
    stream.meter->emitted.increment();
    Route* const route = stream.soleRoute;
    if (route == nullptr || options.receivers != nullptr) return sendToEach(options, tuple);
    stream.meter->transferred.increment();
    const Target& target = route->targets[route->router.choose(tuple.payload, *route)];
    return outbox_.write(*target.channel, target.address, tuple);
  }

 private:
  struct Target {
    Channel* channel;
    std::uint64_t address;
  };

  struct Route final : TargetLoad {
    Route(const Outbox& sender, const ComponentSpec& to, Router chooser, std::vector<Target> all)
        : outbox(&sender), subscriber(&to), router(std::move(chooser)), targets(std::move(all)) {}
    [[nodiscard]] std::uint32_t runLength(std::size_t target) const override {
      return outbox->runLength(*targets[target].channel);
    }

    const Outbox* outbox;
    const ComponentSpec* subscriber;
    Router router;
    std::vector<Target> targets;
  };

  struct Stream {
    /// No tuple matches it if all are to be checked fully.
    std::size_t fieldCount = SIZE_MAX;
    Tap::Outlet outlet;
    StreamMeter* meter = nullptr;
    std::vector<Route> routes;
    /// Set in the usual case, where each tuple has one receiver that the sender does not name.
    Route* soleRoute = nullptr;
  };

  void addRoute(const Host& host, const Edge& edge);
  void checkFully(const EmitOptions& options, std::string_view payload, std::size_t count);
  [[nodiscard]] const Target* findTarget(std::size_t stream, TaskId task) const;
  std::uint64_t sendToEach(const EmitOptions& options, Outgoing tuple);
  const Tuple& viewOf(std::size_t stream, const Outgoing& tuple);

  Outbox& outbox_;
  std::vector<Stream> streams_;
  std::size_t maxTupleBytes_;
  const ComponentSpec& component_;
  Tap& tap_;
  TaskId task_;
  bool debug_;
  detail::Envelope viewedEnvelope_;
  Tuple view_;
};

}  // namespace bora::internal
