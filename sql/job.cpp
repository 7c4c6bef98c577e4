#include "sql/job.hpp"

#include <fnmatch.h>

#include <set>
#include <thread>

#include <fmt/core.h>

#include "connectors/input_paths.hpp"
#include "connectors/source.hpp"
#include "sql/lowering/add_query.hpp"
#include "sql/plan/optimiser.hpp"
#include "sql/syntax/analyser.hpp"
#include "topology-api/blueprint.hpp"
#include "topology-api/text.hpp"

namespace bora::sql {
namespace {

namespace fs = std::filesystem;
using internal::Topology;
using Queries = std::span<const Query>;

constexpr std::string_view kGuaranteeKey = "topology.guarantee";
constexpr std::string_view kParallelismKey = "sql.parallelism";
constexpr std::string_view kStateKey = "state.dir";
/// Of a table's name in the ids of components.
constexpr std::size_t kMaxPrefixBytes = 64;

const ConnectorTable::Traits& traitsOf(const Table& table) {
  return dynamic_cast<const ConnectorTable&>(table).traits();
}

/// A place where a query reads or writes a table.
struct Use {
  const Table* table = nullptr;
  Position position = 0;
  bool isWrite = false;

  [[nodiscard]] const ConnectorTable::Traits& traits() const { return traitsOf(*table); }
  [[nodiscard]] std::string title() const { return "table " + internal::quoted(table->description().name); }
};

void addScans(const Relation& relation, std::vector<Use>& uses) {
  if (const auto* const scan = std::get_if<Scan>(&relation.operation)) {
    uses.push_back({scan->table.get(), relation.position});
  }
  for (const Relation& input : relation.inputs) addScans(input, uses);
}

/// In the order in which they would happen.
std::vector<Use> usesOf(Queries queries) {
  std::vector<Use> uses;
  for (const Query& query : queries) {
    if (query.isExplain) continue;
    addScans(query.result, uses);
    if (query.target) uses.push_back({query.target.get(), query.position, true});
  }
  return uses;
}

void checkPipesAreReadOnce(Queries queries) {
  std::set<std::pair<dev_t, ino_t>> pipes;  // since one pipe has many paths
  for (const Use& use : usesOf(queries)) {
    if (use.isWrite || !use.traits().isReadOnce) continue;
    const internal::Source pipe = internal::inspectSource(use.traits().path, nullptr);
    if (pipes.emplace(pipe.device, pipe.inode).second) continue;
    throw QueryError{use.position, use.title() + " is a pipe, which can be read only once; save it to a file"};
  }
}

/// Once something has been written, there is no telling which files there will be.
void checkFilesAreThere(Queries queries) {
  for (const Use& use : usesOf(queries)) {
    if (use.isWrite) return;
    if (use.traits().path.empty() || !use.table->description().isBounded) continue;
    const FileFormat anyFormat;
    placingErrors(use.position, [&] { internal::inspectSources({use.traits().path}, &anyFormat); });
  }
}

bool isSameFolder(const std::string& one, const std::string& other) {
  const auto normal = [](const std::string& path) { return (fs::absolute(path) / "").lexically_normal(); };
  return !one.empty() && !other.empty() && normal(one) == normal(other);
}

void checkCanRunAtOnce(Queries queries) {
  bool prints = false;
  for (const Query& query : queries) {
    if (query.isExplain) throw QueryError{query.position, "EXPLAIN is only for 'bora sql', without --submit"};
    if (query.target || !std::exchange(prints, true)) continue;
    throw QueryError{query.position, "one topology can print only one SELECT; 'bora sql --file' runs several in turn"};
  }
  const std::vector<Use> uses = usesOf(queries);
  for (const Use& read : uses) {
    if (read.isWrite || !read.table->description().isBounded) continue;
    const auto writesIt = [&](const Use& use) {
      return use.isWrite && (use.table == read.table || isSameFolder(use.traits().path, read.traits().path));
    };
    if (std::ranges::none_of(uses, writesIt)) continue;
    throw QueryError{read.position, read.title() + " would be read while it is written, since the statements of one " +
                                        "topology run at once; make it a stream, or use 'bora sql --file'"};
  }
}

std::optional<QueryError> obstacleIn(Queries queries) {
  for (const Use& use : usesOf(queries)) {
    const std::string_view reason = use.isWrite ? use.traits().cannotCommit : use.traits().cannotRewind;
    if (!reason.empty()) return QueryError{use.position, fmt::format("{}: {}", use.title(), reason)};
  }
  return std::nullopt;
}

/// Whether acks would tell nobody anything, in a run without checkpoints: files keep no offsets, and any failed row
/// stops the run. A live query is left to the ledger, whose replays let it outlast a passing failure.
bool needsNoAcks(const Query& query) {
  if (!query.target) return true;
  const auto isFile = [](const Use& use) { return !use.traits().path.empty(); };
  return !isLive(query) && std::ranges::all_of(usesOf({&query, 1}), isFile);
}

/// Whether a local run neither saves nor replays anything.
bool runsOnce(const Config& overrides) {
  return overrides.get(kStateKey, "").empty() && overrides.get(kGuaranteeKey, "") == "at-most-once";
}

/// For a statement that runs by itself. The engine logs only rows that it carries.
bool mayChainSink(const Query& query, const Config& overrides) {
  return query.target && needsNoAcks(query) && runsOnce(overrides) && !overrides.contains("topology.debug");
}

bool runsOnceInMemory(const Config& overrides) {
  return runsOnce(overrides) && overrides.get("topology.state.provider", "memory") == "memory";
}

/// It comes from the target and not from the statement's place, so that state outlasts a change to the other
/// statements.
std::string prefixOf(const Query& query, std::map<std::string, int>& counts) {
  if (!query.target) return {};
  std::string name = internal::abbreviated(internal::printable(query.target->description().name), kMaxPrefixBytes);
  name.erase(0, name.find_first_not_of('_'));
  const int count = ++counts[name];
  return count == 1 ? name + '.' : fmt::format("{}.{}.", name, count);
}

void checkTakesItsRows(const Query& query, const internal::ComponentSpec& sink) {
  if (!query.target || traitsOf(*query.target).takesUpdates) return;
  if (sink.subscriptions.front().stream.fields.size() == query.result.schema.size()) return;
  throw QueryError{query.position, "the query gives updates, and the format 'text' has no room for 'retract'"};
}

/// A resource arrives under its last name, in the workers' working directory.
std::string pathForWorkers(const ConnectorTable::Traits& table, const std::vector<std::string>& resources) {
  fs::path written = fs::path{table.writtenPath}.lexically_normal();
  if (written.is_absolute()) return table.path;
  const std::string first = *written.begin();
  for (const std::string& resource : resources) {
    if (resource.empty()) continue;
    const std::string name = (fs::absolute(resource) / "").lexically_normal().parent_path().filename();
    if (name == first || fnmatch(first.c_str(), name.c_str(), 0) == 0) return written;
  }
  return internal::pathFrom(fs::current_path(), table.path);
}

}  // namespace

bool isLive(const Query& query) {
  return std::ranges::any_of(usesOf({&query, 1}), [](const Use& use) { return !use.isWrite && use.traits().isLive; });
}

Job::Job(JobSource source)
    : source_(std::move(source)), catalog_(source_.folder, source_.frozen.value_or(KnownFiles{})) {
  for (const auto& [name, path] : source_.givenTables) catalog_.addFiles(name, path);
  try {
    queries_ = analyse(source_.script, catalog_);
    if (queries_.empty()) throw Error{"the script has no SELECT or INSERT to run"};
    for (Query& query : queries_) query.result = optimise(std::move(query.result));
    checkPipesAreReadOnce(queries_);
  } catch (const QueryError& error) {
    throwPlaced(error);
  }
}

std::vector<std::shared_ptr<const Topology>> Job::buildEach(const Config& overrides, ResultFormat format) const {
  try {
    std::vector<std::shared_ptr<const Topology>> topologies;
    topologies.reserve(queries_.size());
    for (const Query& query : queries_) {
      const Config config = overridesFor(topologies.size(), overrides);
      topologies.push_back(buildTogether({&query, 1}, config, {}, format, mayChainSink(query, config)));
    }
    checkFilesAreThere(queries_);
    return topologies;
  } catch (const QueryError& error) {
    throwPlaced(error);
  }
}

std::shared_ptr<const Topology> Job::build(const std::vector<std::string>& args, const Config& overrides,
                                           const internal::Deployment& deployment) const {
  if (!args.empty()) throw Error{"a SQL script takes no arguments"};
  try {
    checkCanRunAtOnce(queries_);
    return buildTogether(queries_, overrides, deployment, usualResultFormat(), false);
  } catch (const QueryError& error) {
    throwPlaced(error);
  }
}

std::shared_ptr<const Topology> Job::buildTogether(Queries queries, const Config& overrides,
                                                   const internal::Deployment& deployment, ResultFormat format,
                                                   bool chainsSink) const {
  const int cores = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, kMaxParallelism);
  LoweringOptions options{.parallelism = parallelismFor(overrides, cores),
                          .script = std::make_shared<const std::string>(source_.script),
                          .mayChainSink = chainsSink,
                          .sharesMemory = !source_.frozen && runsOnceInMemory(overrides)};
  TopologyBuilder builder;
  std::map<std::string, int> prefixes;
  std::vector<std::string> sinks;
  for (const Query& query : queries) {
    options.prefix = prefixOf(query, prefixes);
    addQuery(builder, query.result,
             query.target ? query.target->sink(query.position) : resultSink(query.result.schema, format, isLive(query)),
             options);
    sinks.push_back(bora::detail::blueprintOf(builder).components.back().id);
  }
  auto topology = std::make_shared<const Topology>(builder, configFor(queries, overrides), overrides, deployment);
  for (std::size_t i = 0; i < queries.size(); ++i) checkTakesItsRows(queries[i], topology->component(sinks[i]));
  return topology;
}

