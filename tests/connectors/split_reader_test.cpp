#include "connectors/split_reader.hpp"

#include <sys/stat.h>

#include <map>
#include <random>

#include <gmock/gmock.h>

#include <bora/error.hpp>

#include "connectors/pending_lines.hpp"
#include "tests/connectors/descriptors.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::internal {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Texts = std::vector<std::string>;

const SplitReader::Options kOneTask{.splitBytes = 1 << 20, .maxLineBytes = 1 << 20, .taskIndex = 0, .taskCount = 1};

Texts readReady(SplitReader& reader, bool mayRead = true) {
  Texts texts;
  for (Line line; reader.next(line, mayRead) == ReadResult::Line;) texts.emplace_back(line.text);
  return texts;
}

Texts linesOf(std::string_view content) {
  const test::TempDir folder;
  const std::vector<Source> sources = inspectSources({folder.write("input", content)});
  SplitReader reader{sources, kOneTask};
  return readReady(reader);
}

/// A random file, and the lines that it was made from, by their offsets.
class RandomText {
 public:
  explicit RandomText(std::mt19937& random) : encoding_(random() % 4) {
    // U+0A0D and U+0D0A hold the bytes of line ends, as does the seam after U+0A00 or U+0100.
    const std::array<std::pair<std::string, std::u16string>, 8> characters{{{"a", u"a"},
                                                                            {" ", u" "},
                                                                            {"é", u"é"},
                                                                            {"\u0a0d", u"\u0a0d"},
                                                                            {"\u0d0a", u"\u0d0a"},
                                                                            {"\u0a00", u"\u0a00"},
                                                                            {"\u0100", u"\u0100"},
                                                                            {"\U0001f40b", u"\U0001f40b"}}};
    if (encoding_ > 0) append("\ufeff", u"\ufeff");
    const bool loneCr = random() % 5 == 0;
    const std::size_t count = (loneCr ? 2 : 0) + (random() % 30);
    for (std::size_t index = 0; index < count; ++index) {
      std::string& line = lines[bytes.size()];
      const bool isLong = index > 1 && random() % 300 == 0;  // longer than a block
      for (std::size_t left = isLong ? 50'000 : random() % 4 * (random() % 8); left > 0; --left) {
        const auto& [narrow, wide] = characters[random() % characters.size()];
        line += narrow;
        append(narrow, wide);
      }
      if (index + 1 == count && !line.empty() && random() % 2 == 0) break;
      if (loneCr || random() % 2 == 0) append("\r", u"\r");
      if (!loneCr) append("\n", u"\n");
    }
  }

  std::string bytes;
  std::map<std::uint64_t, std::string> lines;

 private:
  void append(std::string_view narrow, std::u16string_view wide) {
    if (encoding_ < 2) {
      bytes += narrow;
      return;
    }
    for (const char16_t unit : wide) {
      const auto low = static_cast<char>(unit & 0xff);
      const auto high = static_cast<char>(unit >> 8);
      bytes += encoding_ == 2 ? std::string{low, high} : std::string{high, low};
    }
  }

  std::size_t encoding_;  // UTF-8, the same with a mark, UTF-16LE, UTF-16BE
};

TEST(SplitReader, GivesEachLineOnceForAnyTextSplitSizeAndTaskCount) {
  const test::TempDir folder;
  for (unsigned seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    using Found = std::tuple<std::string, std::uint64_t, std::string>;
    std::vector<Found> expected;
    Texts paths;
    for (std::size_t left = 1 + (random() % 3); left > 0; --left) {
      const RandomText text{random};
      paths.push_back(folder.write(std::to_string(paths.size()), text.bytes));
      for (const auto& [offset, line] : text.lines) expected.emplace_back(paths.back(), offset, line);
    }

    const std::vector<Source> sources = inspectSources(paths);
    SplitReader::Options options = kOneTask;
    options.splitBytes = 1 + (random() % (1U << (random() % 18)));
    options.taskCount = 1 + (random() % 5);
    std::vector<Found> found;
    for (; options.taskIndex < options.taskCount; ++options.taskIndex) {
      SplitReader reader{sources, options};
      const std::ptrdiff_t first = std::ssize(found);
      for (Line line; reader.next(line, true) != ReadResult::Ended;) {
        found.emplace_back(line.position.source->path, line.position.offset, line.text);
        ASSERT_TRUE(reader.split().begin <= line.position.offset && line.position.offset < reader.split().end);
      }
      ASSERT_TRUE(std::is_sorted(found.begin() + first, found.end()));
    }
    std::ranges::sort(found);
    ASSERT_EQ(found, expected);
  }
}

