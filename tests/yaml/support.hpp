// Builds YAML topologies in this process.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/temp_dir.hpp"
#include "yaml-topology/yaml_topology.hpp"

namespace bora::test {

using Args = std::vector<std::string>;

class YamlTest : public testing::Test {
 protected:
  [[nodiscard]] yaml::YamlTopology load(const std::string& text) const {
    return {folder.write("t.yaml", text), folder.path()};
  }

  [[nodiscard]] std::shared_ptr<const internal::Topology> build(const std::string& text, const Args& args = {},
                                                                const Config& overrides = {}) const {
    return load(text).build(args, overrides, {});
  }

  /// What follows the file's name in the error of `action`.
  template <class Action>
  [[nodiscard]] std::string errorOf(const Action& action) const {
    try {
      static_cast<void>(action());
    } catch (const Error& error) {
      const std::string start = folder.path() / "t.yaml:";
      const std::string text = error.what();
      return text.starts_with(start) ? text.substr(start.size()) : text;
    }
    return "no error";
  }

  /// `marked` has a '^' before what is to be blamed.
  void expectMistake(std::string marked, const std::string& cause, const Args& args = {}) const {
    SCOPED_TRACE(marked.substr(0, 1'000));
    const std::size_t mark = marked.find('^');
    ASSERT_NE(mark, std::string::npos);
    const std::string before = marked.substr(0, mark);
    const std::string place = std::to_string(std::ranges::count(before, '\n') + 1) + ':' +
                              std::to_string(mark - (before.rfind('\n') + 1) + 1) + ": ";
    EXPECT_THAT(errorOf([&] { return build(marked.erase(mark, 1), args); }),
                testing::AllOf(testing::StartsWith(place), testing::HasSubstr(cause)));
  }

  TempDir folder;
};

inline const std::string kLineSpout = "spouts: [{id: in, className: LineSpout}]\n";

}  // namespace bora::test
