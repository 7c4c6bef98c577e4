// What people write to set Bora up: config values, bora.yaml and YAML topologies. No topology is run.
#include "coordination/cluster_config.hpp"
#include "tests/fuzz/target.hpp"
#include "topology-api/config_keys.hpp"
#include "yaml-topology/yaml_topology.hpp"

namespace bora::fuzz {
namespace {

using internal::ConfigKey;
using internal::YamlNode;

/// A value that `set` has taken can be read as its key's type.
void readBack(const Config& config, const ConfigKey& key) {
  using enum ConfigKey::Type;
  if (key.type == Bool) std::ignore = config.get<bool>(key.name);
  if (key.type == Unsigned) std::ignore = config.get<std::uint64_t>(key.name);
  if (key.type != Integer && key.type != Number) return;
  const double number =
      key.type == Number ? config.get<double>(key.name) : static_cast<double>(config.get<std::int64_t>(key.name));
  require(number >= key.min && number <= key.max, "a number is within its key's range");
}

bool readConfigValue(Input input) {
  const std::string_view name = input.upTo("=");
  const auto config = unlessRefused<TopologyError>([&] {
    internal::EnvironmentValues{}.add(input.rest());
    return internal::withEnvironment(Config{}.set(name, input.rest()));
  });
  if (!config) return false;
  if (const ConfigKey* const key = internal::findConfigKey(name)) readBack(*config, *key);
  unlessRefused<TopologyError>([&] { return config->get<std::int16_t>(name); });
  unlessRefused<TopologyError>([&] { return config->get<double>(name); });
  return true;
}

Seeds configValueSeeds() {
  return {"topology.workers=2",  "topology.message.timeout.secs=1.5e1", "topology.debug=true",
          "topology.seed=12345", "topology.guarantee=exactly-once",     "own.key=$ {env:NAME}"};
}

bool readClusterConfig(Input input) {
  return unlessRefused([&] { internal::ClusterConfig::load(scratchFile("bora.yaml", input.rest())); });
}

Seeds clusterConfigSeeds() {
  return {
      "storm.zookeeper.servers: [one.test, 'two.test:2182']\nstorm.zookeeper.root: /bora\n"
      "storm.zookeeper.session.timeout: 4000\nnimbus.seeds:\n  - &host one.test\nstorm.local.hostname: *host\n"
      "nimbus.task.timeout.secs: 30\nsupervisor.slots.ports: [6700, 6701]\nstorm.local.dir: \"data\"\n"};
}

/// Building a topology looks at the files that it names, which are to be scratch files: so no text may lead out of
/// their folder or be the "-" of standard input, and no key may have librdkafka load a plugin.
bool staysInScratch(const YamlNode& node) {
  const auto has = [&](std::string_view part) { return node.text.find(part) != std::string::npos; };
  return !has("/") && !has("..") && node.text != "-" && !has(":--") && node.key.find("plugin") == std::string::npos &&
         std::ranges::all_of(node.children, staysInScratch);
}

bool readYamlTopology(Input input) {
  static const std::string rows = scratchFile("yaml/rows.csv", "k,n,x,ts\na,1,2.5,2024-03-04\n");
  const std::filesystem::path file = scratchFile("yaml/topology.yaml", input.rest());
  const auto document = unlessRefused<internal::YamlError>([&] { return internal::readYamlFile(file); });
  if (!document || !staysInScratch(*document)) return false;
  return unlessRefused([&] {
    const yaml::YamlTopology topology{file, file.parent_path()};
    std::ignore = topology.build({}, {}, {});
    unlessRefused([&] { return topology.checkForCluster({}, {}, {}, {rows}); });
  });
}

Seeds yamlTopologySeeds() {
  const std::string file = "{id: a, className: FileSpout, options: {paths: rows.csv, eventTime: ts, delay: 1s}}";
  const auto wired = [](const std::string& spout, const std::string& bolt, const std::string& more = "") {
    return "spouts:\n- " + spout + "\nbolts:\n- {id: b, className: " + bolt +
           "}\nstreams:\n- {from: a, to: b, grouping: {type: FIELDS, args: [k]}}\n" + more;
  };
  return {
      wired(file,
            "WindowAggregate, parallelism: 2, options: {window: {Sliding: {size: '${size}', slide: 1h}}, groupBy: k, "
            "allowLateness: 1s, trigger: {earlyCount: 5}, aggregates: [count, top: {k: 2, field: n}, "
            "ApproxQuantile: {field: x, rank: 99%}, SketchOf: {field: k, empty: {CountMin: {error: 0.1}}}]}",
            "name: words\nconfig: {size: '${other:-24h}', topology.workers: 2}\n"),
      wired(file, "Estimator, options: {groupBy: [k], window: {Tumbling: 1min}, aggregates: [mean: x], within: 2%}"),
      wired(file, "StratifiedSampler, constructorArgs: [[k], 5%], options: {neyman: x}, tickInterval: 1s"),
      wired(file, "TableJoin, options: {path: rows.csv, on: [{field: k}], prefix: t_, maxBytes: 1MiB}"),
      wired("&a {id: a, className: ShellSpout, options: {command: [python3, a.py], fields: [k]}}\n- {<<: *a, id: c}",
            "IntervalJoin, options: {lower: -1s, upper: 1h, kind: Left, left: {component: a, keys: k}, "
            "right: {component: c, keys: k}}",
            "- {from: c, to: b, grouping: {type: FIELDS, args: k}}\n"),
      wired("{id: a, className: KafkaSpout, options: {brokers: broker.test, topics: a, json: [k, n: Integer], "
            "startAt: 2024-03-01T12:00:00Z}}",
            "FileSink, options: {folder: out, csv: yes, rollAt: 4KiB}")};
}

}  // namespace

Targets settingTargets() {
  return {{"config", readConfigValue, configValueSeeds},
          {"cluster_config", readClusterConfig, clusterConfigSeeds},
          {"yaml", readYamlTopology, yamlTopologySeeds}};
}

}  // namespace bora::fuzz
