#include "yaml-topology/wiring.hpp"

#include <fmt/core.h>

#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"
#include "topology-api/topology.hpp"
#include "yaml-topology/kinds.hpp"

namespace bora::yaml {
namespace {

/// A key of Flux's that Bora lacks, and what to do without it.
using Lack = std::pair<std::string_view, std::string_view>;

constexpr std::string_view kUseOptions = "give a component's settings under options";
constexpr std::string_view kNoLoads = "it spreads executors evenly, so leave it out";
constexpr std::array<Lack, 13> kLacks{{
    {"components", "give values under options, and share them with YAML's anchors"},
    {"ref", "give values in place, and share them with YAML's anchors"},
    {"reflist", "give values in place, and share them with YAML's anchors"},
    {"includes", "keep a topology in one file, and pass what differs with -c or after '--'"},
    {"topologySource", "compile such a topology into a shared object, and run that"},
    {"workerHooks", "leave it out"},
    {"properties", kUseOptions},
    {"factory", kUseOptions},
    {"factoryArgs", kUseOptions},
    {"onHeapMemoryLoad", kNoLoads},
    {"offHeapMemoryLoad", kNoLoads},
    {"cpuLoad", kNoLoads},
    {"customClass", "a custom grouping takes C++"},
}};

void refuseFluxKeys(const Setting& map) {
  for (const YamlNode& member : map.node().children) {
    const auto* const lack = std::ranges::find(kLacks, member.key, &Lack::first);
    if (lack == kLacks.end()) continue;
    throw YamlError{member.keyAt, fmt::format("Bora does not have Flux's '{}'; {}", lack->first, lack->second)};
  }
}

Call sectionOf(const Setting& map, const Names& keys) {
  refuseFluxKeys(map);
  return map.arguments().taking({}, keys);
}

/// A list that is missing or left blank is empty.
std::vector<Setting> entriesOf(const Call& section, std::string_view key) {
  const std::optional<Setting> list = section.find(key);
  if (!list || list->node().kind == YamlNode::Kind::Null) return {};
  if (list->node().kind != YamlNode::Kind::List) list->reject("a list, with a '-' before each entry");
  return list->items();
}

void configure(Config& config, const Setting& entry) {
  Reading& reading = entry.reading();
  const std::string& key = entry.name();
  const auto* const known = placingErrors(reading, entry.node().keyAt, [&] { return internal::findConfigKey(key); });
  if (known != nullptr) {
    reading.mentions.push_back({key, entry.node().keyAt});
  } else if (entry.isMap()) {
    throw YamlError{entry.node().keyAt, "config keys are not nested, but written with dots, as topology.workers is"};
  }
  std::string text = entry.textOfKey(key);
  if (known != nullptr && known->type == internal::ConfigKey::Type::Bool && entry.isFlag()) {
    text = entry.flag() ? "true" : "false";
  }
  const bool isPath =
      (key == "state.dir" || key == "state.work.dir") && !text.empty() && !internal::usesEnvironment(text);
  placingErrors(reading, entry.node().at, [&] { config.set(key, isPath ? entry.outputPath() : text); });
}

Config configOf(const Call& section) {
  Config config;
  if (const std::optional<Setting> map = section.find("config")) {
    for (const Setting& entry : map->members()) configure(config, entry);
  }
  return config;
}

/// The methods of Flux's shell wrappers, which generated files call. Named streams become members of `streams`.
void callFluxMethods(const Call& entry, Call& options, YamlNode& streams, Config& config) {
  for (const Setting& item : entriesOf(entry, "configMethods")) {
    const Call method = sectionOf(item, {"name", "args"});
    const std::string name = method["name"].text();
    const std::vector<Setting> args = entriesOf(method, "args");
    const bool isShell = options.name().starts_with("Shell");
    if (isShell && name == "setDefaultStream" && args.size() == 1) {
      options.addByName({args[0].called("fields")});
    } else if (isShell && name == "setNamedStream" && args.size() == 2) {
      streams.children.emplace_back(args[1].node()).key = args[0].text();
    } else if (isShell && name == "addComponentConfig" && args.size() == 2) {
      configure(config, args[1].called(args[0].text()));
    } else {
      throw YamlError{
          method["name"].node().at,
          fmt::format("of Flux's configMethods, Bora has only the shell wrappers' setDefaultStream(fields), "
                      "setNamedStream(name, fields) and addComponentConfig(key, value), and not {}; {}",
                      internal::quoted(name), kUseOptions)};
    }
  }
  if (!streams.children.empty()) options.addByName({{streams, "declareStream", entry.reading()}});
}

std::chrono::milliseconds inMilliseconds(std::chrono::nanoseconds time) {
  return std::chrono::ceil<std::chrono::milliseconds>(time);
}

template <class Declarer>
void declare(Declarer& declarer, const Call& entry, const Config& config) {
  const auto apply = [&](std::string_view key, const auto& step) {
    if (const auto value = entry.find(key)) placingErrors(entry.reading(), value->node().at, [&] { step(*value); });
  };
  for (const auto& [key, value] : config.entries()) declarer.addConfiguration(key, value);
  apply("numTasks", [&](const Setting& value) { declarer.setNumTasks(value.smallInteger(1, internal::kMaxTasks)); });
  apply("tickInterval", [&](const Setting& value) { declarer.setTickInterval(value.positiveDuration()); });
  apply("watermarkDelay", [&](const Setting& value) { declarer.setWatermarkDelay(inMilliseconds(value.duration())); });
  apply("idleTimeout",
        [&](const Setting& value) { declarer.setIdleTimeout(inMilliseconds(value.positiveDuration())); });
}

/// In the order of `kGroupingNames`.
enum class FluxGrouping : std::uint8_t { Shuffle, LocalOrShuffle, None, All, Global, Direct, ByFields, PartialKey };
const Names kGroupingNames{"SHUFFLE", "LOCAL_OR_SHUFFLE", "NONE", "ALL", "GLOBAL", "DIRECT", "FIELDS", "PARTIAL_KEY"};

void subscribe(BoltDeclarer& bolt, const internal::SubscriptionError::Link& link, const Call& grouping) {
  const std::optional<Setting> given = grouping.find("type");
  if (given && given->node().text == "CUSTOM") {
    throw YamlError{given->node().at, "Bora does not have Flux's CUSTOM grouping in YAML; a custom grouping takes C++"};
  }
  const std::optional<Setting> args = grouping.find("args");
  const bool hasArgs = args && !args->texts().empty();
  const FluxGrouping type = given ? given->choice<FluxGrouping>(kGroupingNames) : FluxGrouping::Shuffle;
  if (hasArgs != (type >= FluxGrouping::ByFields)) {
    throw YamlError{args ? args->node().at : grouping.at(),
                    hasArgs ? "only the types FIELDS and PARTIAL_KEY take args"
                            : "a grouping by key needs its fields, as in {type: FIELDS, args: [word]}"};
  }
  const std::string& source = link.source;
  switch (type) {
    case FluxGrouping::Shuffle:
      bolt.shuffleGrouping(source, link.stream);
      break;
    case FluxGrouping::LocalOrShuffle:
      bolt.localOrShuffleGrouping(source, link.stream);
      break;
    case FluxGrouping::None:
      bolt.noneGrouping(source, link.stream);
      break;
    case FluxGrouping::All:
      bolt.allGrouping(source, link.stream);
      break;
    case FluxGrouping::Global:
      bolt.globalGrouping(source, link.stream);
      break;
    case FluxGrouping::Direct:
      bolt.directGrouping(source, link.stream);
      break;
    case FluxGrouping::ByFields:
      bolt.fieldsGrouping(source, link.stream, args->texts());
      break;
    case FluxGrouping::PartialKey:
      bolt.partialKeyGrouping(source, link.stream, args->texts());
      break;
  }
}

}  // namespace

Wiring::Wiring(const YamlNode& document, std::filesystem::path folder)
    : reading_{std::move(folder)}, whole_{document.at} {
  const Call file = sectionOf({document, "a topology", reading_}, {"name", "config", "spouts", "bolts", "streams"});
  config_ = configOf(file);
  whole_.mentions = std::exchange(reading_.mentions, {});
  if (const std::optional<Setting> name = file.find("name")) {
    config_.set("topology.name", name->text());
    nameAt_ = name->node().at;
  } else {
    nameAt_ = blame("topology.name", whole_.mentions, document.at);
  }
  for (const Setting& entry : entriesOf(file, "spouts")) addComponent(entry.called("a spout"), true);
  for (const Setting& entry : entriesOf(file, "bolts")) addComponent(entry.called("a bolt"), false);
  for (const Setting& entry : entriesOf(file, "streams")) addStream(entry.called("a stream"));
}

void Wiring::addComponent(const Setting& given, bool isSpout) {
  Names keys{"id",     "className", "parallelism",  "options",        "constructorArgs", "configMethods",
             "config", "numTasks",  "tickInterval", "watermarkDelay", "idleTimeout"};
  if (isSpout) keys.emplace_back("useIngestionTime");
  const Call entry = sectionOf(given, keys);
  const std::string id = entry["id"].text();
  const Position at = entry["id"].node().at;
  const Position classAt = entry["className"].node().at;
  const Kind& kind = findKind(entry["className"]);
  if (kind.isSpout() != isSpout) {
    throw YamlError{classAt, fmt::format("{} belongs under {}", kind.className, isSpout ? "bolts" : "spouts")};
  }
  runsScripts_ = runsScripts_ || kind.className.starts_with("Shell");
  const std::optional<Setting> parallelism = entry.find("parallelism");
  const int executors = parallelism ? parallelism->smallInteger(1, internal::kMaxTasks) : 1;
  whole_.mentions.push_back({internal::quoted(id), at});
  reading_.mentions.clear();

  Config config = configOf(entry);
  Call options{std::string{kind.className}, classAt, reading_};
  const std::vector<Setting> constructorArgs = entriesOf(entry, "constructorArgs");
  std::ranges::for_each(constructorArgs, refuseFluxKeys);
  options.addByPosition(constructorArgs);
  if (const std::optional<Setting> map = entry.find("options")) options.addByName(map->members());
  YamlNode namedStreams{.kind = YamlNode::Kind::Map, .at = classAt, .keyAt = classAt};
  callFluxMethods(entry, options, namedStreams, config);

  Member member{{at}};
  if (isSpout) {
    const SpoutFactory factory = std::get<0>(kind.make)(options);
    SpoutDeclarer spout = placingErrors(reading_, at, [&] { return builder_.setSpout(id, factory, executors); });
    declare(spout, entry, config);
    if (entry.read("useIngestionTime", &Setting::flag).value_or(false)) spout.useIngestionTime();
  } else {
    const BoltFactory factory = std::get<1>(kind.make)(options);
    const auto setBolt = [&](const auto& make) { return builder_.setBolt(id, make, executors); };
    member.bolt = placingErrors(reading_, at, [&] { return std::visit(setBolt, factory); });
    declare(*member.bolt, entry, config);
  }
  member.mentions = std::exchange(reading_.mentions, {});
  members_.emplace(id, std::move(member));
}

Wiring::Member& Wiring::subscriber(const Setting& to) {
  const std::string id = to.text();
  const auto found = members_.find(id);
  if (found != members_.end() && found->second.bolt) return found->second;
  if (found != members_.end()) {
    throw YamlError{to.node().at, fmt::format("{} is a spout, which takes no input", internal::quoted(id))};
  }
  Names bolts;
  for (const auto& [other, member] : members_) {
    if (member.bolt) bolts.push_back(other);
  }
  throw YamlError{to.node().at,
                  fmt::format("there is no bolt {}{}", internal::quoted(id), internal::suggestion(id, bolts))};
}

void Wiring::addStream(const Setting& given) {
  const Call entry = sectionOf(given, {"name", "from", "to", "grouping"});
  Member& target = subscriber(entry["to"]);
  reading_.mentions.clear();
  Call grouping{"grouping", entry.at(), reading_};
  if (const std::optional<Setting> stated = entry.find("grouping")) {
    refuseFluxKeys(*stated);
    grouping = stated->arguments().taking({"type", "streamId", "args"});
  }
  internal::SubscriptionError::Link link;
  link.source = entry["from"].text();
  link.stream = grouping.read("streamId", &Setting::text).value_or(std::string{kDefaultStream});
  link.bolt = entry["to"].node().text;
  placingErrors(reading_, entry.at(), [&] { subscribe(*target.bolt, link, grouping); });

  // Such as an estimator whose input would split its groups.
  target.mentions.push_back({"from " + internal::quoted(link.source), grouping.at()});
  streams_.emplace_back(std::move(link), Part{entry.at(), std::exchange(reading_.mentions, {})});
}

Position Wiring::locate(const Error& error) const {
  const std::string_view message = error.what();
  const Part* part = &whole_;
  std::size_t titleStart = message.size();
  std::string_view cause = message;
  for (const auto& [id, member] : members_) {
    const std::string title = fmt::format("{} {}", member.bolt ? "bolt" : "spout", internal::quoted(id));
    if (const std::size_t start = message.find(title); start < titleStart) {
      part = &member;
      titleStart = start;
      cause = message.substr(start + title.size());
    }
  }
  if (const auto* const refusal = dynamic_cast<const internal::SubscriptionError*>(&error)) {
    for (const auto& [link, stream] : streams_) {
      if (link == refusal->link()) part = &stream;
    }
  }
  return blame(cause, part->mentions, part->at);
}

}  // namespace bora::yaml
