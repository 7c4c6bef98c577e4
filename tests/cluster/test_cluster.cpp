#include "tests/cluster/test_cluster.hpp"

#include <fstream>
#include <sstream>

namespace bora::test {
namespace {

ProcessResult succeeded(const Words& arguments, ProcessResult result) {
  if (result.status == 0) return result;
  throw std::runtime_error{testing::PrintToString(arguments) + " ended with " + std::to_string(result.status) + ":\n" +
                           result.err};
}

}  // namespace

TestCluster::TestCluster(int supervisors, Words environment) {
  ProcessOptions forDaemons = options();
  std::ranges::move(environment, std::back_inserter(forDaemons.environment));
  const Words up{"cluster", "up", "--supervisors", std::to_string(supervisors)};
  try {
    succeeded(up, runProcess(bora(up), forDaemons));
  } catch (...) {
    run({"cluster", "down"});
    throw;
  }
}

TestCluster::~TestCluster() {
  EXPECT_NO_THROW(require({"cluster", "down"}));
}

ProcessOptions TestCluster::options() const {
  return {.directory = folder_.path(), .environment = {"BORA_HOME=" + home().native()}};
}

ProcessResult TestCluster::run(const Words& arguments) const {
  return runProcess(bora(arguments), options());
}

ProcessResult TestCluster::require(const Words& arguments) const {
  return succeeded(arguments, run(arguments));
}

Json TestCluster::json(Words arguments) const {
  arguments.emplace_back("--json");
  return Json::parse(require(arguments).out);
}

std::vector<int> TestCluster::workerPids(const std::string& name) const {
  const Json topology = describe(name);
  std::vector<int> pids;
  for (const Json& worker : topology.at("workers")) {
    if (!worker.at("pid").is_null()) pids.push_back(worker.at("pid"));
  }
  std::ranges::sort(pids);
  return pids;
}

void TestCluster::awaitStatus(const std::string& name, const std::string& wanted) const {
  if (eventually([&] { return status(name) == wanted; })) return;
  throw std::runtime_error{name + " is not " + wanted + ":\n" + run({"describe", name}).out +
                           run({"errors", name}).out};
}

std::vector<int> TestCluster::daemonPids(const std::string& role) const {
  const Json all = json({"cluster", "status"});
  std::vector<int> pids;
  for (const Json& daemon : all.at("daemons")) {
    if (daemon.at("role") == role && !daemon.at("pid").is_null()) pids.push_back(daemon.at("pid"));
  }
  return pids;
}

std::string TestCluster::writeConfig(const std::string& name, const std::string& lines,
                                     const std::string& secretFile) const {
  const internal::ClusterConfig own = config();
  std::ostringstream text;
  text << "storm.zookeeper.servers: ['" << own.zooKeepers.at(0).text() << "']\n"
       << "nimbus.seeds: ['" << own.nimbusSeeds.at(0).text() << "']\n"
       << (lines.find("ui.port") == std::string::npos ? "ui.port: 0\n" : "")  //
       << "storm.local.dir: " << name << "-data\n"
       << "bora.secret.file: " << Json(secretFile.empty() ? (home() / "secret").native() : secretFile) << '\n'
       << lines;
  return folder_.write(name + ".yaml", text.str());
}

bool isRunning(int pid) {
  std::string stat;
  std::getline(std::ifstream{"/proc/" + std::to_string(pid) + "/stat"}, stat);
  return !stat.empty() && stat.at(stat.rfind(')') + 2) != 'Z';
}

}  // namespace bora::test