TEST(SplitReader, GivesTheSameLinesHoweverAPipeCutsThem) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random{seed};
    const RandomText text{random};
    test::Channel pipe;
    const std::vector<Source> sources = inspectSources({pipe.readerPath()});
    SplitReader reader{sources, kOneTask};
    std::map<std::uint64_t, std::string> found;
    Line line;
    for (std::string_view rest = text.bytes; !rest.empty();) {
      const std::string_view piece = rest.substr(0, 1 + (random() % (rest.size() > 2000 ? 4000 : 7)));
      pipe.write(piece);
      rest.remove_prefix(piece.size());
      while (reader.next(line, true) == ReadResult::Line) found[line.position.offset] = line.text;
    }
    pipe.closeWriter();
    while (reader.next(line, true) != ReadResult::Ended) found[line.position.offset] = line.text;
    ASSERT_EQ(found, text.lines);
  }
}

TEST(SplitReader, PassesOddBytesOn) {
  EXPECT_THAT(linesOf("caf\xe9\n\na\0b\nx\ry\r\n\xff"s), ElementsAre("caf\xe9", "", "a\0b"s, "x\ry", "\xff"));
  EXPECT_THAT(linesOf(""), IsEmpty());
  EXPECT_THAT(linesOf("\xef\xbb\xbf"), IsEmpty());
  EXPECT_THAT(linesOf("\n"), ElementsAre(""));
}

TEST(SplitReader, ReplacesHalfCharactersOfUtf16) {
  EXPECT_THAT(linesOf("\xff\xfe\x00\xd8x\0\n\0y"s), ElementsAre("\ufffdx", "\ufffd"));
}

TEST(SplitReader, KnowsUtf16WithoutAMarkByItsNuls) {
  EXPECT_THAT(linesOf("w\0o\0r\0d\0s\0\n\0x\0"s), ElementsAre("words", "x"));
  EXPECT_THAT(linesOf("\0w\0o\0r\0d\0s\0\n\0x"s), ElementsAre("words", "x"));
}

TEST(SplitReader, RefusesWhatItWouldMisread) {
  const std::map<std::string, std::string> causes{{"\xff\xfe\0\0x\0\0\0"s, "UTF-32"},
                                                  {"\x28\xb5\x2f\xfd"s, "zstdcat"},
                                                  {"\x1f\x8b\x08\0"s, "gzip data is cut short"},
                                                  {"x\r" + std::string(70'000, 'y') + "\nz", "lone CR"}};
  for (const auto& entry : causes) {
    EXPECT_THAT([&] { linesOf(entry.first); }, ThrowsMessage<Error>(HasSubstr(entry.second)));
  }
}

TEST(SplitReader, GivesUpOnAnEndlessLine) {
  const std::vector<Source> sources = inspectSources({"/dev/zero"});
  SplitReader reader{sources, kOneTask};
  EXPECT_THAT([&] { readReady(reader); }, ThrowsMessage<ValueError>(HasSubstr("line 1 of '/dev/zero' does not fit")));
}

TEST(SplitReader, ReadsAFileThatReportsNoSize) {
  const std::vector<Source> sources = inspectSources({"/proc/self/status"});
  SplitReader reader{sources, kOneTask};
  EXPECT_THAT(readReady(reader), testing::Contains(testing::StartsWith("Pid:")));
}

TEST(SplitReader, WaitsForTheWriterOfAFifo) {
  const test::TempDir folder;
  const std::string path = folder.path() / "fifo";
  ASSERT_EQ(::mkfifo(path.c_str(), 0600), 0);
  const std::vector<Source> sources = inspectSources({path});
  SplitReader reader{sources, kOneTask};
  Line line;
  EXPECT_EQ(reader.next(line, true), ReadResult::Waiting);
  folder.write("fifo", "a\nb");
  EXPECT_THAT(readReady(reader), ElementsAre("a", "b"));
  EXPECT_EQ(reader.next(line, true), ReadResult::Ended);
}

TEST(SplitReader, CanEmptyItsBufferWithoutReadingMore) {
  const test::Channel pipe;
  const std::vector<Source> sources = inspectSources({pipe.readerPath()});
  SplitReader reader{sources, kOneTask};
  pipe.write("a\nb\nhalf");
  Line line;
  ASSERT_EQ(reader.next(line, true), ReadResult::Line);
  pipe.write("\n");
  EXPECT_THAT(readReady(reader, false), ElementsAre("b"));
  EXPECT_THAT(readReady(reader), ElementsAre("half"));
}

TEST(SplitReader, NoticesAFileThatWasCutOrReplaced) {
  const test::TempDir folder;
  const std::vector<Source> sources = inspectSources({folder.write("log", "one\ntwo\n")});
  const auto read = [&] {
    SplitReader reader{sources, kOneTask};
    readReady(reader);
  };
  folder.write("log", "one\n");
  EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("cut short")));
  std::filesystem::rename(folder.write("new", "one\ntwo\n"), sources[0].path);
  EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("replaced")));
}

