#include <bora/socket_sink.hpp>
#include <bora/socket_spout.hpp>

#include "tests/sockets/peer.hpp"
#include "tests/support/text.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using testing::EndsWith;
using testing::HasSubstr;

/// Emits a number each time that `allowed` rises, and finishes after `count`.
ScriptedSpout onCue(const std::atomic<std::uint64_t>& allowed, std::uint64_t count) {
  return ScriptedSpout{{.next = [&allowed, count, next = std::uint64_t{0}](SpoutCollector& out) mutable {
    if (next == count) return out.finish();
    if (next == allowed) return;
    out.emitReliable(next, next);
    ++next;
  }}};
}

/// Emits `count` texts that are each more than a server's buffer holds.
ScriptedSpout bulky(std::uint64_t count) {
  return ScriptedSpout{{.next = [count, next = std::uint64_t{0}](SpoutCollector& out) mutable {
    if (next == count) return out.finish();
    out.emitReliable(next, std::string(600'000, static_cast<char>('a' + (next % 26))));
    ++next;
  }}};
}

class SocketSinkTest : public testing::Test {
 protected:
  template <class Source>
  LocalCluster& start(const Source& spout, const SocketSink& sink) {
    builder_.setSpout("input", spout);
    builder_.setBolt("sink", sink).shuffleGrouping("input");
    return cluster_.emplace(builder_, config_);
  }

  [[nodiscard]] SocketSink sink() const { return {kLoopback, server_.port()}; }
  ComponentStats stats() { return statsOf(*cluster_, "sink"); }

  Server server_;
  std::atomic<std::uint64_t> allowed_ = 0;
  TopologyBuilder builder_;
  Config config_;
  std::optional<LocalCluster> cluster_;
};

TEST_F(SocketSinkTest, WritesJsonLines) {
  start(ListSpout{{"word", "n"}, {{"a\nb", 1}, {"c", 2.5}}}, SocketSink{"localhost", server_.port()});
  EXPECT_EQ(server_.accept().receive(), "{\"word\":\"a\\nb\",\"n\":1}\n{\"word\":\"c\",\"n\":2.5}\n");
  EXPECT_EQ(cluster_->wait().spouts.acked, 2);
}

TEST_F(SocketSinkTest, WritesOneLineForEachText) {
  start(ListSpout{{"id", "text"}, {{1, "plain"}, {2, "forged\nline\r"}, {3, ""}, {4, 42}, {5, Value{}}}},
        sink().text("text"));
  EXPECT_EQ(server_.accept().receive(), "plain\nforged\\nline\\r\n\n42\nnull\n");
}

TEST_F(SocketSinkTest, WritesAllBeforeItEndsWithoutAcksToo) {
  config_.set("topology.guarantee", "at-most-once");
  start(numbers(60'000), sink().text("n"));
  EXPECT_TRUE(server_.accept().receive() == numberedLines(60'000));
}

TEST_F(SocketSinkTest, WaitsForAServerWithoutTimingOut) {
  Server late{false};
  config_.setMessageTimeoutSecs(1);
  start(numbers(10), SocketSink{kLoopback, late.port()}.text("n"));
  ASSERT_TRUE(eventually([&] { return stats().errors >= 5; }));  // after 1.5 s
  EXPECT_EQ(stats().acked, 0);
  late.listen();
  EXPECT_EQ(late.accept().receive(), numberedLines(10));
  EXPECT_EQ(cluster_->wait().spouts.failed, 0);
}

// The first write after the close succeeds, and the next would raise SIGPIPE.
TEST_F(SocketSinkTest, SendsAgainWhatAClosedConnectionSwallowed) {
  const std::string log = logOf([&] {
    start(onCue(allowed_, 100), sink().text("n"));
    Peer first = server_.accept();
    allowed_ = 1;
    EXPECT_EQ(first.receive(1), "0\n");
    EXPECT_TRUE(eventually([&] { return stats().acked == 1; }));
    first.close();
    allowed_ = 100;
    EXPECT_EQ("0\n" + server_.accept().receive(), numberedLines(100));
    EXPECT_EQ(cluster_->wait().spouts.acked, 100);
  });
  EXPECT_THAT(log, HasSubstr("lost the connection with 127.0.0.1:" + std::to_string(server_.port())));
}

TEST_F(SocketSinkTest, SendsALineThatWasCutShortAgainWhole) {
  start(bulky(2), sink().text("n"));
  Peer stalled = server_.accept();
  ASSERT_TRUE(eventually([&] { return stats().executed == 2; }));
  EXPECT_EQ(stats().acked, 0);
  stalled.reset();
  EXPECT_TRUE(server_.accept().receive() == std::string(600'000, 'a') + '\n' + std::string(600'000, 'b') + '\n');
}

TEST_F(SocketSinkTest, ServesAServerThatTalksOrHasStoppedTalking) {
  start(onCue(allowed_, 3), sink().text("n"));
  Peer peer = server_.accept();
  peer.send(std::string(std::size_t{8} << 20, '?'));
  peer.stopSending();
  allowed_ = 3;
  EXPECT_EQ(peer.receive(), numberedLines(3));
  EXPECT_EQ(stats().errors, 0);
}

TEST_F(SocketSinkTest, CanBeKilledBehindAStalledServer) {
  start(bulky(kEndless), sink());
  const Peer stalled = server_.accept();
  ASSERT_TRUE(eventually([&] { return stats().executed >= 4; }));  // by which it has had to wait for room
  cluster_->kill();
  EXPECT_TRUE(cluster_->waitFor(kPatience));
  EXPECT_EQ(stats().acked, 0);
}

TEST_F(SocketSinkTest, FailsTuplesThatItHasNoRoomFor) {
  const std::string log = logOf([&] {
    const Values large{std::string(std::size_t{12} << 20, 'x')};
    start(ListSpout{{"n"}, {large, large, large, large}}, sink().text("n"));
    EXPECT_TRUE(eventually([&] { return stats().failed > 0; }));
    cluster_.reset();
  });
  EXPECT_THAT(log, HasSubstr("has not taken the last 3 lines"));
}

TEST_F(SocketSinkTest, FeedsASocketSpout) {
  const CaptureBolt capture;
  TopologyBuilder reading;
  reading.setSpout("socket", SocketSpout::listen(0).finishAtEof());
  reading.setBolt("capture", capture).shuffleGrouping("socket");
  LocalCluster reader{reading};
  int port = 0;
  ASSERT_TRUE(eventually([&] { return (port = static_cast<int>(statsOf(reader, "socket").metrics["port"])) != 0; }));

  start(numbers(20'000), SocketSink{kLoopback, port}.text("n")).wait();
  reader.wait();
  std::string text;
  for (const Tuple& tuple : capture.tuples()) text += tuple.get<std::string>(0) + '\n';
  EXPECT_TRUE(text == numberedLines(20'000));
}

TEST_F(SocketSinkTest, RefusesWrongSettings) {
  EXPECT_THAT(errorOf([] { SocketSink(kLoopback, -1); }), EndsWith("port must be from 1 to 65535, not -1"));
  EXPECT_THAT(errorOf([&] { start(ListSpout{{"line"}, {}}, sink().text("lien")); }), HasSubstr("did you mean 'line'"));
}

}  // namespace
}  // namespace bora::test
