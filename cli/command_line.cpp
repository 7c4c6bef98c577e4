#include "cli/command_line.hpp"

#include <algorithm>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

namespace po = boost::program_options;

/// Splits words into options and operands. Unknown options are kept, so that we can word the error.
std::vector<po::option> tokenize(const std::vector<Option>& options, const std::vector<std::string>& words) {
  po::options_description description;
  for (const Option& option : options) {
    std::string names{option.name};
    if (option.letter != 0) names += {',', option.letter};
    description.add_options()(names.c_str(), new po::untyped_value{option.value.empty()});
  }
  // No abbreviations: one that works today would break when an option is added.
  constexpr int kStyle = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser{words}.options(description).style(kStyle).allow_unregistered().run().options;
  } catch (const po::error& error) {
    throw UsageError{error.what()};
  }
}

const Option& findOption(const Verb& verb, const std::vector<Option>& options, const po::option& token) {
  const auto found = std::ranges::find(options, token.string_key, &Option::name);
  if (found != options.end()) return *found;
  std::vector<std::string> known;
  known.reserve(options.size());
  for (const Option& option : options) known.push_back(fmt::format("--{}", option.name));
  const std::string& typed = token.original_tokens.empty() ? token.string_key : token.original_tokens.front();
  throw UsageError{fmt::format("'bora {}' has no option {}{}", verb.name, internal::quoted(typed),
                               internal::suggestion(typed, known))};
}

void checkOperands(const Verb& verb, const std::vector<std::string>& given) {
  const bool repeats = !verb.operands.empty() && verb.operands.back().ends_with("...");
  if (given.size() > verb.operands.size() && !repeats) {
    throw UsageError{fmt::format("'bora {}' did not expect {}{}", verb.name,
                                 internal::quoted(given[verb.operands.size()]),
                                 verb.takesTopologyArgs ? "; put '--' before the topology's own arguments" : "")};
  }
  if (given.size() < verb.operands.size() && !verb.operands[given.size()].starts_with('[')) {
    throw UsageError{fmt::format("'bora {0}' needs {1}; see 'bora help {0}'", verb.name, verb.operands[given.size()])};
  }
}

}  // namespace

Arguments parseArguments(const Verb& verb, std::span<const std::string> words) {
  Arguments arguments;
  const auto end = verb.takesTopologyArgs ? std::ranges::find(words, "--") : words.end();
  if (end != words.end()) arguments.topologyArgs.assign(end + 1, words.end());

  std::vector<Option> options = verb.options;
  options.push_back(kHelpOption);
  for (const po::option& token : tokenize(options, {words.begin(), end})) {
    std::string value = token.value.empty() ? "" : token.value.front();
    // No option has several lines, but a query that starts with a comment does.
    const bool isScript = token.unregistered && !token.original_tokens.empty() &&
                          token.original_tokens.front().find('\n') != std::string::npos;
    if (isScript) value = token.original_tokens.front();
    if (token.position_key >= 0 || isScript) {
      arguments.operands.push_back(std::move(value));
      continue;
    }
    const Option& option = findOption(verb, options, token);
    if (!option.repeats && arguments.has(option.name)) {
      throw UsageError{fmt::format("'--{}' can be given only once", option.name)};
    }
    arguments.optionOrder.push_back(token.string_key);
    arguments.options[token.string_key].push_back(std::move(value));
  }
  if (arguments.has(kHelpOption.name)) return arguments;
  checkOperands(verb, arguments.operands);
  return arguments;
}

}  // namespace bora::cli