TEST(SplitReader, RefusesOnePipeGivenTwice) {
  const test::Channel pipe;
  const Texts paths(2, pipe.readerPath());
  EXPECT_THAT([&] { inspectSources(paths); }, ThrowsMessage<Error>(HasSubstr("given twice")));
}

TEST(PendingLines, KnowsTheLowestUnackedOffsetOfEachNamedSplit) {
  const test::TempDir folder;
  const std::vector<Source> sources = inspectSources({folder.write("a/f", "a\nb\nc\n"), folder.write("b/f", "d\n")});
  SplitReader::Options options = kOneTask;
  options.splitBytes = 4;
  SplitReader reader{sources, options};
  PendingLines pending;
  std::vector<MessageId> ids;
  std::map<std::string, Split> splits;
  for (Line line; reader.next(line, true) == ReadResult::Line;) {
    ids.push_back(pending.add(line));
    splits[reader.split().name()] = reader.split();
  }
  ASSERT_THAT(splits, ElementsAre(testing::Key("f/2@0"), testing::Key("f@0"), testing::Key("f@4")));

  EXPECT_EQ(pending.lowestUnackedOffset(splits["f@0"]), 0);
  pending.remove(ids[0]);
  EXPECT_EQ(pending.lowestUnackedOffset(splits["f@0"]), 2);
  pending.remove(ids[1]);
  EXPECT_EQ(pending.lowestUnackedOffset(splits["f@0"]), std::nullopt);
  EXPECT_EQ(pending.lowestUnackedOffset(splits["f@4"]), 4);
  EXPECT_EQ(pending.lowestUnackedOffset(splits["f/2@0"]), 0);
}

TEST(PendingLines, KeepsEachLineOfARunWhateverTheOrderOfAcksAndReplays) {
  std::mt19937 random{1};
  std::string text;
  Texts lines;
  std::vector<std::uint64_t> offsets;
  for (int number = 0; number < 5000; ++number) {
    offsets.push_back(text.size());
    text += lines.emplace_back(random() % 50, static_cast<char>('a' + (number % 26)));
    text += random() % 2 == 0 ? "\n" : "\r\n";
  }
  const test::TempDir folder;
  std::vector<Source> sources = inspectSources({folder.write("f", text)});
  sources[0].unitSeed = 1;
  SplitReader reader{sources, kOneTask};
  PendingLines pending;
  std::map<std::size_t, MessageId> held;
  std::size_t read = 0;
  std::size_t inRuns = 0;
  for (Line line; reader.next(line, true) == ReadResult::Line; line.mostRecords = 1 + (random() % 64)) {
    MessageId id = pending.add(line);
    for (std::size_t left = std::max<std::size_t>(line.records.size(), 1); left > 0; --left) held[read++] = id++;
    inRuns += line.records.size();
    while (held.size() > 30) {
      const auto one = std::next(held.begin(), static_cast<std::ptrdiff_t>(random() % held.size()));
      if (random() % 4 == 0) {
        const PendingLines::Entry& entry = pending.at(one->second);
        ASSERT_EQ(withoutLineEnd(entry.text()), lines[one->first]);
        ASSERT_EQ(entry.position.number, one->first + 1);
        continue;
      }
      pending.remove(one->second);
      held.erase(one);
      ASSERT_EQ(pending.size(), held.size());
      ASSERT_EQ(pending.lowestUnackedOffset(reader.split()), offsets[held.begin()->first]);
    }
  }
  EXPECT_EQ(read, lines.size());
  EXPECT_GT(inRuns, 4000U);
}

TEST(PendingLines, TheLastLinesOfRunsDoNotUseUpTheRoom) {
  const std::string text(internal::Run::kMaxBytes, 'x');
  std::array<internal::Run::Record, 4> records{{{10}, {20}, {30}, {internal::Run::kMaxBytes}}};
  Line run{text, {}};
  run.records = records;
  PendingLines pending;
  for (std::size_t offered = 0; offered < 2 * PendingLines::kMaxBytes; offered += text.size()) {
    ASSERT_TRUE(pending.makeRoomFor(run));
    const MessageId first = pending.add(run);
    for (MessageId id = first + 1; id < first + records.size(); ++id) pending.remove(id);
  }
}

TEST(PendingLines, IsBoundedInBytesButTakesAnyOneLine) {
  const std::string text(PendingLines::kMaxBytes + 1, 'x');
  const Line huge{text, {}};
  const Line small{"x", {}};
  PendingLines pending;
  ASSERT_TRUE(pending.hasRoomFor(huge));
  const MessageId id = pending.add(huge);
  EXPECT_FALSE(pending.hasRoomFor(small));
  pending.remove(id);
  pending.add(small);
  EXPECT_TRUE(pending.hasRoomFor(small));
  EXPECT_FALSE(pending.hasRoomFor(huge));
}

}  // namespace
}  // namespace bora::internal
