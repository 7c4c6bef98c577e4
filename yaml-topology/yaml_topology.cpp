#include "yaml-topology/yaml_topology.hpp"

#include <fnmatch.h>

#include <fmt/core.h>

#include "coordination/records.hpp"
#include "topology-api/text.hpp"
#include "yaml-topology/substitution.hpp"
#include "yaml-topology/wiring.hpp"

namespace bora::yaml {
namespace {

namespace fs = std::filesystem;

/// A resource arrives under its last name, so that is what the input's path must start with.
void checkIsSent(const Reading::Path& input, const fs::path& folder, const std::vector<std::string>& resources) {
  const std::string first = *fs::path{input.path}.lexically_normal().begin();
  if (first == ".") return;
  const auto brings = [&](const std::string& resource) {
    if (resource.empty()) return false;
    const std::string name = (fs::absolute(resource) / "").lexically_normal().parent_path().filename();
    return name == first || fnmatch(first.c_str(), name.c_str(), 0) == 0;
  };
  if (std::ranges::any_of(resources, brings)) return;
  const std::string remedy = first == ".."
                                 ? "send the file with --resource and name it as that places it"
                                 : fmt::format("add --resource {}", internal::quoted((folder / first).native()));
  throw YamlError{input.at,
                  fmt::format("workers would not find {}, since relative paths start at the resources; {}, or "
                              "give an absolute path",
                              internal::quoted(input.path), remedy)};
}

/// Bora's own keys all have a dot, so one without can only be meant for the file or its scripts.
void refuseStrayKeys(const Config& overrides, const std::set<std::string>& used, Position at) {
  for (const auto& [key, value] : overrides.entries()) {
    if (key.find('.') != std::string::npos || used.contains(key)) continue;
    throw YamlError{at, fmt::format("nothing in the file uses {}, which -c sets{}", internal::quoted(key),
                                    internal::suggestion(key, Names{used.begin(), used.end()}))};
  }
}

}  // namespace

YamlTopology::YamlTopology(fs::path file, fs::path folder) : file_(std::move(file)), folder_(std::move(folder)) {
  try {
    document_ = internal::readYamlFile(file_);
    if (document_.kind != YamlNode::Kind::Map) {
      throw YamlError{document_.at, "a topology is a map with spouts, bolts and streams, not " + document_.describe()};
    }
  } catch (const YamlError& error) {
    throw Error{withPlace(error)};
  }
}

std::shared_ptr<const internal::Topology> YamlTopology::build(const std::vector<std::string>& args,
                                                              const Config& overrides,
                                                              const internal::Deployment& deployment) const {
  try {
    YamlNode document = document_;
    const std::set<std::string> keys = substitute(document, args, overrides);
    const Wiring wiring{document, folder_};
    if (!wiring.runsScripts()) refuseStrayKeys(overrides, keys, document.at);
    try {
      return std::make_shared<const internal::Topology>(wiring.builder(), wiring.config(), overrides, deployment);
    } catch (const Error& error) {
      throw YamlError{wiring.locate(error), error.what()};
    }
  } catch (const YamlError& error) {
    throw Error{withPlace(error)};
  }
}

std::string YamlTopology::placed(const std::string& failure, const std::vector<std::string>& args,
                                 const Config& overrides) const {
  if (!failure.starts_with("spout '") && !failure.starts_with("bolt '")) return failure;
  return withPlace({Wiring{substituted(args, overrides), folder_}.locate(Error{failure}), failure});
}

std::optional<std::string> YamlTopology::checkForCluster(const std::vector<std::string>& args, Config overrides,
                                                         const std::optional<std::string>& name,
                                                         const std::vector<std::string>& resources) const {
  if (name) overrides.set(kNameKey, *name);
  try {
    const Wiring wiring{substituted(args, overrides), folder_};
    if (!wiring.secrets().empty()) {
      const Mention& secret = wiring.secrets().front();
      throw YamlError{secret.at,
                      fmt::format("the value of {} may be a secret, and the cluster would store it; write "
                                  "'${{env:NAME}}' in its place, and set NAME in the environment of each supervisor",
                                  internal::quoted(secret.words))};
    }
    for (const Reading::Path& input : wiring.inputs()) checkIsSent(input, folder_, resources);
    if (!wiring.outputs().empty()) {
      const Reading::Path& output = wiring.outputs().front();
      throw YamlError{
          output.at,
          fmt::format("{} would be in the workers' working directories, which do not last; give an absolute path",
                      internal::quoted(output.path))};
    }
    const Config& named = overrides.contains(kNameKey) ? overrides : wiring.config();
    if (!named.contains(kNameKey)) return std::nullopt;
    auto chosen = named.get<std::string>(kNameKey);
    try {
      internal::checkTopologyName(chosen);
    } catch (const Error& error) {
      throw YamlError{wiring.nameAt(), fmt::format("{}; change it, or pass --name", error.what())};
    }
    return chosen;
  } catch (const YamlError& error) {
    throw Error{withPlace(error)};
  }
}

YamlNode YamlTopology::substituted(const std::vector<std::string>& args, const Config& overrides) const {
  YamlNode document = document_;
  substitute(document, args, overrides);
  return document;
}

std::string YamlTopology::withPlace(const YamlError& error) const {
  return fmt::format("{}:{}:{}: {}", internal::printable(file_.native()), error.at().line, error.at().column,
                     error.what());
}

}  // namespace bora::yaml
