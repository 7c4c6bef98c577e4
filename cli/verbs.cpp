#include "cli/verbs.hpp"

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::cli {

const std::vector<Verb>& allVerbs() {
  static const std::vector<Verb> kVerbs{
      newVerb(),      runVerb(),      sqlVerb(),      explainVerb(),    clusterVerb(),   submitVerb(),
      listVerb(),     describeVerb(), logsVerb(),     errorsVerb(),     topVerb(),       peekVerb(),
      logLevelVerb(), uiVerb(),       activateVerb(), deactivateVerb(), rebalanceVerb(), savepointVerb(),
      stateVerb(),    goalVerb(),     sketchVerb(),   killVerb(),       nimbusVerb(),    supervisorVerb(),
      helpVerb(),     completeVerb(), manPageVerb(),  readGraphVerb(),  workerVerb()};
  return kVerbs;
}

const Verb& findVerb(std::string_view name) {
  std::vector<std::string> known;
  for (const Verb& verb : allVerbs()) {
    if (verb.name == name) return verb;
    if (!verb.hidden) known.emplace_back(verb.name);
  }
  throw UsageError{fmt::format("there is no command {}{}", internal::quoted(name), internal::suggestion(name, known))};
}

}  // namespace bora::cli