Config Job::overridesFor(std::size_t query, Config overrides) const {
  // Under at-most-once, a result with rows missing would otherwise pass for right.
  overrides.set("topology.fail.on.loss", true);
  if (const fs::path state = overrides.get(kStateKey, ""); !state.empty()) {
    if (queries_.size() > 1) overrides.set(kStateKey, (state / std::to_string(query + 1)).native());
  } else if (needsNoAcks(queries_[query]) && !overrides.contains(kGuaranteeKey)) {
    // Nothing is lost within a process, and a replay after a timeout would count a row twice.
    overrides.set(kGuaranteeKey, "at-most-once");
  }
  return overrides;
}

int Job::parallelismFor(const Config& overrides, int otherwise) const {
  const int parallelism = source_.parallelism.value_or(overrides.get(kParallelismKey, otherwise));
  if (parallelism >= 1 && parallelism <= kMaxParallelism) return parallelism;
  throw Error{
      fmt::format("{} takes a whole number from 1 to {}, not {}", kParallelismKey, kMaxParallelism, parallelism)};
}

Config Job::configFor(Queries queries, const Config& overrides) const {
  const std::optional<QueryError> obstacle = obstacleIn(queries);
  if (obstacle && overrides.get(kGuaranteeKey, "") == "exactly-once") {
    throw QueryError{obstacle->position(), fmt::format("exactly-once is ruled out by {}", obstacle->what())};
  }
  Config config;
  const bool takesCheckpoints = source_.frozen || !overrides.get(kStateKey, "").empty();
  if (takesCheckpoints && !obstacle) config.set(kGuaranteeKey, "exactly-once");
  return config;
}

