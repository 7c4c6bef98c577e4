// Rows are each read once, however their files are split, shared and resumed.
#include <random>

#include <bora/file_spout.hpp>

#include "connectors/boundary_book.hpp"
#include "connectors/feed.hpp"
#include "tests/connectors/file_support.hpp"

namespace bora::test {
namespace {

using namespace internal;

/// Files with the columns "n", which counts through them all, and "text", which looks like rows itself.
class RandomFiles {
 public:
  RandomFiles(std::mt19937& random, unsigned mostRows) : random_(random) {
    for (std::size_t left = 1 + (random() % 3); left > 0; --left) {
      const auto kind = random() % 6;
      const std::string text = kind < 4 ? csv(random() % mostRows) : json(random() % mostRows, kind == 4);
      const std::string name = "in/" + std::to_string(9 - left) + (kind < 4 ? ".csv" : ".json");
      folder.write(name, random() % 5 == 0 ? gzipped(text) : text);
    }
  }

  [[nodiscard]] std::string path() const { return folder.path() / "in"; }

  TempDir folder;
  std::vector<std::string> texts;

 private:
  /// Adds a text, and returns it with its quotes and line ends spelled in those ways.
  std::string newText(std::string_view quote, std::string_view lineEnd) {
    std::string& text = texts.emplace_back("x");
    std::string spelled = text;
    for (std::size_t left = random_() % 8; left > 0; --left) {
      constexpr std::array<std::string_view, 7> kPieces{"\"", "\n", "\n", ",", "7,y", "},{", "z"};
      const std::string_view piece = kPieces[random_() % kPieces.size()];
      text += piece;
      spelled += piece == "\"" ? quote : piece == "\n" ? lineEnd : piece;
    }
    text += 'x';
    return spelled + 'x';
  }

  std::string csv(std::size_t rows) {
    const std::string end = random_() % 2 == 0 ? "\n" : "\r\n";
    std::string text = random_() % 4 == 0 ? "\xef\xbb\xbfn,text" : "n,text";
    for (; rows > 0; --rows) {
      do text += end;
      while (random_() % 5 == 0);
      text += std::to_string(texts.size());
      text += ",\"" + newText("\"\"", "\n") + '"';
    }
    return random_() % 2 == 0 ? text + end : text;
  }

  std::string json(std::size_t rows, bool isArray) {
    std::string text = isArray ? "[" : "";
    for (; rows > 0; --rows) {
      text += R"({"n": )" + std::to_string(texts.size());
      text += R"(, "text": ")" + newText("\\\"", "\\n") + "\"}";
      if (isArray && rows > 1) text += ',';
      text.append((isArray ? 0 : 1) + (random_() % 2), '\n');
    }
    return isArray ? text + "]" : text;
  }

  std::mt19937& random_;
};

const std::vector<Column> kColumns{{"n", ColumnType::Integer}, {"text", ColumnType::Text}};

/// Reads a random number of rows, and saves the progress up to one that it then holds. Returns whether it ended.
bool liveOnce(const FeedOptions& options, std::mt19937& random, SplitProgress& saved, std::vector<Texts>& found) {
  const PendingLines pending;
  const std::unique_ptr<Feed> feed = boundedFeed(options, pending);
  Line line;
  ReadResult result{};
  for (std::size_t left = random() % 40; (result = feed->next(line, true)) != ReadResult::Ended;) {
    if (result != ReadResult::Line) continue;
    if (left-- == 0) break;
    if (line.fault != nullptr) throw Error{line.fault->describe(*line.position.source)};
    Decoder values{line.row.values};
    Texts& texts = found.at(values.readUnsigned());
    texts.emplace_back(values.readString());
  }
  feed->saveProgress(saved, result == ReadResult::Line ? &line : nullptr);
  return result == ReadResult::Ended;
}

