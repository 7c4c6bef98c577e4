#include "cli/topology_code.hpp"

#include "sql/job.hpp"
#include "transport/code_file.hpp"
#include "yaml-topology/yaml_topology.hpp"

namespace bora::cli {
namespace {

std::unique_ptr<const internal::TopologyCode> loadCode(const std::filesystem::path& file,
                                                       const std::filesystem::path& folder) {
  if (internal::isYamlFile(file)) return std::make_unique<yaml::YamlTopology>(file, folder);
  return std::make_unique<internal::TopologyLibrary>(file);
}

}  // namespace

std::unique_ptr<const internal::TopologyCode> loadLocalCode(const std::filesystem::path& file) {
  if (internal::isSqlFile(file)) return std::make_unique<sql::Job>(sql::readJob(file));
  return loadCode(file, file.parent_path());
}

std::unique_ptr<const internal::TopologyCode> loadUnpackedCode(const std::filesystem::path& codeFolder) {
  const std::filesystem::path file = internal::unpackedCode(codeFolder);
  if (file.filename() == internal::kUnpackedSqlJob) return std::make_unique<sql::Job>(sql::readFrozenJob(file));
  return loadCode(file, {});
}

}  // namespace bora::cli
