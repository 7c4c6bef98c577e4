#include "tests/cli/command.hpp"

#include <random>
#include <sstream>

namespace bora::test {

Words bora(Words arguments) {
  arguments.insert(arguments.begin(), paths().bora());
  return arguments;
}

Words scenario(const std::string& name, const Words& options) {
  Words command = bora({"run", paths().topology("scenarios")});
  command.insert(command.end(), options.begin(), options.end());
  command.insert(command.end(), {"--", name});
  return command;
}

Words linesOf(const std::string& text) {
  Words lines;
  std::istringstream in{text};
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

WordCounts countsIn(const std::string& output) {
  constexpr std::string_view kStart = R"({"word":")";
  constexpr std::string_view kMiddle = R"(","count":)";
  WordCounts counts;
  for (const std::string& line : linesOf(output)) {
    const std::size_t middle = line.find(kMiddle);
    if (!line.starts_with(kStart) || middle == std::string::npos) throw std::runtime_error{"not a count: " + line};
    const std::string word = line.substr(kStart.size(), middle - kStart.size());
    if (!counts.emplace(word, std::stoll(line.substr(middle + kMiddle.size()))).second) {
      throw std::runtime_error{"counted twice: " + word};
    }
  }
  return counts;
}

std::string sampleText(int lines) {
  std::mt19937 random{7};
  std::string text;
  for (int line = 0; line < lines; ++line) {
    for (auto words = random() % 12; words > 0; --words) {
      const auto vocabulary = 1 + random() % 500;
      text += "wörd" + std::to_string(random() % vocabulary);
      text += random() % 8 == 0 ? "\t " : " ";
    }
    text += '\n';
  }
  return text;
}

WordCounts countsByCoreutils(const std::string& file) {
  const ProcessResult result =
      runProcess({"sh", "-c", R"(tr -s '\000-\040' '\n' <"$0" | grep -av '^$' | sort | uniq -c)", file},
                 {.environment = {"LC_ALL=C"}});
  WordCounts counts;
  std::istringstream in{result.out};
  std::int64_t count = 0;
  for (std::string word; in >> count >> word;) counts[word] = count;
  if (counts.empty()) throw std::runtime_error{"coreutils counted nothing: " + result.err};
  return counts;
}

testing::AssertionResult refused(const ProcessResult& result, int status, std::string_view cause) {
  // Log lines, which start with the date, may come first.
  Words lines = linesOf(result.err);
  std::erase_if(lines, [](const std::string& line) { return !line.empty() && std::isdigit(line[0]) != 0; });
  if (result.status == status && lines.size() == 1 && lines[0].starts_with("bora: ") &&
      lines[0].find(cause) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "the status was " << result.status << ", after:\n" << result.err;
}

}  // namespace bora::test
