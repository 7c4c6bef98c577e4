// Shell components whose Python is written in the test.
#pragma once

#include <bora/shell.hpp>

#include "tests/cli/paths.hpp"
#include "tests/support/scripted.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {

inline std::string script(const std::string& name) {
  return paths().source + "/tests/shell/scripts/" + name;
}

inline std::vector<Values> numberRows(int count) {
  std::vector<Values> rows(static_cast<std::size_t>(count));
  for (int number = 0; Values & row : rows) row = {number++};
  return rows;
}

/// All that this process logs while it lasts.
class LogCapture {
 public:
  LogCapture() { testing::internal::CaptureStderr(); }
  LogCapture(const LogCapture&) = delete;
  LogCapture& operator=(const LogCapture&) = delete;
  ~LogCapture() { text(); }

  /// Ends the capture.
  const std::string& text() {
    if (!text_) text_ = testing::internal::GetCapturedStderr();
    return *text_;
  }

 private:
  std::optional<std::string> text_;
};

class ShellTest : public testing::Test {
 protected:
  /// `code` may use the module `bora`, and all of scripts/plain.py.
  template <class Shell = ShellBolt>
  Shell python(const std::string& code, const Fields& fields = {"n"}) {
    const std::string name = "script" + std::to_string(++scripts_) + ".py";
    return Shell{{"python3", "-B", scratch_.write(name, "import time\nfrom plain import *\n" + code)}, fields}
        .setEnv("PYTHONPATH", script(""))
        .setEnv("SCRATCH", scratch_.path());
  }

  /// The components are "input", "shell" and "output".
  BoltDeclarer wire(const ShellBolt& bolt, std::vector<Values> rows, Fields fields = {"n"}) {
    builder_.setSpout("input", ListSpout{std::move(fields), std::move(rows)});
    builder_.setBolt("output", output_).globalGrouping("shell");
    return builder_.setBolt("shell", bolt).shuffleGrouping("input");
  }

  void guarantee(const std::string& name) {
    config_.set("topology.guarantee", name);
    if (name == "exactly-once") config_.set("state.dir", (scratch_.path() / "state").native());
  }

  TopologyStats runToEnd() { return run(builder_, config_); }
  std::string failure() { return failureOf(builder_, config_); }

  [[nodiscard]] std::set<int> distinctNumbers() const {
    std::set<int> numbers;
    for (const Tuple& tuple : output_.tuples()) numbers.insert(tuple.get<int>(0));
    return numbers;
  }

  TempDir scratch_;
  TopologyBuilder builder_;
  Config config_;
  CaptureBolt output_;

 private:
  int scripts_ = 0;
};

/// Emits each input unchanged.
inline const std::string kRelay = R"(
import bora
class Relay(bora.BasicBolt):
    def execute(self, tup):
        self.emit(*tup.values)
Relay().run()
)";

}  // namespace bora::test
