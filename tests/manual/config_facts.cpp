// manual_config: prints what the code knows of each config key, for references.py.
// manual_config FILE: fails unless the file is a valid bora.yaml.
#include <cstdint>
#include <span>

#include <fmt/core.h>

#include "cli/cluster_operations.hpp"
#include "tests/support/temp_dir.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"
#include "transport/secret.hpp"

namespace bora::test {
namespace {

using internal::ClusterConfig;
using internal::ConfigKey;

std::string valuesOf(const ConfigKey& key) {
  switch (key.type) {
    case ConfigKey::Type::Text:
      return "text";
    case ConfigKey::Type::Bool:
      return "true, false";
    case ConfigKey::Type::Choice:
      return std::string{key.choices};
    case ConfigKey::Type::Unsigned:
      return fmt::format("an integer from 0 to {}", UINT64_MAX);
    case ConfigKey::Type::Integer:
      return fmt::format("an integer from {} to {}", key.min, key.max);
    case ConfigKey::Type::Number:
      break;
  }
  return fmt::format("a number from {} to {}", key.min, key.max);
}

/// In the words with which bora.yaml refuses any other.
std::string valuesOfDaemonKey(const std::string& key) {
  const TempDir folder;
  try {
    ClusterConfig::load(folder.write("bora.yaml", key + ": {}"));
  } catch (const Error& error) {
    const std::string message = error.what();
    const std::string before = key + " takes ";
    const std::size_t start = message.find(before);
    if (start == std::string::npos) throw;
    return message.substr(start + before.size(), message.rfind(", not ") - start - before.size());
  }
  throw Error{key + " took a map"};
}

Config::Entries daemonDefaults() {
  const ClusterConfig config = ClusterConfig::load();
  internal::Secret::loadOrCreate(config.secretFile);
  Config::Entries defaults = cli::clusterOperations(config)->configuration();
  // The web API shows all but these.
  defaults.emplace("storm.zookeeper.port", std::to_string(config.zooKeepers.front().port));
  defaults.emplace("bora.secret.file", config.secretFile);
  defaults.emplace("ui.https.key", config.uiKey);
  return defaults;
}

void printKeys() {
  for (const ConfigKey& key : internal::configKeys()) {
    fmt::print("{}\t{}\t{}\t{}\n", key.name, key.fallback, valuesOf(key), key.byComponent ? "component" : "topology");
  }
  for (const auto& [key, value] : daemonDefaults())
    fmt::print("{}\t{}\t{}\tdaemon\n", key, value, valuesOfDaemonKey(key));
}

}  // namespace
}  // namespace bora::test

int main(int count, char** words) {
  try {
    const std::span<char*> arguments{words, static_cast<std::size_t>(count)};
    if (arguments.size() > 1) {
      bora::internal::ClusterConfig::load(arguments[1]);
    } else {
      bora::test::printKeys();
    }
    return 0;
  } catch (...) {
    std::fputs((bora::internal::currentExceptionText() + '\n').c_str(), stderr);
    return 1;
  }
}
