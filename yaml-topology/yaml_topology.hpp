// A topology that a YAML file wires from Bora's own components. See docs/yaml.md.
#pragma once

#include <optional>

#include "coordination/yaml_document.hpp"
#include "worker/topology_library.hpp"

namespace bora::yaml {

/// Failures throw `Error`, which starts with "FILE:LINE:COLUMN: " if the file could be read.
class YamlTopology final : public internal::TopologyCode {
 public:
  /// Reads the file. The relative paths that it holds start at `folder`.
  YamlTopology(std::filesystem::path file, std::filesystem::path folder);

  [[nodiscard]] std::shared_ptr<const internal::Topology> build(const std::vector<std::string>& args,
                                                                const Config& overrides,
                                                                const internal::Deployment& deployment) const override;
  [[nodiscard]] std::string placed(const std::string& failure, const std::vector<std::string>& args,
                                   const Config& overrides) const override;

  /// Checks that `resources` would bring along the scripts and inputs that the file names by relative paths, and
  /// that it writes to none. Returns `name`, or else the topology's own if it has one.
  [[nodiscard]] std::optional<std::string> checkForCluster(const std::vector<std::string>& args, Config overrides,
                                                           const std::optional<std::string>& name,
                                                           const std::vector<std::string>& resources) const;

 private:
  [[nodiscard]] internal::YamlNode substituted(const std::vector<std::string>& args, const Config& overrides) const;
  [[nodiscard]] std::string withPlace(const internal::YamlError& error) const;

  std::filesystem::path file_;
  std::filesystem::path folder_;
  internal::YamlNode document_;
};

}  // namespace bora::yaml
