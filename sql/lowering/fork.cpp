#include "sql/lowering/fork.hpp"

#include "streams/stages/forwarding_declarer.hpp"
#include "streams/stages/plumbing.hpp"

namespace bora::sql {
namespace {

using detail::Stage;

class RenamingDeclarer final : public internal::ForwardingDeclarer {
 public:
  RenamingDeclarer(OutputDeclarer& out, std::string_view stream) : ForwardingDeclarer(out), stream_(stream) {}

  void declareStream(std::string_view name, Fields fields) override {
    ForwardingDeclarer::declareStream(name == kDefaultStream ? stream_ : name, std::move(fields));
  }

 private:
  std::string_view stream_;
};

/// Moves the default stream of a stage to another.
class SideStage final : public Stage, private detail::Output {
 public:
  SideStage(std::unique_ptr<Stage> stage, std::string stream) : stage_(std::move(stage)), name_(std::move(stream)) {}

  void declare(const Fields& input, OutputDeclarer& out) override {
    RenamingDeclarer renaming{out, name_};
    stage_->declare(input, renaming);
  }
  void prepare(TaskContext& context) override { stage_->prepare(context); }
  [[nodiscard]] bool setsTimes() const override { return stage_->setsTimes(); }
  [[nodiscard]] bool gathers() const override { return stage_->gathers(); }
  void push(const Tuple& in, BasicCollector& out) override { stage_->push(in, into(out)); }
  void drain(BasicCollector& out) override { stage_->drain(into(out)); }

 private:
  BasicCollector& into(const BasicCollector& out) {
    target_ = &internal::outputOf(out);
    return collector_;
  }

  [[nodiscard]] std::size_t findStream(std::string_view name) const override { return target_->findStream(name); }
  void emit(const detail::EmitOptions& options, std::string_view payload, std::size_t count) override {
    if (!stream_) stream_ = findStream(name_);
    detail::EmitOptions moved = options;
    if (moved.stream == 0) moved.stream = *stream_;
    target_->emit(moved, payload, count);
  }

  std::unique_ptr<Stage> stage_;
  std::string name_;
  std::optional<std::size_t> stream_;
  BasicCollector collector_{this};
  detail::Output* target_ = nullptr;
};

class ForkStage final : public Stage {
 public:
  explicit ForkStage(std::vector<std::unique_ptr<Stage>> stages) : stages_(std::move(stages)) {}

  void declare(const Fields& input, OutputDeclarer& out) override {
    for (const auto& stage : stages_) stage->declare(input, out);
  }
  void prepare(TaskContext& context) override {
    for (const auto& stage : stages_) stage->prepare(context);
  }
  [[nodiscard]] bool setsTimes() const override { return std::ranges::any_of(stages_, &Stage::setsTimes); }
  [[nodiscard]] bool gathers() const override { return std::ranges::any_of(stages_, &Stage::gathers); }
  void push(const Tuple& in, BasicCollector& out) override {
    for (const auto& stage : stages_) stage->push(in, out);
  }
  void drain(BasicCollector& out) override {
    for (const auto& stage : stages_) stage->drain(out);
  }

 private:
  std::vector<std::unique_ptr<Stage>> stages_;
};

class RelayingStage final : public Stage {
 public:
  void declare(const Fields& input, OutputDeclarer& out) override { out.declare(input); }
  void push(const Tuple& in, BasicCollector& out) override { out.emitValues(in); }
};

}  // namespace

std::string Fork::add(detail::Factory<Stage> stage) {
  const bool takesDefault = !stage()->gathers() && !std::exchange(isDefaultTaken_, true);
  std::string stream = takesDefault ? std::string{kDefaultStream} : "use-" + std::to_string(stages_.size() + 1);
  return stages_.emplace_back(std::move(stream), std::move(stage)).first;
}

std::unique_ptr<Stage> Fork::makeStage() const {
  std::vector<std::unique_ptr<Stage>> stages;
  stages.reserve(stages_.size());
  for (const auto& [stream, make] : stages_) {
    stages.push_back(stream == kDefaultStream ? make() : std::make_unique<SideStage>(make(), stream));
  }
  return std::make_unique<ForkStage>(std::move(stages));
}

std::unique_ptr<Stage> relayingStage() {
  return std::make_unique<RelayingStage>();
}

}  // namespace bora::sql