TEST(RowSplits, GiveEachRowOnceForAnySplitSizeTaskCountsAndStops) {
  for (unsigned seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    BoundaryBook boundaries;
    for (unsigned task = 0; task < seed % 4; ++task) boundaries.addTask();
    const RowPlan plan{{{}, kColumns}, true, &boundaries};
    std::mt19937 random{seed};
    const RandomFiles files{random, 60};
    std::vector<Texts> found(files.texts.size());
    SplitProgress saved;
    for (bool ended = false; !ended;) {
      const SplitProgress restored = saved;
      FeedOptions options;
      options.paths = {files.path()};
      options.reading = {.splitBytes = 1 + (random() % (1U << (random() % 11))),
                         .maxLineBytes = 1000,
                         .taskIndex = 0,
                         .taskCount = 1 + (random() % 4),
                         .progress = &restored,
                         .report = [](std::string_view text) { ADD_FAILURE() << text; },
                         .rows = &plan};
      ended = true;
      for (; options.reading.taskIndex < options.reading.taskCount; ++options.reading.taskIndex) {
        ended = liveOnce(options, random, saved, found) && ended;
      }
    }
    for (std::size_t row = 0; row < found.size(); ++row)
      ASSERT_EQ(found[row], Texts{files.texts[row]}) << "row " << row;
  }
}

TEST(RowSplits, KillsUnderExactlyOnceGiveWhatOneCleanPassDoes) {
  for (unsigned seed = 0; seed < 4; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    const RandomFiles files{random, 8000};
    const FileSpout spout = FileSpout{files.path()}.columns(kColumns).splitBytes(100 + (random() % 100'000));
    const std::vector<Values> clean = rowsOf(spout);
    ASSERT_EQ(numbersIn(clean), range(0, static_cast<int>(files.texts.size())));

    const std::filesystem::path out = files.folder.path() / "out";
    for (int kills = 3; kills >= 0; --kills) {
      TopologyBuilder builder;
      builder.setSpout("input", kills > 0 ? FileSpout{spout}.rate(50'000) : spout,
                       static_cast<int>(1 + (random() % 4)));
      builder.setBolt("sink", FileSink{out}).shuffleGrouping("input");
      LocalCluster cluster{builder, exactlyOnce(files.folder.path() / "state", 1)};
      if (kills == 0) {
        cluster.wait();
        break;
      }
      const std::uint64_t checkpoints = 1 + (random() % 3);
      ASSERT_TRUE(
          eventually([&] { return cluster.stats().checkpoints.committed >= checkpoints || cluster.waitFor({}); }));
      cluster.kill();
    }
    std::vector<Values> rows = rowsOf(FileSpout{out}.columns(kColumns));
    std::ranges::sort(rows, {}, [](const Values& row) { return row[0].as<int>(); });
    EXPECT_TRUE(rows == clean) << rows.size() << " rows for " << clean.size();
  }
}

TEST(RowSplits, ATaskNeedNotSkipWhatAnotherHasBegunUnlessTheFileHasChanged) {
  const TempDir folder;
  const std::string path = folder.write("in.csv", numbered(0, 600'000));
  BoundaryBook boundaries;
  boundaries.addTask();
  boundaries.addTask();
  const RowPlan plan{{{}, {{"n", ColumnType::Integer}}}, true, &boundaries};
  const std::vector<Source> sources = inspectSources({path}, &plan.records.format);
  constexpr std::uint64_t kSplitBytes = 1'500'000;
  SplitReader reader{sources,
                     {.splitBytes = kSplitBytes, .maxLineBytes = 100, .taskIndex = 0, .taskCount = 2, .rows = &plan}};
  Line line;
  ASSERT_EQ(reader.next(line, true), ReadResult::Line);
  const OpenSource file{sources[0]};
  EXPECT_EQ(boundaries.find(file.version(), kSplitBytes), numbered(0, 600'000).find('\n', kSplitBytes - 1) + 1);
  EXPECT_EQ(boundaries.find(file.version(), kSplitBytes - 1), 0U);
  append(path, "7\n");
  EXPECT_EQ(boundaries.find(file.version(), kSplitBytes), 0U);
}

TEST(RowSplits, AReaderThatSkipsFarReturnsOnTheWay) {
  const TempDir folder;
  const RowPlan plan{{{}, {{"n", ColumnType::Integer}}}, true};
  const std::vector<Source> sources =
      inspectSources({folder.write("in.csv", numbered(0, 600'000))}, &plan.records.format);
  SplitReader reader{
      sources, {.splitBytes = sources[0].size - 7, .maxLineBytes = 100, .taskIndex = 1, .taskCount = 2, .rows = &plan}};
  Line line;
  int returns = 0;
  while (reader.next(line, true) == ReadResult::Busy) ++returns;
  EXPECT_GE(returns, 2);
  EXPECT_EQ(line.text, "599999\n");
}

}  // namespace
}  // namespace bora::test
