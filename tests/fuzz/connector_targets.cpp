// Saved state that restore_targets.cpp cannot resume from, since it names paths or belongs to a spout that never ends.
#include <bora/file_sink.hpp>
#include <bora/state.hpp>
#include <bora/testing.hpp>

#include "connectors/file_watch.hpp"
#include "connectors/kafka/scout.hpp"
#include "connectors/part_files.hpp"
#include "tests/durability/fake_file_system.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/temp_dir.hpp"
#include "tests/support/waiting.hpp"
#include "worker/local_run.hpp"

namespace bora::fuzz {
namespace {

using internal::FollowedFile;
using internal::Part;
using internal::kafka::Position;
using Parts = std::vector<Part>;

/// What an earlier attempt has left. Each file holds its own name. The sink now writes to "out".
const Parts kLeftParts{{"out", "part-1.csv", 10, false},
                       {"out", "part-2.csv", 4, true},
                       {"old", "part-3.csv", 10, false},
                       {"old", "part-4.csv", 10, true}};

/// Leaves a checkpoint with these parts, in the place of a `FileSink`.
class PartSaver final : public BasicBolt {
 public:
  explicit PartSaver(Parts parts) : parts_(std::move(parts)) {}

  void prepare(TaskContext& context) override { *context.state().byTask<Part>("files") = parts_; }
  void execute(const Tuple& /*in*/, BasicCollector& /*out*/) override {}

 private:
  Parts parts_;
};

/// From the last checkpoint on `disk`, if there is one. Returns whether the run succeeds.
template <class Sink>
bool runSink(const Sink& sink, std::vector<Values> rows, test::FakeFileSystem& disk) {
  TopologyBuilder builder;
  builder.setSpout("rows", ListSpout{{"word"}, std::move(rows)});
  builder.setBolt("sink", sink).globalGrouping("rows");
  Config config;
  config.set("state.dir", "/state").set("topology.guarantee", "exactly-once").set("topology.max.replays", 0);
  internal::LocalRun run{std::make_shared<const internal::Topology>(builder, config), {.disk = &disk}};
  require(run.waitFor(test::kPatience), "the sink's topology ends");
  return !run.failure();
}

int committedFilesWith(std::string_view text, const std::filesystem::path& folder) {
  int count = 0;
  for (const std::filesystem::path& file : std::filesystem::directory_iterator{folder}) {
    if (!file.filename().native().starts_with('.') && test::readFile(file).find(text) != std::string::npos) ++count;
  }
  return count;
}

bool readSinkState(Input input) {
  std::optional<Parts> parts = unlessRefused<ValueError>([&] {
    Decoder in{input.rest()};
    return Codec<Parts>::decode(in);
  });
  if (!parts) return false;
  // No input may lead the sink out of the scratch folder.
  const std::filesystem::path around = scratchFolder() / "sink";
  for (Part& part : *parts)
    part.folder = around / (part.folder == "out" || part.folder == "old" ? part.folder : "gone");
  std::filesystem::remove_all(around);
  for (const Part& left : kLeftParts) scratchFile("sink" / left.hiddenPath(), left.name);

  test::FakeFileSystem disk;
  require(runSink(PartSaver{*parts}, {}, disk), "parts that were read can be saved");
  const bool hasSucceeded = runSink(FileSink{around / "out"}, {{"news"}}, disk);
  for (const Part& left : kLeftParts) {
    const bool isHidden = exists(around / left.hiddenPath());
    const std::filesystem::path file = around / (isHidden ? left.hiddenPath() : left.finalPath());
    require(exists(file) && test::readFile(file) == left.name, "a file of another run is revealed or left as it is");
  }
  require(!hasSucceeded || committedFilesWith("news", around / "out") == 1, "a new row is committed once");
  return hasSucceeded;
}

Seeds sinkStateSeeds() {
  const Parts movedAndLost{{"moved", "part-1.csv", 10, false}, {"old", "part-5.csv", 1, true}};
  return {std::string{Value{kLeftParts}.encoded().bytes}, std::string{Value{movedAndLost}.encoded().bytes}};
}

bool readKafkaProgress(Input input) {
  const auto tasks = unlessRefused<StateError>([&] { return internal::kafka::taskCountOfMarker(input.rest()); });
  require(tasks.value_or(1) > 0, "a marker is of one task or more");
  const auto decode = [](std::string_view text) { return Position::parse("topic:0", std::string{text}); };
  return survivesRewriting<StateError>(input.rest(), decode, std::mem_fn(&Position::text)) || tasks;
}

Seeds kafkaProgressSeeds() {
  return {Position{}.text(), Position{120, Time{}, 1'700'000'000'000}.text(), internal::kafka::startMarker(1, 2)};
}

/// Each line is an entry's name, "=" and its text. The paths are never opened, since nothing is scanned.
bool readFollowedProgress(Input input) {
  SplitProgress progress;
  while (!input.rest().empty()) {
    Input entry{input.upTo("\n")};
    const std::string name{entry.upTo("=")};
    progress[name] = entry.rest();
  }
  const internal::FeedOptions options{
      .paths = {},
      .reading = {.splitBytes = 1, .maxLineBytes = 1, .taskIndex = 1, .taskCount = 2, .progress = &progress},
      .component = "lines"};
  const internal::PendingLines pending{};
  std::optional<internal::FileWatch> watch;
  if (!unlessRefused<StateError>([&] { watch.emplace(options, pending); })) return false;
  for (FollowedFile& file : watch->files()) file.isSaved = false;
  SplitProgress saved;
  watch->saveProgress(saved, nullptr);
  require(saved.size() == watch->files().size(), "each followed file has an entry of its own");
  for (const auto& [name, text] : saved) {
    require(progress.contains(name), "a followed file keeps its entry");
    const FollowedFile file = FollowedFile::parse(text);
    requireSame(text, file.progressAt(file.offset), "a followed file's progress is read back the same");
  }
  return !saved.empty();
}

Seeds followedProgressSeeds() {
  std::string entries;
  for (const std::uint64_t slot : {0U, 1U, 3U}) {
    FollowedFile file;
    file.source.setPath("/logs/a b.log");
    file.source.deal = slot;
    file.offset = 120;
    entries += std::string{internal::kFollowedPrefix} + std::to_string(slot) + '=' + file.progressAt(120) + '\n';
  }
  return {entries};
}

}  // namespace

Targets connectorTargets() {
  return {{"file_sink", readSinkState, sinkStateSeeds},
          {"kafka_progress", readKafkaProgress, kafkaProgressSeeds},
          {"followed_progress", readFollowedProgress, followedProgressSeeds}};
}

}  // namespace bora::fuzz
