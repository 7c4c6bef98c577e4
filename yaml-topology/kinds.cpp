#include "yaml-topology/kinds.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::yaml {
namespace {

std::vector<Kind> allKinds() {
  std::vector<Kind> all;
  for (const auto family : {connectorKinds, kafkaKinds, samplingKinds, shellKinds, windowKinds}) {
    std::ranges::copy(family(), std::back_inserter(all));
  }
  return all;
}

std::string_view ownNameOf(std::string_view className) {
  if (className == "org.apache.storm.flux.wrappers.spouts.FluxShellSpout") return "ShellSpout";
  if (className == "org.apache.storm.flux.wrappers.bolts.FluxShellBolt") return "ShellBolt";
  return className;
}

}  // namespace

const Kind& findKind(const Setting& className) {
  static const std::vector<Kind> kinds = allKinds();
  const std::string name = className.text();
  const auto found = std::ranges::find(kinds, ownNameOf(name), &Kind::className);
  if (found != kinds.end()) return *found;

  Names known;
  known.reserve(kinds.size());
  for (const Kind& kind : kinds) known.emplace_back(kind.className);
  const std::string_view last = std::string_view{name}.substr(name.find_last_of(".:") + 1);
  const bool isJava = name.find('.') != std::string::npos;
  throw YamlError{
      className.node().at,
      fmt::format("{} {}{}", isJava ? "Bora cannot run the Java class" : "there is no class", internal::quoted(name),
                  internal::suggestion(last == "LogInfoBolt" ? "PrintBolt" : last, known))};
}

}  // namespace bora::yaml
