// Spouts and bolts whose callbacks are lambdas. Each task gets its own copy of them.
#pragma once

#include <atomic>

#include <gmock/gmock.h>

#include <bora/testing.hpp>

#include "tests/support/waiting.hpp"

namespace bora::test {

template <class... Arguments>
using Callback = std::function<void(Arguments...)>;

template <class Function, class... Arguments>
void callIfSet(const Function& function, Arguments&&... arguments) {
  if (function) function(std::forward<Arguments>(arguments)...);
}

struct SpoutScript {
  Fields fields{"n"};
  Callback<OutputDeclarer&> declare{};
  Callback<TaskContext&> open{};
  Callback<SpoutCollector&> next{};
  Callback<MessageId> ack{};
  Callback<MessageId> fail{};
  Callback<> tick{};
};

class ScriptedSpout : public Spout {
 public:
  explicit ScriptedSpout(SpoutScript script) : script_(std::move(script)) {}
  void declareOutputFields(OutputDeclarer& out) override {
    script_.declare ? script_.declare(out) : out.declare(script_.fields);
  }
  void open(TaskContext& context) override { callIfSet(script_.open, context); }
  void nextTuple(SpoutCollector& out) override { callIfSet(script_.next, out); }
  void ack(MessageId id) override { callIfSet(script_.ack, id); }
  void fail(MessageId id) override { callIfSet(script_.fail, id); }
  void tick() override { callIfSet(script_.tick); }

 private:
  SpoutScript script_;
};

/// Emits 0 to `count - 1` reliably, each under its own value, replays nothing, and finishes.
inline Callback<SpoutCollector&> countTo(std::uint64_t count) {
  return [count, next = std::uint64_t{0}](SpoutCollector& out) mutable {
    if (next == count) return out.finish();
    out.emitReliable(next, next);
    ++next;
  };
}

inline constexpr std::uint64_t kEndless = UINT64_MAX;

inline ScriptedSpout numbers(std::uint64_t count) {
  return ScriptedSpout{{.next = countTo(count)}};
}

template <class Out>
struct BoltScript {
  Fields fields{"n"};
  Callback<OutputDeclarer&> declare{};
  Callback<TaskContext&> prepare{};
  Callback<const Tuple&, Out&> execute{};
  Callback<Out&> tick{};
  Callback<Out&> idle{};
  Callback<Out&> flush{};
  Callback<Out&> finish{};
  Callback<> cleanup{};
};

template <class Base, class Out>
class Scripted : public Base {
 public:
  explicit Scripted(BoltScript<Out> script) : script_(std::move(script)) {}
  void declareOutputFields(OutputDeclarer& out) override {
    script_.declare ? script_.declare(out) : out.declare(script_.fields);
  }
  void prepare(TaskContext& context) override { callIfSet(script_.prepare, context); }
  void execute(const Tuple& in, Out& out) override { callIfSet(script_.execute, in, out); }
  void tick(Out& out) override { callIfSet(script_.tick, out); }
  void idle(Out& out) override { callIfSet(script_.idle, out); }
  void flush(Out& out) override { callIfSet(script_.flush, out); }
  void finish(Out& out) override { callIfSet(script_.finish, out); }
  void cleanup() override { callIfSet(script_.cleanup); }

 private:
  BoltScript<Out> script_;
};

using ScriptedBolt = Scripted<Bolt, Collector>;
using ScriptedBasicBolt = Scripted<BasicBolt, BasicCollector>;

inline ScriptedBasicBolt basicBolt(Callback<const Tuple&, BasicCollector&> execute = {}) {
  return ScriptedBasicBolt{{.execute = std::move(execute)}};
}

inline ScriptedBolt manualBolt(Callback<const Tuple&, Collector&> execute = {}) {
  return ScriptedBolt{{.execute = std::move(execute)}};
}

inline ScriptedBasicBolt relay() {
  return basicBolt([](const Tuple& in, BasicCollector& out) { out.emitValues(in); });
}

inline TopologyStats run(const TopologyBuilder& builder, const Config& config = {}) {
  return LocalCluster{builder, config}.wait();
}

/// The message of the `Error` that `action` throws.
template <class Action>
std::string errorOf(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

inline std::string failureOf(const TopologyBuilder& builder, const Config& config = {}) {
  return errorOf([&] { run(builder, config); });
}

}  // namespace bora::test
