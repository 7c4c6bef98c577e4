// `bora complete -- WORD...`: tells a shell what the last word of a command line may become.
//
// The first line of the answer is "files" if the names of files would do too, and otherwise "words".
// Each further line is a candidate.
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

/// Empty unless `word` is an option whose value is the next word.
std::string_view valueAfter(const Verb& verb, const std::string& word) {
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
  if (!awaited.empty()) return valuesOf(awaited);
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
  fmt::print("{}\n", offer.files ? "files" : "words");
  for (const std::string& word : offer.words) {
    if (word.starts_with(words.back())) fmt::print("{}\n", word);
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
