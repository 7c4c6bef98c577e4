// The parts that need no child: framing, JSON, the window, and the public constructors.
#include "connectors/shell/held_tuples.hpp"
#include "connectors/shell/input_window.hpp"
#include "connectors/shell/message_reader.hpp"
#include "connectors/shell/message_writer.hpp"
#include "tests/shell/support.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using internal::InputWindow;
using internal::MessageReader;
using internal::ShellMessage;
using testing::ElementsAre;
using testing::HasSubstr;

std::string faultOf(const std::string& output) {
  MessageReader reader{1'000};
  reader.buffer() = output;
  return errorOf([&] { reader.next(); });
}

TEST(ShellMessages, AreFoundWhereverTheOutputIsCut) {
  const std::string output =
      "\n{\"command\": \"emit\",\n \"tuple\": [\"end\", 2], \"anchors\": \"7\"}\nend\n"
      "\r\n {\"command\":\"ack\",\"id\":\"7\"}\r\nend\r\n";
  for (std::size_t step = 1; step <= output.size(); ++step) {
    MessageReader reader{1'000};
    std::vector<std::int64_t> ids;
    for (std::size_t at = 0; at < output.size(); at += step) {
      reader.buffer() += output.substr(at, step);
      while (const ShellMessage* const message = reader.next()) {
        ids.push_back(message->command == ShellMessage::Command::Emit ? message->anchors.at(0) : -message->id);
      }
    }
    EXPECT_THAT(ids, ElementsAre(7, -7)) << step;
  }
}

TEST(ShellMessages, SayWhatIsWrongWithThem) {
  EXPECT_THAT(faultOf("loading...\n"), HasSubstr("wrote 'loading...' to its standard output"));
  EXPECT_THAT(faultOf("{'a': 1}\nend\n"), HasSubstr("{'a': 1}"));
  EXPECT_THAT(faultOf("{\"a\": 1}\nend\n"), HasSubstr("no 'command'"));
  EXPECT_THAT(faultOf("{\"command\": \"emit\"}\nend\n"), HasSubstr("no 'tuple'"));
  EXPECT_THAT(faultOf("{\"command\": \"emit\", \"tuple\": 3}\nend\n"), HasSubstr("'tuple' must be a list"));
  EXPECT_THAT(faultOf("{\"task\": 99999999999}\nend\n"), HasSubstr("'task' is out of range"));
  EXPECT_THAT(faultOf("{\"tuple\":" + std::string(200, '[') + std::string(200, ']') + "}\nend\n"),
              HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(faultOf(std::string(1'001, 'x')), HasSubstr("more than 1000 bytes"));
}

TEST(ShellMessages, TakeWhatStrictJsonDoesNot) {
  MessageReader reader{1'000};
  reader.buffer() = R"({"command":"emit","tuple":[NaN,-Infinity,"Infinity","\udc80",123456789012345678901,")"
                    "a\xff\"],"
                    R"("stream":null,"id": {"id": [123456789012345678901, "},"]} })"
                    "\nend\n";
  const ShellMessage& message = *reader.next();
  EXPECT_THAT(Values(message.values.begin(), message.values.end()),
              ElementsAre(Value{}, Value{}, "Infinity", "\uFFFD", "123456789012345678901", "a\uFFFD"));
  EXPECT_EQ(message.stream, "default");
  EXPECT_EQ(message.idAsWritten(), R"({"id": [123456789012345678901, "},"]})");
}

TEST(ShellMessages, AreAcksOfTheSameIdHoweverTheyAreWritten) {
  MessageReader reader{1'000};
  for (const char* const rest : {R"("id":"12"})", R"("id":12})", R"("id":"12","finished":false})", R"("id":"12" })"}) {
    ((reader.buffer() += R"({"command":"ack",)") += rest) += "\nend\n";
    const ShellMessage& message = *reader.next();
    EXPECT_EQ(message.command, ShellMessage::Command::Ack) << rest;
    EXPECT_EQ(message.id, 12) << rest;
  }
  EXPECT_THAT(faultOf("{\"command\":\"ack\",\"id\":\"12\"}x\nend\n"), HasSubstr("is not a message"));
}

TEST(ShellMessages, AreWrittenInAscii) {
  const Values values{"é\n\"🌬\xff", 2.0,
                      1e300,         std::nan(""),
                      UINT64_MAX,    Bytes{std::byte{255}},
                      Time{1500ms},  std::map<int, double>{{1, 3.0}}};
  std::string json;
  internal::appendJsonValue(json, Value{values}.encoded());
  EXPECT_EQ(json, R"(["\u00e9\u000a\"\ud83c\udf2c\ufffd",2.0,1e+300,null,18446744073709551615,"/w==",)"
                  R"("1970-01-01T00:00:01.5Z",{"1":3.0}])");
}

/// Fills the window again and again, for a child that takes `each` for a tuple.
void drive(InputWindow& window, InputWindow::Clock::duration each) {
  InputWindow::Clock::time_point now;
  for (int round = 0; round < 30; ++round) {
    while (window.admits(false)) window.noteSent(false);
    ASSERT_TRUE(window.needsPacing(true));
    window.noteHeartbeat(InputWindow::Purpose::Pacing, now);
    now += each * (window.lastSent() - window.lastReached());
    window.noteSync(now);
  }
}

TEST(InputWindow, FollowsTheSpeedOfTheChild) {
  InputWindow window{500, 0};
  EXPECT_EQ(window.size(), 1);
  drive(window, 1us);
  EXPECT_EQ(window.size(), 500);
  drive(window, 5ms);
  EXPECT_EQ(window.size(), 10);
  drive(window, 3s);
  EXPECT_EQ(window.size(), 1);
}

TEST(InputWindow, KeepsALoneTupleApart) {
  InputWindow window{500, 0};
  drive(window, 1us);
  window.noteSent(false);
  EXPECT_FALSE(window.admits(true));
  window.noteSettled(window.lastSent());
  ASSERT_TRUE(window.admits(true));
  window.noteSent(true);
  EXPECT_FALSE(window.admits(false));
  window.noteSettled(window.lastSent());
  EXPECT_TRUE(window.admits(false));
}

TEST(HeldTuples, AreFoundAmongGaps) {
  internal::HeldTuples held;
  for (std::int64_t number = 1; number <= 10'000; ++number) {
    held.add(number, {});
    if (number % 1'000 != 1) held.remove(number);
  }
  held.remove(1);
  EXPECT_EQ(held.oldestNumber(), 1'001);
  EXPECT_EQ(held.size(), 9U);
  for (std::int64_t number = -1; number <= 10'000; ++number) {
    ASSERT_EQ(held.find(number) != nullptr, number > 1 && number % 1'000 == 1) << number;
  }
  int later = 0;
  held.forEachFrom(7'001, [&](const Tuple&) { ++later; });
  EXPECT_EQ(later, 3);
}

struct Exposed : ShellBolt {
  explicit Exposed(const ShellBolt& bolt) : ShellBolt(bolt) {}
  using ShellBolt::program;
};

TEST(ShellConstructors, TakeTwoWordsForTwoWords) {
  const Exposed split{ShellBolt{{"python3", "split.py"}, {"word"}}};
  EXPECT_THAT(split.program().command, ElementsAre("python3", "split.py"));
  EXPECT_THAT(split.program().streams.at(0).fields, ElementsAre("word"));

  const Exposed count{ShellBolt{{"./count"}, {"word", "count"}}};
  EXPECT_THAT(count.program().command, ElementsAre("./count"));
  EXPECT_THAT(count.program().streams.at(0).fields, ElementsAre("word", "count"));

  const Exposed sink{ShellBolt{{"python3", "sink.py"}}};
  EXPECT_THAT(sink.program().command, ElementsAre("python3", "sink.py"));
  EXPECT_TRUE(sink.program().streams.empty());
}

TEST(ShellConstructors, RefuseWhatNoProcessCanBeGiven) {
  EXPECT_THAT(errorOf([] { return ShellSpout{{}, {"n"}}; }), HasSubstr("needs a program"));
  EXPECT_THAT(errorOf([] { return ShellBolt{{"sh", std::string(1, '\0')}}; }), HasSubstr("null byte"));
  EXPECT_THAT(errorOf([] { ShellBolt{{"sh"}}.setEnv("A=B", "c"); }), HasSubstr("'A=B' cannot be the name"));
}

}  // namespace
}  // namespace bora::test
