// Spouts and bolts in any language: child processes that speak Storm's multilang protocol. See docs/multilang.md.
//
//   builder.setBolt("split", bora::ShellBolt{{"python3", "split.py"}, {"word"}}, 2).shuffleGrouping("lines");
//
// Set one up on one thread. Each task then has its own copy and its own child. A spout waits for its child on the
// task's thread; a bolt talks to it, emits and acks on a further one.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <bora/component.hpp>

namespace bora {
namespace detail {

/// A list of strings. A vector would take `{{"a", "b"}}` for one string that runs from one pointer to the other.
struct Words {
  template <std::convertible_to<std::string>... Word>
  Words(const Word&... words) : list{std::string{words}...} {}       // NOLINT(google-explicit-constructor)
  Words(std::vector<std::string> words) : list(std::move(words)) {}  // NOLINT(google-explicit-constructor)

  std::vector<std::string> list;
};

struct ShellProgram {
  /// Throws `TopologyError` for what no process could be given.
  ShellProgram(Words words, Words fields);
  void setEnv(std::string name, std::string value);
  void declareTo(OutputDeclarer& out) const;

  std::vector<std::string> command;
  std::map<std::string, std::string> environment;
  std::vector<StreamSchema> streams;
};

/// What shell spouts and bolts share.
template <class Self, class Base>
class ShellComponent : public Base {
 public:
  Self& declareStream(std::string name, Words fields) { return add(std::move(name), std::move(fields), false); }
  Self& declareDirectStream(std::string name, Words fields) { return add(std::move(name), std::move(fields), true); }
  /// Adds a variable to the worker's environment, which the child inherits.
  Self& setEnv(std::string name, std::string value) {
    program_.setEnv(std::move(name), std::move(value));
    return static_cast<Self&>(*this);
  }

  void declareOutputFields(OutputDeclarer& out) override { program_.declareTo(out); }

 protected:
  ShellComponent(Words command, Words fields) : program_(std::move(command), std::move(fields)) {}
  [[nodiscard]] const ShellProgram& program() const { return program_; }

 private:
  Self& add(std::string name, Words fields, bool direct) {
    program_.streams.push_back({{}, std::move(name), std::move(fields.list), direct});
    return static_cast<Self&>(*this);
  }

  ShellProgram program_;
};

}  // namespace detail

/// Each task runs `command` in the worker's working directory, without a shell, and starts it again if it crashes,
/// hangs or breaks the protocol. `fields` are those of the default stream, which it has only if there are any.
class ShellSpout : public detail::ShellComponent<ShellSpout, Spout> {
 public:
  explicit ShellSpout(detail::Words command, detail::Words fields = {})
      : ShellComponent(std::move(command), std::move(fields)) {}

  void open(TaskContext& context) override;
  void nextTuple(SpoutCollector& out) override;
  void ack(MessageId id) override;
  void fail(MessageId id) override;
  void deactivate() override;
  void close() override;

 private:
  class Task;

  std::shared_ptr<Task> task_;  // null in a prototype
};

/// Runs its command as `ShellSpout` does. The tuples that a child holds when it is lost are failed.
class ShellBolt : public detail::ShellComponent<ShellBolt, Bolt> {
 public:
  explicit ShellBolt(detail::Words command, detail::Words fields = {})
      : ShellComponent(std::move(command), std::move(fields)) {}

  void prepare(TaskContext& context) override;
  void execute(const Tuple& in, Collector& out) override;
  void tick(Collector& out) override;
  void idle(Collector& out) override;
  void onWatermark(Time watermark, Collector& out) override;
  void flush(Collector& out) override;
  void finish(Collector& out) override;
  void cleanup() override;

 private:
  class Task;

  std::shared_ptr<Task> task_;  // null in a prototype
};

}  // namespace bora
