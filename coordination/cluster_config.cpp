#include "coordination/cluster_config.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <sstream>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "coordination/validation.hpp"
#include "coordination/yaml_document.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;
using std::chrono::milliseconds;
using Kind = YamlNode::Kind;

constexpr std::size_t kMaxServers = 64;

bool isZooKeeperRoot(std::string_view path) {
  if (!path.starts_with('/') || path.ends_with('/') || path.size() > 200) return false;
  if (path == "/zookeeper" || path.starts_with("/zookeeper/")) return false;
  std::istringstream parts{std::string{path.substr(1)}};
  for (std::string part; std::getline(parts, part, '/');) {
    if (!isHostName(part)) return false;  // the same characters suit
  }
  return true;
}

/// The value of a key, or an item of its list.
struct Setting {
  const fs::path& file;
  std::string key;
  YamlPosition at;
  const YamlNode& node;

  [[noreturn]] void reject(std::string_view wanted) const {
    throw YamlError{at, fmt::format("{} takes {}, not {}", key, wanted, node.describe())};
  }

  /// Empty unless it is a scalar. No key takes empty text.
  [[nodiscard]] const std::string& text() const { return node.text; }

  template <class Number>
  [[nodiscard]] Number number(Number min, Number max, std::string_view kind) const {
    if (const auto value = numberWithin(text(), min, max)) return *value;
    reject(fmt::format("{} from {} to {}", kind, min, max));
  }
  [[nodiscard]] std::uint16_t port(std::uint16_t min) const { return number<std::uint16_t>(min, UINT16_MAX, "a port"); }
  [[nodiscard]] std::uint64_t bytes() const { return number<std::uint64_t>(1'024, 1ULL << 40U, "a number of bytes"); }
  [[nodiscard]] milliseconds seconds(double min = 0.1) const {
    return std::chrono::round<milliseconds>(std::chrono::duration<double>{number(min, 86'400.0, "seconds")});
  }

  [[nodiscard]] fs::path path() const {
    if (text().empty()) reject("a path");
    if (text().starts_with('~')) reject("a path in which no '~' needs expanding");
    return fs::absolute(file).parent_path() / text();
  }

  [[nodiscard]] std::string host() const {
    if (!isHostName(text()) || text() == "0.0.0.0")
      reject("a name or an IPv4 address at which others reach this machine");
    return text();
  }

  [[nodiscard]] std::string listeningHost() const {
    if (!isHostName(text())) reject("a name or an IPv4 address of this machine, or 0.0.0.0 for all");
    return text();
  }

  [[nodiscard]] std::string root() const {
    if (!isZooKeeperRoot(text())) reject("a path such as /bora, of letters, digits, '_', '-' and '.'");
    return text();
  }

  [[nodiscard]] std::vector<Setting> items(std::size_t limit, std::string_view kind) const {
    if (node.kind != Kind::List || node.children.empty() || node.children.size() > limit) {
      reject(fmt::format("a list of 1 to {} {}", limit, kind));
    }
    std::vector<Setting> all;
    all.reserve(node.children.size());
    for (const YamlNode& item : node.children) all.push_back({file, key, item.at, item});
    return all;
  }

  [[nodiscard]] std::vector<Address> addresses(std::uint16_t defaultPort) const {
    std::vector<Address> all;
    for (const Setting& item : items(kMaxServers, "hosts")) {
      const std::string& both = item.text();
      const std::size_t colon = both.find(':');
      Address address{both.substr(0, colon), defaultPort};
      if (colon != std::string::npos) {
        address.port = numberWithin<std::uint16_t>(both.substr(colon + 1), 1, UINT16_MAX).value_or(0);
      }
      if (!isHostName(address.host) || address.port == 0) {
        item.reject(defaultPort == 0 ? "host:port while the default port is 0" : "host or host:port");
      }
      all.push_back(std::move(address));
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> hostNames() const {
    std::vector<std::string> names;
    for (const Setting& item : items(kMaxServers, "hosts")) {
      if (!isHostName(item.text())) item.reject("names or IPv4 addresses, with no scheme, port or wildcard");
      names.push_back(item.text());
    }
    return names;
  }

  [[nodiscard]] std::vector<std::uint16_t> slotPorts(std::uint16_t supervisorPort) const {
    std::vector<std::uint16_t> ports;
    std::set<std::uint16_t> used{supervisorPort};
    for (const Setting& item : items(kMaxSlotsPerSupervisor, "ports")) {
      ports.push_back(item.port(1));
      if (!used.insert(ports.back()).second) item.reject("ports that differ from each other and from the supervisor's");
    }
    return ports;
  }
};

/// The file's settings. The keys that are asked for are the known ones.
class Settings {
 public:
  Settings(const fs::path& file, const YamlNode& document) {
    if (document.kind == Kind::Null) return;
    if (document.kind != Kind::Map) throw YamlError{document.at, "the file must hold 'key: value' lines"};
    for (const YamlNode& member : document.children) given_.push_back({file, member.key, member.keyAt, member});
  }

  /// Null if it is not set.
  const Setting* find(std::string_view key) {
    known_.emplace_back(key);
    const auto found = std::ranges::find(given_, key, &Setting::key);
    return found == given_.end() ? nullptr : &*found;
  }

  void rejectUnknownKeys() const {
    for (const Setting& setting : given_) {
      if (std::ranges::find(known_, setting.key) != known_.end()) continue;
      throw YamlError{setting.at, fmt::format("there is no key {}{}", internal::quoted(setting.key),
                                              setting.node.kind == Kind::Map
                                                  ? "; keys are not nested, but written with dots, as nimbus.seeds is"
                                                  : suggestion(setting.key, known_))};
    }
  }

 private:
  std::vector<Setting> given_;
  std::vector<std::string> known_;
};

void configureUi(ClusterConfig& config, Settings& settings) {
  if (const auto* value = settings.find("ui.host")) config.ui.host = value->listeningHost();
  if (const auto* value = settings.find("ui.port")) config.ui.port = value->port(0);
  if (const auto* value = settings.find("ui.allowed.hosts")) config.uiAllowedHosts = value->hostNames();
  const Setting* const certificate = settings.find("ui.https.certificate");
  const Setting* const key = settings.find("ui.https.key");
  if (certificate != nullptr) config.uiCertificate = certificate->path();
  if (key != nullptr) config.uiKey = key->path();
  if ((certificate == nullptr) != (key == nullptr)) {
    throw YamlError{(key == nullptr ? certificate : key)->at, "set both ui.https.certificate and ui.https.key"};
  }
}

void configure(ClusterConfig& config, Settings settings) {
  std::uint16_t& zooKeeperPort = config.zooKeepers.front().port;
  if (const auto* value = settings.find("storm.zookeeper.port")) zooKeeperPort = value->port(1);
  if (const auto* value = settings.find("storm.zookeeper.servers")) config.zooKeepers = value->addresses(zooKeeperPort);
  if (const auto* value = settings.find("storm.zookeeper.root")) config.zooKeeperRoot = value->root();
  if (const auto* value = settings.find("storm.zookeeper.session.timeout")) {
    config.sessionTimeout = milliseconds{value->number(500, 600'000, "milliseconds")};
  }

  if (const auto* value = settings.find("storm.local.hostname")) config.host = value->host();
  if (const auto* value = settings.find("storm.local.dir")) config.localDir = value->path();
  if (const auto* value = settings.find("bora.secret.file")) config.secretFile = value->path();
  if (const auto* value = settings.find("state.dir")) config.stateDir = value->path();

  if (const auto* value = settings.find("nimbus.thrift.port")) config.nimbusPort = value->port(0);
  if (config.nimbusPort != 0) config.nimbusSeeds = {{config.host, config.nimbusPort}};
  if (const auto* value = settings.find("nimbus.seeds")) config.nimbusSeeds = value->addresses(config.nimbusPort);
  if (const auto* value = settings.find("nimbus.supervisor.timeout.secs")) config.orphanTimeout = value->seconds();
  if (const auto* value = settings.find("nimbus.task.timeout.secs")) config.workerSilenceTimeout = value->seconds();
  if (const auto* value = settings.find("nimbus.max.code.bytes")) config.maxCodeBytes = value->bytes();
  configureUi(config, settings);

  if (const auto* value = settings.find("supervisor.thrift.port")) config.supervisorPort = value->port(0);
  if (const auto* value = settings.find("supervisor.slots.ports")) {
    config.slotPorts = value->slotPorts(config.supervisorPort);
  }
  if (const auto* value = settings.find("supervisor.worker.timeout.secs")) config.workerTimeout = value->seconds();
  if (const auto* value = settings.find("supervisor.worker.start.timeout.secs")) {
    config.workerStartTimeout = value->seconds();
  }
  if (const auto* value = settings.find("supervisor.worker.shutdown.sleep.secs")) {
    config.workerShutdownGrace = value->seconds(0);
  }
  if (const auto* value = settings.find("supervisor.log.max.bytes")) config.maxLogBytes = value->bytes();
  settings.rejectUnknownKeys();
}

std::string_view environmentValue(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Bora never sets any
  return value == nullptr ? "" : value;
}

}  // namespace

fs::path boraHome() {
  if (const auto home = environmentValue("BORA_HOME"); !home.empty()) return fs::absolute(home);
  if (const auto home = environmentValue("HOME"); !home.empty()) return fs::absolute(home) / ".bora";
  throw Error{"neither BORA_HOME nor HOME is set"};
}

ClusterConfig ClusterConfig::load(const std::optional<fs::path>& file) {
  ClusterConfig config;
  const fs::path path = file ? *file : boraHome() / "bora.yaml";
  std::error_code ignored;
  try {
    if (file || fs::symlink_status(path, ignored).type() != fs::file_type::not_found) {
      configure(config, Settings{path, readYamlFile(path)});
    }
  } catch (const YamlError& error) {
    throw Error{fmt::format("{}:{}: {}", printable(path.native()), error.at().line, error.what())};
  }
  if (config.localDir.empty()) config.localDir = boraHome() / "data";
  if (config.secretFile.empty()) config.secretFile = boraHome() / "secret";
  return config;
}

}  // namespace bora::internal
