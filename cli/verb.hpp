// What a verb of the `bora` command is. Parsing and help both follow from this one description.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <bora/error.hpp>

namespace bora::cli {

enum class ExitStatus : std::uint8_t { Done = 0, Failed = 1, WrongUsage = 2, NoSuchTopology = 3 };

/// Ends the command with `ExitStatus::WrongUsage`. Other exceptions mean `ExitStatus::Failed`.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Ends the command with `ExitStatus::NoSuchTopology`.
class NoSuchTopology : public Error {
 public:
  using Error::Error;
};

struct Option {
  /// Without its dashes.
  std::string_view name;
  /// The short form, or 0.
  char letter = 0;
  /// What help calls the value. Empty for a switch, which takes none.
  std::string_view value{};
  std::string_view help;
  bool repeats = false;
};

/// A command line that fits its verb.
struct Arguments {
  std::vector<std::string> operands;
  /// The values of each option that was given, by its name. A switch has one empty value.
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  /// Their names, as they came.
  std::vector<std::string> optionOrder;
  /// What followed `--`.
  std::vector<std::string> topologyArgs;

  [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
  [[nodiscard]] std::vector<std::string> values(std::string_view option) const {
    const auto found = options.find(option);
    return found == options.end() ? std::vector<std::string>{} : found->second;
  }
};

struct Verb {
  std::string_view name;
  /// One line, for the list of verbs.
  std::string_view summary;
  /// Their names. The last ones may be in square brackets, which makes them optional. If the last ends
  /// in "...", it may be repeated.
  std::vector<std::string_view> operands{};
  std::vector<Option> options{};
  bool takesTopologyArgs = false;
  /// Paragraphs for `bora help VERB`. May be null.
  std::string (*details)() = nullptr;
  ExitStatus (*run)(const Arguments&) = nullptr;
  /// For Bora's own use: neither listed nor suggested.
  bool hidden = false;
};

}  // namespace bora::cli
