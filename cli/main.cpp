// The `bora` command: finds the verb, runs it, and turns any exception into a sentence and a status.
#include <cstdio>

#include <fmt/core.h>

#include <bora/entry_point.hpp>

#include "cli/command_line.hpp"
#include "cli/help.hpp"
#include "cli/messages.hpp"
#include "cli/verbs.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

ExitStatus dispatch(std::span<const std::string> words) {
  if (words.empty()) {
    std::fputs(overview().c_str(), stderr);
    return ExitStatus::WrongUsage;
  }
  const std::string& first = words.front();
  if (first == "--version") {
    fmt::print("bora {} (ABI {})\n", BORA_VERSION, detail::kAbiVersion);
    return ExitStatus::Done;
  }
  const bool asksForHelp = first == "--help" || first == "-h";
  if (first.starts_with('-') && !asksForHelp) {
    throw UsageError{fmt::format("expected a command, not the option {}; see 'bora --help'", internal::quoted(first))};
  }

  const Verb& verb = findVerb(asksForHelp ? "help" : std::string_view{first});
  const Arguments arguments = parseArguments(verb, words.subspan(1));
  if (!arguments.has(kHelpOption.name)) return verb.run(arguments);
  fmt::print("{}", helpFor(verb));
  return ExitStatus::Done;
}

ExitStatus report(ExitStatus status) {
  tellFailure(internal::currentExceptionText());
  return status;
}

ExitStatus runCommand(std::span<char*> commandLine) {
  try {
    const ExitStatus status = dispatch(std::vector<std::string>{commandLine.begin() + 1, commandLine.end()});
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw Error{"cannot write to standard output"};
    return status;
  } catch (const UsageError&) {
    return report(ExitStatus::WrongUsage);
  } catch (const NoSuchTopology&) {
    return report(ExitStatus::NoSuchTopology);
  } catch (...) {
    return report(ExitStatus::Failed);
  }
}

}  // namespace
}  // namespace bora::cli

int main(int count, char** words) {
  return static_cast<int>(bora::cli::runCommand({words, static_cast<std::size_t>(count)}));
}
