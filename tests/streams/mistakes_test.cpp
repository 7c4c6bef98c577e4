// Runs the compiler on wrong programs. Each mistake must give one error, in plain words.
#include <array>
#include <span>
#include <sstream>

#include <gtest/gtest.h>

#include "tests/support/process.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {
namespace {

constexpr std::string_view kPrelude = R"(
#include <bora/streams.hpp>
using namespace std::chrono_literals;
struct Sale { std::string shop; int amount; };
struct Opaque { void* handle; };
struct Tree { std::vector<Tree> children; };
extern bora::StreamBuilder streams;
extern bora::Stream<Sale> sales;
extern bora::Stream<std::string_view> words;
)";

struct Mistake {
  std::string_view statement;
  std::string_view message;
};

// Most go on after the mistake, with calls that would be wrong too if they were looked at.
constexpr std::array kMistakes{
    Mistake{"sales.map([](int n) { return n; }).filter([](auto x) { return x.absent; }).keyBy()"
            ".window(bora::Tumbling{1s}).trigger({.earlyCount = 1}).countByKey().fields({\"a\", \"b\"}).print()",
            "map needs a copyable function that takes the stream's element and returns a value"},
    Mistake{"sales.filter(&Sale::shop).flatMap<int>(0).print()", "filter needs"},
    Mistake{"bora::Stream<int> numbers = sales.flatMap(&Sale::amount); sales.merge(sales.flatMap(&Sale::amount))",
            "flatMap needs"},
    Mistake{"sales.eventTime(&Sale::amount, 1s).window(bora::Tumbling{1s}).countByKey()", "eventTime needs"},
    Mistake{"auto [yes, no] = sales.branch(&Sale::shop); yes.print()", "branch needs"},
    Mistake{"sales.merge(words).print()", "merge needs streams whose elements have the same type"},
    Mistake{"sales.keyBy([](int) { return 1; }).join<bora::JoinKind::Left>(words.keyBy(), 0s, 1s)", "keyBy needs"},
    Mistake{"sales.keyBy(&Sale::amount).join(words.keyBy(), 0s, 1s).print()", "a key of the same type"},
    Mistake{"sales.map([](Sale) { return Opaque{}; }).shuffle().print()", "cannot go from one task to another"},
    Mistake{"words.keyBy().reduce([](auto a, auto) { return a; }).print()", "std::string, not std::string_view"},
    Mistake{"words.keyBy().aggregate<int>([](int n, auto) { return n + 1; }, std::plus<int>{}).print()",
            "that return nothing"},
    Mistake{"words.keyBy().aggregate<int>([](int n, auto) { ++n; }, [](int& n, int more) { n += more; })", "add(A&"},
    Mistake{"sales.keyBy(&Sale::shop).process<int, int>([](Sale) {}).print()", "process<Out, State> needs"},
    Mistake{"sales.keyBy(&Sale::shop).within(0.1).mean(&Sale::shop).print()", "returns a number"},
    Mistake{"sales.forEach([owner = std::make_unique<int>()](Sale) {})", "forEach needs a copyable function"},
    Mistake{"bora::Decoder in{\"\"}; bora::StructCodec<Tree>::decode(in)", "does not contain itself"},
    Mistake{"streams.source<int>(\"id\", 5).map([](int n) { return n; }).print()", "source needs a spout"},
};

std::size_t occurrences(std::string_view text, std::string_view part) {
  std::size_t count = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

ProcessResult compile(std::span<const Mistake> mistakes) {
  std::ostringstream program;
  program << kPrelude;
  for (const Mistake& mistake : mistakes) {
    program << "void mistake" << &mistake - mistakes.data() << "() { " << mistake.statement << "; }\n";
  }
  const TempDir folder;
  folder.write("wrong.cpp", program.str());
  std::vector<std::string> command{BORA_COMPILER, "-std=c++20", "-fsyntax-only", "wrong.cpp"};
  std::istringstream folders{BORA_INCLUDE_FOLDERS};
  for (std::string path; std::getline(folders, path, ':');) {
    if (!path.empty()) command.push_back("-I" + path);
  }
  return runProcess(command, {.directory = folder.path(), .environment = {"LC_ALL=C"}});
}

TEST(StreamMistakes, OneGivesAFewLinesThatNameItsPlace) {
  const ProcessResult result = compile(std::span{kMistakes}.first(1));
  EXPECT_NE(result.status, 0);
  EXPECT_EQ(occurrences(result.err, "error:"), 1U) << result.err;
  EXPECT_GT(occurrences(result.err, "wrong.cpp:10:"), 0U) << result.err;
  EXPECT_LE(occurrences(result.err, "\n"), 12U) << result.err;
}

TEST(StreamMistakes, EachGivesOneErrorInPlainWords) {
  const ProcessResult result = compile(kMistakes);
  for (const Mistake& mistake : kMistakes) EXPECT_GT(occurrences(result.err, mistake.message), 0U) << mistake.statement;
  EXPECT_EQ(occurrences(result.err, "error:"), kMistakes.size()) << result.err;
  EXPECT_LE(occurrences(result.err, "\n"), 12 * kMistakes.size()) << result.err;
  EXPECT_LE(result.err.size(), 1500 * kMistakes.size()) << result.err;
}

}  // namespace
}  // namespace bora::test
