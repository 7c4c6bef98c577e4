// Tells a `TopologyBuilder` what a document says, and remembers where it said it.
#pragma once

#include <map>

#include <bora/topology_builder.hpp>

#include "topology-api/subscription_error.hpp"
#include "yaml-topology/setting.hpp"

namespace bora::yaml {

class Wiring {
 public:
  /// Opens none of the inputs. Relative paths start at `folder`. Throws `YamlError`.
  Wiring(const YamlNode& document, std::filesystem::path folder);

  [[nodiscard]] const TopologyBuilder& builder() const { return builder_; }
  [[nodiscard]] const Config& config() const { return config_; }
  [[nodiscard]] const std::vector<Reading::Path>& inputs() const { return reading_.inputs; }
  [[nodiscard]] const std::vector<Reading::Path>& outputs() const { return reading_.outputs; }
  [[nodiscard]] const std::vector<Mention>& secrets() const { return reading_.secrets; }
  [[nodiscard]] bool runsScripts() const { return runsScripts_; }
  /// Of what gave `topology.name`.
  [[nodiscard]] Position nameAt() const { return nameAt_; }

  /// Where the cause is of an error that came from checking or running the topology.
  [[nodiscard]] Position locate(const Error& error) const;

 private:
  struct Part {
    Position at;
    std::vector<Mention> mentions{};
  };
  struct Member : Part {
    /// Unset for a spout.
    std::optional<BoltDeclarer> bolt{};
  };

  void addComponent(const Setting& entry, bool isSpout);
  void addStream(const Setting& entry);
  Member& subscriber(const Setting& to);

  Reading reading_;
  TopologyBuilder builder_;
  Config config_;
  Position nameAt_;
  bool runsScripts_ = false;
  Part whole_;
  std::map<std::string, Member> members_;
  std::vector<std::pair<internal::SubscriptionError::Link, Part>> streams_;
};

}  // namespace bora::yaml
