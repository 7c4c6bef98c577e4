// The classes that a file can name. Each family lists its own, and says how its options become calls.
#pragma once

#include <variant>

#include <bora/file_format.hpp>
#include <bora/topology_builder.hpp>
#include <bora/windows.hpp>

#include "yaml-topology/setting.hpp"

namespace bora {
class WindowAggregate;
}

namespace bora::yaml {

using SpoutFactory = detail::Factory<Spout>;
using BoltFactory = std::variant<detail::Factory<Bolt>, detail::Factory<BasicBolt>>;

struct Kind {
  std::string_view className;
  std::variant<SpoutFactory (*)(const Call&), BoltFactory (*)(const Call&)> make;

  [[nodiscard]] bool isSpout() const { return make.index() == 0; }
};

/// The kind whose prototypes `kMake` makes from a `Call`.
template <auto kMake>
Kind kind(std::string_view className) {
  using Made = decltype(kMake(std::declval<const Call&>()));
  if constexpr (detail::SourceOf<Made, Spout>) {
    return {className, +[](const Call& call) { return detail::toFactory<Spout>(kMake(call)); }};
  } else {
    using Base = std::conditional_t<detail::SourceOf<Made, Bolt>, Bolt, BasicBolt>;
    return {className, +[](const Call& call) { return BoltFactory{detail::toFactory<Base>(kMake(call))}; }};
  }
}

std::vector<Kind> connectorKinds();
std::vector<Kind> kafkaKinds();
std::vector<Kind> samplingKinds();
std::vector<Kind> shellKinds();
std::vector<Kind> windowKinds();

/// Of all families. Also knows Flux's names for the shell components.
const Kind& findKind(const Setting& className);

// What several families read.

Windows readWindows(const Setting& value);
std::vector<Column> readColumns(const Setting& value);
FileFormat readFormat(const Setting& given);
Names sketchAggregateNames();
void addSketchAggregate(WindowAggregate& target, const Call& given);

}  // namespace bora::yaml
