#include "topology-api/stream_declarer.hpp"

#include <set>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

class StreamDeclarer final : public OutputDeclarer {
 public:
  StreamDeclarer(ComponentSpec& component, std::vector<Subscription> inputs)
      : component_(component), inputs_(std::move(inputs)) {}

  void declareStream(std::string_view name, Fields fields) override { add(name, std::move(fields), false); }
  void declareDirectStream(std::string_view name, Fields fields) override { add(name, std::move(fields), true); }
  void declareSampler() override { component_.isSampler = true; }
  void declareRewindable() override { component_.isRewindable = true; }

  [[nodiscard]] const std::vector<Subscription>& inputs() const override { return inputs_; }
  [[nodiscard]] bool isBelowSampler() const override { return component_.belowSampler; }

  [[nodiscard]] const Fields& inputFields() const override {
    if (inputs_.empty()) throw TopologyError{"it has no input to take fields from"};
    const StreamSchema& first = inputs_.front().stream;
    for (const Subscription& input : inputs_) {
      if (input.stream.fields != first.fields) {
        throw TopologyError{fmt::format("it needs the same fields from all inputs, but those of {} and {} differ",
                                        internal::quoted(first.component), internal::quoted(input.stream.component))};
      }
    }
    return first.fields;
  }

 private:
  void add(std::string_view name, Fields fields, bool direct) {
    checkName("stream name", name);
    std::set<std::string_view> seen;
    for (const std::string& field : fields) {
      if (!seen.insert(field).second) {
        throw TopologyError{fmt::format("stream {} has the field {} twice", quoted(name), internal::quoted(field))};
      }
    }
    auto& streams = component_.streams;
    if (std::ranges::any_of(streams, [&](const auto& stream) { return stream && stream->name == name; })) {
      throw TopologyError{fmt::format("stream {} is declared twice", quoted(name))};
    }
    if (name != kDefaultStream && streams.size() == kMaxStreams) {
      throw TopologyError{fmt::format("it declares more than {} streams", kMaxStreams)};
    }
    (name == kDefaultStream ? streams.front() : streams.emplace_back()) =
        std::make_shared<const StreamSchema>(StreamSchema{component_.id, std::string{name}, std::move(fields), direct});
  }

  ComponentSpec& component_;
  std::vector<Subscription> inputs_;
};

}  // namespace

void declareStreams(ComponentSpec& component, std::vector<Subscription> inputs) {
  component.streams.resize(1);
  StreamDeclarer declarer{component, std::move(inputs)};
  try {
    component.instantiate()->declareOutputFields(declarer);
  } catch (...) {
    throw TopologyError{fmt::format("{}: {}", component.title(), currentExceptionText())};
  }
}

}  // namespace bora::internal
