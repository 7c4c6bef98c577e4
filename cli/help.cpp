#include "cli/help.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "cli/command_line.hpp"
#include "cli/verbs.hpp"

namespace bora::cli {
namespace {

using Rows = std::vector<std::pair<std::string, std::string_view>>;

std::string table(const Rows& rows) {
  std::size_t width = 0;
  for (const auto& [term, meaning] : rows) width = std::max(width, term.size());
  std::string text;
  for (const auto& [term, meaning] : rows) text += fmt::format("  {:{}}  {}\n", term, width, meaning);
  return text;
}

std::string withValue(const std::string& spelling, const Option& option) {
  return option.value.empty() ? spelling : fmt::format("{} {}", spelling, option.value);
}

Rows::value_type describe(const Option& option) {
  return {(option.letter != 0 ? "" : "    ") + spellings(option), option.help};
}

ExitStatus showHelp(const Arguments& arguments) {
  fmt::print("{}", arguments.operands.empty() ? overview() : helpFor(findVerb(arguments.operands[0])));
  return ExitStatus::Done;
}

}  // namespace

std::string synopsis(const Verb& verb) {
  std::string text = fmt::format("bora {}", verb.name);
  for (const std::string_view operand : verb.operands) text += fmt::format(" {}", operand);
  for (const Option& option : verb.options) {
    const std::string spelling =
        option.letter != 0 ? std::string{'-', option.letter} : fmt::format("--{}", option.name);
    text += fmt::format(" [{}]{}", withValue(spelling, option), option.repeats ? "..." : "");
  }
  if (verb.takesTopologyArgs) text += " [-- ARG...]";
  return text;
}

std::string spellings(const Option& option) {
  const std::string letter = option.letter != 0 ? fmt::format("-{}, ", option.letter) : "";
  return withValue(fmt::format("{}--{}", letter, option.name), option);
}

std::string overview() {
  Rows verbs;
  for (const Verb& verb : allVerbs()) {
    if (!verb.hidden) verbs.emplace_back(verb.name, verb.summary);
  }
  return fmt::format(
      "Bora is a Storm-style stream processor.\n\n"
      "Usage: bora COMMAND [ARG...]\n"
      "       bora --help | --version\n\n"
      "Commands:\n{}\n"
      "Try: bora run exclamation\n"
      "Exit status: {}.\n",
      table(verbs), kExitStatuses);
}

std::string helpFor(const Verb& verb) {
  Rows options;
  for (const Option& option : verb.options) options.push_back(describe(option));
  options.push_back(describe(kHelpOption));
  const std::string details = verb.details != nullptr ? verb.details() + '\n' : "";
  return fmt::format("Usage: {}\n\n{}.\n\n{}Options:\n{}", synopsis(verb), verb.summary, details, table(options));
}

Verb helpVerb() {
  return {.name = "help", .summary = "Explain a command", .operands = {"[COMMAND]"}, .run = showHelp};
}

}  // namespace bora::cli
