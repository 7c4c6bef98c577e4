// `bora complete -- WORD...`: tells a shell what the last word of a command line may become.
//
// The first line of the answer is "files" if the names of files would do too, and otherwise "words".
// The second is the start of the word that stays as it is, such as "--config=". Each further line is a candidate for
// the rest.
#include <algorithm>
#include <span>
#include <sstream>

#include <fmt/core.h>

#include "cli/command_line.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/verbs.hpp"
#include "topology-api/config_keys.hpp"

namespace bora::cli {
namespace {

struct Offer {
  std::vector<std::string> words{};
  bool files = false;
  /// Where in the word they go.
  std::size_t start = 0;
};

Offer verbNames() {
  Offer offer;
  for (const Verb& verb : allVerbs()) {
    if (!verb.hidden) offer.words.emplace_back(verb.name);
  }
  return offer;
}

Offer optionNames(const Verb& verb) {
  Offer offer;
  for (const Option& option : verb.options) offer.words.push_back(fmt::format("--{}", option.name));
  offer.words.push_back(fmt::format("--{}", kHelpOption.name));
  return offer;
}

/// By what help calls the value. In lower case, that is the list of choices.
Offer valuesOf(std::string_view placeholder) {
  if (placeholder == "FILE" || placeholder == "PATH") return {.files = true};
  if (placeholder == "TOPOLOGY") return {.words = exampleNames(), .files = true};
  if (placeholder == "[COMMAND]") return verbNames();
  Offer offer;
  if (placeholder == kSetOption.value) {
    for (const internal::ConfigKey& key : internal::configKeys()) offer.words.push_back(fmt::format("{}=", key.name));
  } else if (placeholder.front() >= 'a' && placeholder.front() <= 'z') {
    std::istringstream choices{std::string{placeholder}};
    for (std::string choice; std::getline(choices, choice, '|');) offer.words.push_back(choice);
  }
  return offer;
}

/// For an option's value, which begins at `start` in the word `current`.
Offer optionValues(std::string_view placeholder, std::string_view current, std::size_t start) {
  if (placeholder.ends_with("=FILE")) {
    const std::size_t equals = current.find('=', start);
    return equals == std::string_view::npos ? Offer{} : Offer{.files = true, .start = equals + 1};
  }
  Offer offer = valuesOf(placeholder);
  offer.start = start;
  return offer;
}

/// Empty unless `word` is an option that takes a value.
std::string_view valueAfter(const Verb& verb, std::string_view word) {
  const auto found = std::ranges::find_if(verb.options, [&](const Option& option) {
    return word == fmt::format("--{}", option.name) || word == std::string{'-', option.letter};
  });
  return found == verb.options.end() ? "" : found->value;
}

Offer offerWithin(const Verb& verb, std::span<const std::string> before, std::string_view current) {
  std::size_t operands = 0;
  std::string_view awaited;
  for (const std::string& word : before) {
    if (!awaited.empty()) {
      awaited = {};
    } else if (word == "--") {
      return {.files = verb.takesTopologyArgs};
    } else if (word.starts_with('-')) {
      awaited = valueAfter(verb, word);
    } else {
      ++operands;
    }
  }
  if (!awaited.empty()) return optionValues(awaited, current, 0);
  if (const std::size_t equals = current.find('='); current.starts_with("--") && equals != std::string_view::npos) {
    awaited = valueAfter(verb, current.substr(0, equals));
    return awaited.empty() ? Offer{} : optionValues(awaited, current, equals + 1);
  }
  if (current.starts_with('-') || operands >= verb.operands.size()) return optionNames(verb);
  return valuesOf(verb.operands[operands]);
}

Offer offerFor(std::span<const std::string> words) {
  if (words.size() == 1) return words[0].starts_with('-') ? Offer{.words = {"--help", "--version"}} : verbNames();
  const auto verb = std::ranges::find(allVerbs(), words[0], &Verb::name);
  return verb == allVerbs().end() ? Offer{} : offerWithin(*verb, words.subspan(1, words.size() - 2), words.back());
}

ExitStatus complete(const Arguments& arguments) {
  const std::vector<std::string>& words = arguments.topologyArgs;
  if (words.empty()) throw UsageError{"'bora complete' needs '--' and then the words so far"};
  const Offer offer = offerFor(words);
  const std::string_view current = words.back();
  fmt::print("{}\n{}\n", offer.files ? "files" : "words", current.substr(0, offer.start));
  for (const std::string& word : offer.words) {
    if (word.starts_with(current.substr(offer.start))) fmt::print("{}\n", word);
  }
  return ExitStatus::Done;
}

}  // namespace

Verb completeVerb() {
  return {.name = "complete",
          .summary = "Complete a command line for a shell",
          .takesTopologyArgs = true,
          .run = complete,
          .hidden = true};
}

}  // namespace bora::cli