std::string Job::placed(const std::string& failure, const std::vector<std::string>& /*args*/,
                        const Config& /*overrides*/) const {
  // Which component failed says nothing to the author of a query.
  const bool namesComponent = failure.starts_with("spout '") || failure.starts_with("bolt '");
  const std::size_t end = namesComponent ? failure.find("': ") : std::string::npos;
  const std::string cause = end == std::string::npos ? failure : failure.substr(end + 3);
  if (!cause.starts_with("line ")) return inSqlTerms(cause);
  return source_.file.empty() ? cause : fmt::format("{}, {}", internal::quoted(source_.file), cause);
}

void Job::checkForCluster() const {
  for (const Query& query : queries_) {
    if (query.target || query.isExplain) continue;
    throw QueryError{query.position, "a cluster has no place to print rows; put INSERT INTO a table before the SELECT"};
  }
  for (const Use& use : usesOf(queries_)) {
    if (use.traits().isReadOnce) throw QueryError{use.position, use.title() + " is a pipe, which workers cannot read"};
  }
  for (const auto& [name, table] : catalog_.tables()) {
    if (!table->traits().secret) continue;
    throw QueryError{*table->traits().secret,
                     "this value may be a secret, and the cluster would store it; write '${env:NAME}' in its place, "
                     "and set NAME in the environment of each supervisor"};
  }
}

std::string Job::freeze(const Config& overrides, const std::vector<std::string>& resources) const {
  try {
    checkForCluster();
  } catch (const QueryError& error) {
    throwPlaced(error);
  }
  std::ignore = build({}, overrides, {});

  const std::vector<Use> uses = usesOf(queries_);
  JobSource source = source_;
  source.parallelism = parallelismFor(overrides, std::min(overrides.get<int>("topology.workers"), kMaxParallelism));
  KnownFiles& files = source.frozen.emplace();
  for (const auto& [name, table] : catalog_.tables()) {
    if (table->traits().path.empty()) continue;
    // The workers' working directories do not last.
    const bool isWritten = std::ranges::any_of(
        uses, [written = table.get()](const Use& use) { return use.isWrite && use.table == written; });
    files[name] = {pathForWorkers(table->traits(), isWritten ? Names{} : resources), table->description().schema};
  }
  return encodeFrozenJob(source);
}

std::optional<std::string> Job::obstacleToExactlyOnce() const {
  const std::optional<QueryError> obstacle = obstacleIn(queries_);
  return obstacle ? std::optional<std::string>{obstacle->what()} : std::nullopt;
}

void Job::throwPlaced(const QueryError& error) const {
  throw Error{placed(pointAt(error, source_.script), {}, {})};
}

}  // namespace bora::sql
