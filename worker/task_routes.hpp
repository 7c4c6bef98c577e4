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
  struct Target {
    Channel* channel;
    std::uint64_t address;
  };

  /// Also tells `outbox` how each channel is used.
  TaskRoutes(Host& host, Outbox& outbox, TaskStats& stats, TaskId task);

  /// Throws unless the stream takes such a tuple, and shows it to whoever peeks. For any thread.
  void check(const EmitOptions& options, std::string_view payload, std::size_t count) {
    if (!passesAtOnce(streams_[options.stream], payload, count) || options.directTask) [[unlikely]]
      checkFully(options, payload, count);
  }
  /// Whether a tuple of the default stream, with no options, needs no `check` and can go by `choose`.
  [[nodiscard]] bool isPlain(std::string_view payload, std::size_t count) const {
    return passesAtOnce(streams_.front(), payload, count) && streams_.front().soleRoute != nullptr;
  }

  /// Writes a checked tuple for each receiver, under the outbox's lock. Returns the XOR of the new edge ids.
  [[gnu::always_inline]] std::uint64_t send(const EmitOptions& options, const Outgoing& tuple) {
    if (streams_[options.stream].soleRoute == nullptr || options.receivers != nullptr)
      return sendToEach(options, tuple);
    const Target& target = choose(options.stream, tuple.payload);
    return outbox_.write(*target.channel, target.address, tuple);
  }
  /// Under the outbox's lock: the one receiver of a tuple, which counts as sent.
  [[gnu::always_inline]] const Target& choose(std::size_t position, std::string_view payload) {
    const Stream& stream = streams_[position];
    Route& route = *stream.soleRoute;
    countSent(*stream.meter);
    return route.targets[route.router.choose(payload, route)];
  }

  /// For the executor's thread, outside the lock: sends a plain tuple that is one short key, and updates its tree.
  /// It calls no function. Where it would have to, it returns false and has done nothing.
  [[gnu::always_inline]] bool trySendKey(const Outgoing& tuple) {
    const Stream& stream = streams_.front();
    if (tuple.payload.size() > kShortKeyBytes || stream.keyOwners == 0) return false;
    const std::size_t owner = ownerOfKeyGroup(keyGroupOf(hashOfKey(tuple.payload)), stream.keyOwners);
    const Target& target = stream.soleRoute->targets[owner];
    if (!outbox_.lock().tryEnter()) return false;
    const bool sent = outbox_.tryWrite(*target.channel, target.address, tuple);
    if (sent) countSent(*stream.meter);
    outbox_.lock().leave();
    return sent;
  }

 private:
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
    /// How many targets that has, if it goes by the whole tuple as a key.
    std::size_t keyOwners = 0;
  };

  [[nodiscard]] bool passesAtOnce(const Stream& stream, std::string_view payload, std::size_t count) const {
    return count == stream.fieldCount && payload.size() <= maxTupleBytes_ && !stream.outlet.isOpen();
  }
  static void countSent(StreamMeter& meter) {
    meter.emitted.increment();
    meter.transferred.increment();
  }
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
