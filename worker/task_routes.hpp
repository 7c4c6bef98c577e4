// From one task's streams to the channels of their subscribers.
#pragma once

#include "groupings/router.hpp"
#include "worker/outbox.hpp"

namespace bora::internal {

using detail::EmitOptions;

class TaskRoutes {
 public:
  /// Also tells `outbox` how each channel is used.
  TaskRoutes(const Host& host, Outbox& outbox, TaskId task);

  /// Throws unless the stream takes such a tuple. For any thread.
  void check(const EmitOptions& options, std::string_view payload, std::size_t count) const {
    const Stream& stream = streams_[options.stream];
    if (count != stream.fieldCount || payload.size() > maxTupleBytes_ || options.directTask || stream.checkFully)
        [[unlikely]] {
      checkFully(options, payload, count);
    }
  }

  /// Writes a checked tuple for each receiver, under the outbox's lock. Returns the XOR of the new edge ids.
  std::uint64_t send(const EmitOptions& options, const Outgoing& tuple) {
    if (options.directTask || options.receivers != nullptr) [[unlikely]]
      return sendByTask(options, tuple);
    std::uint64_t edges = 0;
    for (Route& route : streams_[options.stream].routes) {
      route.router.route(
          tuple.payload, route, [&]() -> const Tuple& { return viewOf(options.stream, tuple); },
          [&](std::size_t target) {
            edges ^= outbox_.write(*route.targets[target].channel, route.targets[target].address, tuple);
          });
    }
    return edges;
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
    std::size_t fieldCount = 0;
    bool checkFully = true;
    std::vector<Route> routes;
  };

  void addRoute(const Host& host, const Edge& edge);
  void checkFully(const EmitOptions& options, std::string_view payload, std::size_t count) const;
  [[nodiscard]] const Target* findTarget(std::size_t stream, TaskId task) const;
  std::uint64_t sendByTask(const EmitOptions& options, const Outgoing& tuple);
  const Tuple& viewOf(std::size_t stream, const Outgoing& tuple);

  Outbox& outbox_;
  std::vector<Stream> streams_;
  std::size_t maxTupleBytes_;
  const ComponentSpec& component_;
  TaskId task_;
  bool debug_;
  detail::Envelope viewedEnvelope_;
  Tuple view_;
};

}  // namespace bora::internal
