// `bora sql`: runs the statements of a script here, one after the other, or submits them.
#include <cstdio>

#include <fmt/core.h>

#include "cli/cluster_arguments.hpp"
#include "cli/explain_verb.hpp"
#include "cli/local_watch.hpp"
#include "cli/messages.hpp"
#include "cli/signals.hpp"
#include "cli/submit.hpp"
#include "cli/topology_arguments.hpp"
#include "cli/verbs.hpp"
#include "sql/plan/describe.hpp"
#include "topology-api/text.hpp"
#include "transport/code_file.hpp"

namespace bora::cli {
namespace {

using TopologyPointer = std::shared_ptr<const internal::Topology>;

constexpr Option kTableOption{.name = "table",
                              .value = "NAME=FILE",
                              .help = "Make a table of a CSV or JSON file, a glob, a folder, or '-' for standard input",
                              .repeats = true};
constexpr Option kFormatOption{
    .name = "format", .value = "table|csv|jsonl", .help = "By default a table on a terminal, and otherwise jsonl"};
constexpr Option kFileOption{.name = "file",
                             .letter = 'f',
                             .value = "FILE",
                             .help = "Take the statements from a file, or '-', and not from QUERY"};
constexpr Option kParallelismOption{.name = "parallelism",
                                    .value = "N",
                                    .help = "Threads for each step; by default the cores, or if submitted the workers"};
constexpr Option kSubmitOption{
    .name = "submit", .value = "NAME", .help = "Run the INSERTs on the cluster, under this name"};

void checkOptions(const Arguments& arguments) {
  if (arguments.operands.empty() != arguments.has(kFileOption.name)) {
    throw UsageError{"'bora sql' needs either QUERY or --file; see 'bora help sql'"};
  }
  for (const std::string& query : arguments.operands) {
    if (!internal::isSqlFile(query) || query.find_first_of(" \t\n") != std::string::npos) continue;
    throw UsageError{fmt::format("{} is no query; to run a script, put --file before it", internal::quoted(query))};
  }
  const bool submits = arguments.has(kSubmitOption.name);
  for (const Option& option : {kReplaceOption, kResourceOption, kWaitOption, kConfigFileOption}) {
    if (!submits && arguments.has(option.name)) throw UsageError{fmt::format("'--{}' needs --submit", option.name)};
  }
  if (submits && arguments.has(kFormatOption.name)) {
    throw UsageError{"a submitted job prints no rows, so it has no --format"};
  }
}

sql::ResultFormat formatOf(const Arguments& arguments) {
  if (!arguments.has(kFormatOption.name)) return sql::usualResultFormat();
  const std::string word = arguments.values(kFormatOption.name).front();
  if (word == "table") return sql::ResultFormat::Aligned;
  if (word == "csv") return sql::ResultFormat::Csv;
  if (word == "jsonl") return sql::ResultFormat::JsonLines;
  throw UsageError{fmt::format("'--format' takes table, csv or jsonl, not {}", internal::quoted(word))};
}

std::map<std::string, std::string> givenTables(const Arguments& arguments) {
  std::map<std::string, std::string> tables;
  for (const std::string& given : arguments.values(kTableOption.name)) {
    const std::size_t equals = given.find('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == given.size()) {
      throw UsageError{fmt::format("'--table' takes NAME=FILE, not {}", internal::quoted(given))};
    }
    const std::string name = given.substr(0, equals);
    if (!tables.emplace(name, given.substr(equals + 1)).second) {
      throw UsageError{fmt::format("'--table' gives {} twice; a glob reads several files", internal::quoted(name))};
    }
  }
  return tables;
}

sql::JobSource sourceOf(const Arguments& arguments) {
  std::map<std::string, std::string> tables = givenTables(arguments);
  std::optional<int> parallelism;
  if (arguments.has(kParallelismOption.name)) {
    parallelism =
        parseCount("'--parallelism'", arguments.values(kParallelismOption.name).front(), sql::kMaxParallelism);
  }
  sql::JobSource source = arguments.operands.empty() ? sql::readJob(arguments.values(kFileOption.name).front())
                                                     : sql::JobSource{.script = arguments.operands.front()};
  source.givenTables = std::move(tables);
  source.parallelism = parallelism;
  return source;
}

void explain(const sql::Query& query, const internal::Topology& topology) {
  fmt::print("{}\n", sql::describe(query.result));
  printExplanation(internal::explanationOf(topology));
  std::fflush(stdout);  // rows are written past its buffer
}

void tellOfLateRows(const TopologyStats& stats) {
  std::uint64_t late = 0;
  for (const auto& [id, counts] : stats.components) late += counts.late;
  if (late == 0) return;
  tell(fmt::format("{} {} behind the watermark and left out; raise the table's delay", late,
                   late == 1 ? "row was" : "rows were"));
}

/// Returns whether it was stopped.
bool runQuery(const sql::Job& job, const sql::Query& query, const TopologyPointer& topology) {
  internal::LocalRun run{topology, {.name = "sql"}};
  // What a query over files has seen so far is no answer, whereas a stream ends only by being stopped.
  const Stopping stopping = sql::isLive(query) || run.takesCheckpoints() ? Stopping::Drain : Stopping::Abandon;
  const bool stopped = watch(run, stopRequested, stopping);
  if (stopped && stopping == Stopping::Abandon) {
    run.kill();
    leaveFailedRun(run, "the query was interrupted");  // one step of a join may take hours
  }
  if (const std::optional<std::string> failure = run.failure()) leaveFailedRun(run, job.placed(*failure, {}, {}));
  query.target || run.takesCheckpoints() ? tell(summaryOf(run, stopped)) : tellOfLateRows(run.stats());
  return stopped;
}

void runInOrder(const sql::Job& job, const Config& overrides, sql::ResultFormat format) {
  const std::vector<TopologyPointer> topologies = job.buildEach(overrides, format);
  handleStopSignals();
  bool stopped = false;
  bool hasPrinted = false;
  for (std::size_t i = 0; i < topologies.size(); ++i) {
    if (stopped || stopRequested()) throw Error{"the script was interrupted before its last statement"};
    const sql::Query& query = job.queries()[i];
    const bool prints = query.isExplain || (!query.target && format != sql::ResultFormat::JsonLines);
    if (prints && std::exchange(hasPrinted, true)) writeUnbuffered(fileno(stdout), "\n");
    if (query.isExplain) {
      explain(query, *topologies[i]);
    } else {
      stopped = runQuery(job, query, topologies[i]);
    }
  }
}

ExitStatus runSql(const Arguments& arguments) {
  checkOptions(arguments);
  const Config overrides = configOverrides(arguments);
  const sql::ResultFormat format = formatOf(arguments);
  if (arguments.has(kSubmitOption.name)) {
    const std::string name = checkedTopologyName(arguments.values(kSubmitOption.name).front());
    submitJob(sql::Job{sourceOf(arguments)}, name, arguments);
  } else {
    runInOrder(sql::Job{sourceOf(arguments)}, overrides, format);
  }
  return ExitStatus::Done;
}

std::string sqlDetails() {
  return "QUERY is one or more statements: SELECT, CREATE TABLE, INSERT INTO and EXPLAIN. All are checked\n"
         "before the first runs. Ctrl-C ends a query on a stream with the results so far.\n"
         "\n"
         "  bora sql --table flights=flights.csv \"SELECT carrier, avg(arr_delay) FROM flights GROUP BY carrier\"\n"
         "\n"
         "With --submit, the INSERTs run at once, as one topology, which is exactly-once if its tables allow.\n"
         "Its workers must see the same files as this machine, but for those sent with --resource.\n";
}

}  // namespace

Verb sqlVerb() {
  return {.name = "sql",
          .summary = "Query files, sockets and Kafka with SQL",
          .operands = {"[QUERY]"},
          .options = {kTableOption, kFormatOption, kFileOption, kParallelismOption, kSetOption, kSubmitOption,
                      kReplaceOption, kResourceOption, kWaitOption, kConfigFileOption},
          .details = sqlDetails,
          .run = runSql};
}

}  // namespace bora::cli
