// `bora state get`: reads a key's live state from the workers, through their supervisors.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <bora/key.hpp>

#include "cli/cluster_arguments.hpp"
#include "cli/verbs.hpp"
#include "cli/worker_client.hpp"
#include "topology-api/text.hpp"

namespace bora::cli {
namespace {

using States = std::map<std::string, std::string>;

constexpr std::size_t kMaxKeyValues = 8;

/// Returns false unless `word` is a JSON number, string, true, false or null.
bool appendScalar(Key& key, const std::string& word) {
  if (word.find_first_of("[{") == 0) return false;
  const nlohmann::json json = nlohmann::json::parse(word, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded() || json.is_structured()) return false;
  if (json.is_number_unsigned() && json.get<std::uint64_t>() > INT64_MAX) return false;
  if (json.is_null()) key.append(Value{});
  if (json.is_boolean()) key.append(json.get<bool>());
  if (json.is_number_integer()) key.append(json.get<std::int64_t>());
  if (json.is_number_float()) key.append(json.get<double>());
  if (json.is_string()) key.append(json.get<std::string>());
  return true;
}

/// All that the words may stand for, starting with strings alone.
std::vector<Key> readingsOf(std::span<const std::string> words) {
  std::vector<Key> keys{Key{}};
  for (const std::string& word : words) {
    std::vector<Key> longer;
    for (Key& key : keys) {
      longer.push_back(Key{key}.append(word));
      if (appendScalar(key, word)) longer.push_back(std::move(key));
    }
    keys = std::move(longer);
  }
  return keys;
}

void print(const States& states, bool asJson) {
  std::vector<std::string> members;
  for (const auto& [name, value] : states) {
    if (asJson)
      members.push_back(nlohmann::json(name).dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + ": " +
                        value);
    if (!asJson) fmt::print("{}  {}\n", internal::printable(name), internal::printable(value));
  }
  if (asJson) fmt::print("{{{}}}\n", fmt::join(members, ", "));
}

ExitStatus state(const Arguments& arguments) {
  if (arguments.operands[0] != "get") {
    throw UsageError{fmt::format("'bora state' takes get, not {}", internal::quoted(arguments.operands[0]))};
  }
  const std::string name = checkedTopologyName(arguments.operands[1]);
  const std::string& component = arguments.operands[2];
  const auto words = std::span{arguments.operands}.subspan(3);
  if (words.size() > kMaxKeyValues) throw UsageError{fmt::format("a key can have {} values here", kMaxKeyValues)};

  NimbusClient nimbus{arguments};
  std::vector<WorkerClient> workers = workersOf(nimbus, nimbus.describe(name), component);
  for (const Key& key : readingsOf(words)) {
    States states;
    for (WorkerClient& worker : workers) {
      states.merge(
          worker.ask(internal::worker_rpc::kState, internal::StateQuery{component, std::string{key.encoded()}}).values);
    }
    if (states.empty()) continue;
    print(states, arguments.has(kJsonOption.name));
    return ExitStatus::Done;
  }
  throw Error{fmt::format("{} has no state for the key {}", internal::quoted(component),
                          internal::quoted(fmt::to_string(fmt::join(words, " "))))};
}

std::string stateDetails() {
  return "Prints the name and value of each managed state that the component holds for the key, as it is now\n"
         "and not as of the last checkpoint. A key of several values takes a word for each. A word is tried\n"
         "as a string, and then as a JSON number, true, false or null. Put '--' before one that starts with '-'.\n";
}

}  // namespace

Verb stateVerb() {
  return {.name = "state",
          .summary = "Read a running topology's state for one key",
          .operands = {"get", "NAME", "COMPONENT", "KEY..."},
          .options = {kJsonOption, kConfigFileOption},
          .details = stateDetails,
          .run = state};
}

}  // namespace bora::cli
