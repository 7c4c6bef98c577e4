// The verbs of the `bora` command. To add one, describe it in a file of its own and list it in verbs.cpp.
#pragma once

#include "cli/verb.hpp"

namespace bora::cli {

Verb newVerb();
Verb runVerb();
Verb sqlVerb();
Verb explainVerb();
Verb clusterVerb();
Verb submitVerb();
Verb listVerb();
Verb describeVerb();
Verb logsVerb();
Verb errorsVerb();
Verb topVerb();
Verb peekVerb();
Verb logLevelVerb();
Verb uiVerb();
Verb activateVerb();
Verb deactivateVerb();
Verb rebalanceVerb();
Verb savepointVerb();
Verb stateVerb();
Verb goalVerb();
Verb sketchVerb();
Verb killVerb();
Verb nimbusVerb();
Verb supervisorVerb();
Verb helpVerb();

// Hidden.
Verb completeVerb();
Verb manPageVerb();
Verb readGraphVerb();
Verb workerVerb();

/// In the order in which help lists them.
const std::vector<Verb>& allVerbs();

/// Throws `UsageError` if there is no such verb.
const Verb& findVerb(std::string_view name);

}  // namespace bora::cli
