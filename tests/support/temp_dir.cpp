#include "tests/support/temp_dir.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>

namespace bora::test {

TempDir::TempDir() {
  std::string name = std::filesystem::temp_directory_path() / "bora-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error{errno, std::generic_category(), "cannot create " + name};
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::write(const std::filesystem::path& name, std::string_view content) const {
  std::filesystem::path path = path_ / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file{path, std::ios::binary};
  if (!(file << content << std::flush)) throw std::runtime_error{"cannot write " + path.string()};
  return path;
}

std::string readFile(const std::filesystem::path& path) {
  const std::ifstream file{path, std::ios::binary};
  if (!file) throw std::runtime_error{"cannot read " + path.string()};
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

}  // namespace bora::test
