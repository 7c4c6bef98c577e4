#include "connectors/shell/handshake.hpp"

#include "connectors/shell/message_reader.hpp"
#include "connectors/shell/message_writer.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/secret_keys.hpp"

namespace bora::internal {
namespace {

using Object = std::map<std::string, Value>;

/// In the terms of Storm's `Grouping` union.
Object describeGrouping(const Wiring::Edge& edge) {
  switch (edge.grouping) {
    case Grouping::Shuffle:
      return {{"type", "SHUFFLE"}};
    case Grouping::LocalOrShuffle:
      return {{"type", "LOCAL_OR_SHUFFLE"}};
    case Grouping::None:
      return {{"type", "NONE"}};
    case Grouping::Fields:
    case Grouping::Global:
      return {{"type", "FIELDS"}, {"fields", edge.keys}};
    case Grouping::All:
      return {{"type", "ALL"}};
    case Grouping::Direct:
      return {{"type", "DIRECT"}};
    case Grouping::PartialKey:
    case Grouping::Custom:
      break;
  }
  return {{"type", "CUSTOM_SERIALIZED"}};
}

Object describeTask(const TaskContext& context, std::span<const StreamSchema> streams) {
  const Wiring wiring = context.wiring();
  Object components;
  for (const std::string& component : wiring.components) {
    for (const TaskId task : context.tasksOf(component)) components[std::to_string(task)] = component;
  }
  std::vector<std::string> names;
  Object outputFields;
  for (const StreamSchema& stream : streams) {
    names.push_back(stream.name);
    outputFields[stream.name] = stream.fields;
  }
  std::map<std::string, Object> targets;
  std::map<std::string, Object> sources;
  std::map<std::string, Object> inputFields;
  for (const Wiring::Edge& edge : wiring.edges) {
    const StreamSchema& stream = edge.stream;
    if (stream.component == context.componentId()) targets[stream.name][edge.subscriber] = describeGrouping(edge);
    if (edge.subscriber != context.componentId()) continue;
    sources[stream.component][stream.name] = describeGrouping(edge);
    inputFields[stream.component][stream.name] = stream.fields;
  }
  return {{"taskid", context.taskId()},           {"componentid", context.componentId()},
          {"task->component", components},        {"streams", names},
          {"stream->outputfields", outputFields}, {"stream->target->grouping", targets},
          {"source->stream->grouping", sources},  {"source->stream->fields", inputFields}};
}

Value typedValue(const Config& config, const ConfigKey& key) {
  switch (key.type) {
    case ConfigKey::Type::Bool:
      return config.get<bool>(key.name);
    case ConfigKey::Type::Integer:
      return config.get<std::int64_t>(key.name);
    case ConfigKey::Type::Unsigned:
      return config.get<std::uint64_t>(key.name);
    case ConfigKey::Type::Number: {
      // Storm's numbers of seconds are whole.
      const auto number = config.get<double>(key.name);
      const auto whole = static_cast<std::int64_t>(number);
      return static_cast<double>(whole) == number ? Value{whole} : Value{number};
    }
    case ConfigKey::Type::Text:
    case ConfigKey::Type::Choice:
      break;
  }
  return config.get<std::string>(key.name);
}

Object describeConfig(const Config& config) {
  Object values{{"topology.name", "local"}};
  for (const auto& [key, text] : config.entries()) {
    // Components often log their config, and these are meant for a connector.
    if (isSecretKey(key)) continue;
    // Bora's config is text, and Storm's is typed, so text that is JSON stands for its value.
    values[key] = valueOfJson(text).value_or(text);
  }
  for (const ConfigKey& key : configKeys()) {
    if (config.contains(key.name) || !key.fallback.empty()) values[std::string{key.name}] = typedValue(config, key);
  }
  return values;
}

}  // namespace

std::string handshakeFor(const TaskContext& context, std::span<const StreamSchema> streams,
                         std::string_view pidFolder) {
  std::string message = R"({"pidDir":)";
  appendJsonString(message, pidFolder);
  message += R"(,"context":)";
  appendJsonValue(message, Value{describeTask(context, streams)}.encoded());
  // Last, since it may hold secrets, and errors quote the start of what a confused child echoes.
  message += R"(,"conf":)";
  appendJsonValue(message, Value{describeConfig(context.config())}.encoded());
  return (message += '}') += kMessageEnd;
}

}  // namespace bora::internal
