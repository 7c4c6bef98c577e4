// Spouts and bolts that are child processes.
#include <bora/shell.hpp>

#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

std::vector<std::string> readCommand(const Setting& value) {
  const bool isOneText = value.node().kind == YamlNode::Kind::Text;
  if (isOneText && value.node().text.find(' ') != std::string::npos) {
    value.reject("a list of words, such as [python3, split.py]");
  }
  std::vector<std::string> words;
  for (const Setting& item : value.items()) words.push_back(item.commandWord(words.empty()));
  if (words.empty()) value.reject("a program and its arguments");
  return words;
}

template <class Shell>
Shell shell(const Call& given) {
  return construct<Shell>(given, {"command", "fields"},
                          [](const Call& call) {
                            return Shell{readCommand(call["command"]),
                                         call.read("fields", &Setting::texts).value_or(Fields{})};
                          },
                          {{"declareStream",
                            [](Shell& made, const Setting& value) {
                              for (const Setting& stream : value.members())
                                made.declareStream(stream.key(), stream.texts());
                            }},
                           {"declareDirectStream",
                            [](Shell& made, const Setting& value) {
                              for (const Setting& stream : value.members())
                                made.declareDirectStream(stream.key(), stream.texts());
                            }},
                           {"setEnv", [](Shell& made, const Setting& value) {
                              for (const Setting& variable : value.members())
                                made.setEnv(variable.key(), variable.text());
                            }}});
}

}  // namespace

std::vector<Kind> shellKinds() {
  return {kind<shell<ShellSpout>>("ShellSpout"), kind<shell<ShellBolt>>("ShellBolt")};
}

}  // namespace bora::yaml
