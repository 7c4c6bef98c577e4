#include "cli/topology_arguments.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "topology-api/text.hpp"
#include "transport/code_file.hpp"

namespace bora::cli {
namespace {

/// The build tree is laid out like an installed one, and either may be moved.
std::filesystem::path examplesFolder() {
  std::error_code ignored;
  const std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", ignored);
  return (program.parent_path() / BORA_EXAMPLES_FROM_PROGRAM).lexically_normal();
}

}  // namespace

Config configOverrides(const Arguments& arguments) {
  Config config;
  for (const std::string& setting : arguments.values(kSetOption.name)) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) {
      throw UsageError{fmt::format("-c takes KEY=VALUE, not {}", internal::quoted(setting))};
    }
    try {
      config.set(setting.substr(0, equals), setting.substr(equals + 1));
    } catch (const TopologyError& error) {
      throw UsageError{error.what()};
    }
  }
  return config;
}

std::vector<std::string> exampleNames() {
  std::vector<std::string> names;
  std::error_code ignored;  // a tree without examples has none
  for (const auto& entry : std::filesystem::directory_iterator{examplesFolder(), ignored}) {
    if (entry.path().extension() == ".so") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

std::filesystem::path locateTopology(const std::string& operand) {
  if (operand.find('/') != std::string::npos || operand.ends_with(".so") || internal::isYamlFile(operand) ||
      internal::isSqlFile(operand)) {
    return operand;
  }
  const std::vector<std::string> examples = exampleNames();
  if (std::ranges::binary_search(examples, operand)) return examplesFolder() / (operand + ".so");

  std::error_code ignored;
  if (std::filesystem::exists(operand, ignored)) return operand;
  const std::vector<std::string> local{operand + ".so"};
  throw NoSuchTopology{
      fmt::format("there is no file or example {}{}", internal::quoted(operand),
                  internal::suggestion(operand, std::filesystem::exists(local[0], ignored) ? local : examples))};
}

}  // namespace bora::cli
