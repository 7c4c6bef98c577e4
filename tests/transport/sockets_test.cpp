// RPC and the mesh, on real sockets.
#include "transport/sockets.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <future>
#include <random>

#include "tests/transport/support.hpp"
#include "transport/frame.hpp"
#include "transport/mesh.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using namespace bora::test;
using Code = RpcError::Code;
using Texts = std::vector<std::string>;

/// A port that takes connections and says nothing, like that of a frozen process.
struct MutePort {
  MutePort() {
    sockaddr_in name{};
    name.sin_family = AF_INET;
    name.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof name;
    auto* generic = reinterpret_cast<sockaddr*>(&name);
    if (::bind(socket.get(), generic, size) != 0 || ::listen(socket.get(), 8) != 0) throwErrno("listen");
    ::getsockname(socket.get(), generic, &size);
    address.port = ntohs(name.sin_port);
  }

  Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  Address address = kAnyPort;
};

std::string echo(std::string_view method, std::string_view body) {
  if (method == "missing") throw RpcError{Code::NotFound, "no such thing"};
  if (method == "nested") throw RpcError{Code::Unreachable, "another server is away"};
  if (method == "bug") throw std::logic_error{"a bug"};
  if (method == "double") return std::string{body}.append(body);
  return std::string{body};
}

struct Rpc : testing::Test {
  Secret secret = newSecret();
};

TEST_F(Rpc, CarriesBodiesUpToTheLimit) {
  const RunningServer server{secret, echo, {"localhost", 0}};
  RpcClient client{secret, server.address()};
  EXPECT_EQ(client.call("", "", kPatience), "");
  const std::string largest(kMaxRpcBytes, 'x');
  EXPECT_TRUE(client.call("echo", largest, kPatience) == largest);
  EXPECT_THAT([&] { client.call("echo", largest + 'x', kPatience); }, throwsRpc(Code::Refused, "the request has"));
  EXPECT_THAT([&] { client.call("double", largest, kPatience); }, throwsRpc(Code::Refused, "the reply has"));
}

TEST_F(Rpc, ThrowsAHandlersErrorInTheCaller) {
  const RunningServer server{secret, echo};
  RpcClient client{secret, server.address()};
  EXPECT_THAT([&] { client.call("missing", "", kPatience); }, throwsRpc(Code::NotFound, "no such thing"));
  EXPECT_THAT([&] { client.call("nested", "", kPatience); }, throwsRpc(Code::Refused, "another server"));
  EXPECT_THAT([&] { client.call("bug", "", kPatience); }, throwsRpc(Code::Refused, "a bug"));
  EXPECT_EQ(client.call("echo", "fine", kPatience), "fine");
}

TEST_F(Rpc, NamesWhyAServerCannotBeUsed) {
  const RunningServer server{secret, echo};
  const auto call = [](const Secret& key, const Address& address, std::chrono::milliseconds timeout = 1h) {
    return [=] { RpcClient(key, address).call("echo", "", timeout); };
  };
  EXPECT_THAT(call(newSecret(), server.address()), throwsRpc(Code::WrongSecret));
  const Address closed = MutePort{}.address;
  EXPECT_THAT(call(secret, closed), throwsRpc(Code::Unreachable, "refused"));
  const MutePort frozen;
  EXPECT_THAT(call(secret, frozen.address, 50ms), throwsRpc(Code::Unreachable, "does not answer"));
  EXPECT_THAT([&] { RpcServer(secret, server.address(), echo); }, throwsError("already in use"));
}

TEST_F(Rpc, NeverSendsAFailedRequestLater) {
  const Address address = MutePort{}.address;
  RpcClient client{secret, address};
  for (int round = 0; round < 3; ++round) {
    EXPECT_THROW(client.call("echo", "failed", kPatience), RpcError);
    std::string seen;
    const RunningServer server{secret, [&](auto, std::string_view body) { return seen += body; }, address};
    EXPECT_EQ(client.call("echo", "wanted", kPatience), "wanted");
  }
}

TEST_F(Rpc, NeverTakesALateReplyForTheNext) {
  Gate gate;
  const RunningServer server{secret, [&](std::string_view method, std::string_view body) {
                               if (method == "slow") gate.pass();
                               return std::string{body};
                             }};
  RpcClient client{secret, server.address()};
  client.call("quick", "", kPatience);
  EXPECT_THAT([&] { client.call("slow", "first", 20ms); }, throwsRpc(Code::TimedOut));
  gate.open();
  EXPECT_EQ(client.call("quick", "second", kPatience), "second");
}

TEST_F(Rpc, FailsAtOnceWhenTheServerGoesAway) {
  std::optional<ServerSocket> server{std::in_place, zmq::socket_type::router, CurveKeys{secret}, kAnyPort, 100, 10};
  RpcClient client{secret, server->address()};
  auto call = std::async(std::launch::async, [&] {
    EXPECT_THAT([&] { client.call("echo", "", 1h); }, throwsRpc(Code::TimedOut, "closed the connection"));
  });
  zmq::message_t frame;
  EXPECT_TRUE(eventually([&] { return server->receive(frame); }));
  server.reset();
  call.get();
}

TEST_F(Rpc, DropsAndCountsMalformedRequests) {
  const RunningServer server{secret, echo};
  zmq::context_t context;
  zmq::socket_t socket = clientSocket(context, zmq::socket_type::dealer, CurveKeys{secret}, 100);
  socket.connect(endpointOf(server.address()));
  for (const std::string_view frame : {"", "\1", "\2\1x", "\1\5abc"}) socket.send(zmq::buffer(frame));
  socket.send(zmq::str_buffer("\1\1x"), zmq::send_flags::sndmore);
  socket.send(zmq::str_buffer("\1\1x"));
  EXPECT_TRUE(eventually([&] { return server.malformed() == 5; }));
  EXPECT_EQ(RpcClient(secret, server.address()).call("echo", "fine", kPatience), "fine");
}

TEST_F(Rpc, RefusesAnotherClientKeyEvenWithTheServersPublicKey) {
  const RunningServer server{secret, echo};
  CurveKeys keys{newSecret()};
  keys.serverPublic = CurveKeys{secret}.serverPublic;
  zmq::context_t context;
  zmq::socket_t socket = clientSocket(context, zmq::socket_type::dealer, keys, 100);
  zmq::socket_t monitor{context, zmq::socket_type::pair};
  zmq_socket_monitor(socket.handle(), "inproc://events",
                     ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_SUCCEEDED);
  monitor.connect("inproc://events");
  socket.connect(endpointOf(server.address()));
  zmq::message_t event;
  ASSERT_TRUE(eventually([&] { return tryReceive(monitor, event); }));
  EXPECT_EQ(*event.data<std::uint16_t>(), ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);
  zmq_socket_monitor(socket.handle(), nullptr, 0);
}

constexpr std::size_t kMaxMessage = 20'000'000;

struct Worker final : Mesh::Listener {
  Worker(const Secret& secret, Mesh::Options options) : mesh(secret, std::move(options), *this) {}
  void met(std::size_t, bool replaces, std::vector<std::string> unconfirmed) override {
    meetings.push_back(replaces);
    returned = std::move(unconfirmed);
  }
  void received(std::size_t peer, std::string_view message) override { from.at(peer).emplace_back(message); }

  std::vector<bool> meetings;
  Texts returned;
  std::array<Texts, 3> from;
  Mesh mesh;
};

struct MeshTest : testing::Test {
  MeshTest() {
    for (const MutePort& port : std::array<MutePort, 3>{}) members.push_back({{"localhost", port.address.port}});
  }

  Worker& start(std::size_t self) { return start(self, secret, "group"); }
  Worker& start(std::size_t self, const Secret& key, const std::string& group) {
    return workers.at(self).emplace(key, Mesh::Options{group, members, self, kMaxMessage});
  }

  template <class Condition>
  bool pollUntil(const Condition& condition, std::chrono::milliseconds limit = kPatience) {
    for (const auto end = std::chrono::steady_clock::now() + limit; std::chrono::steady_clock::now() < end;) {
      if (condition()) return true;
      for (auto& worker : workers) {
        if (worker) worker->mesh.poll(1ms, {});
      }
    }
    return false;
  }

  Secret secret = newSecret();
  std::vector<Mesh::Member> members;
  std::array<std::optional<Worker>, 3> workers;
};

TEST_F(MeshTest, CarriesSmallAndLargeMessagesInOrderWhileAThirdPeerIsDead) {
  std::mt19937 random{1};
  Texts messages;
  for (int i = 0; i < 20'000; ++i) messages.push_back(std::to_string(i));
  messages[7].clear();
  messages[100].resize(kMaxMessage);
  for (char& byte : messages[100]) byte = static_cast<char>(random());

  Worker& a = start(0);
  for (const std::string& message : messages) a.mesh.send(1, message);
  a.mesh.send(2, "to nobody");
  EXPECT_THAT([&] { a.mesh.send(1, messages[100] + 'x'); }, throwsError("the limit is"));
  Worker& b = start(1);
  ASSERT_TRUE(pollUntil([&] { return b.from[0].size() == messages.size(); }));
  EXPECT_TRUE(b.from[0] == messages);
  EXPECT_EQ(a.meetings, std::vector{false});
}

TEST_F(MeshTest, GivesARestartedPeerNothingThatWasMeantForTheOldOne) {
  Worker& a = start(0);
  start(1).mesh.send(0, "hello");
  for (std::size_t round = 1; round <= 5; ++round) {
    ASSERT_TRUE(pollUntil([&] { return a.from[1].size() == round; }));
    workers[1].reset();
    a.mesh.send(1, "stale");
    a.mesh.poll(1ms, {});
    Worker& b = start(1);
    ASSERT_TRUE(pollUntil([&] { return a.meetings.size() == round + 1; }));
    EXPECT_TRUE(a.meetings.back());
    EXPECT_EQ(a.returned, Texts{"stale"});
    a.mesh.send(1, "fresh");
    ASSERT_TRUE(pollUntil([&] { return !b.from[0].empty(); }));
    EXPECT_EQ(b.from[0], Texts{"fresh"});
    b.mesh.send(0, "hello");
  }
}

TEST_F(MeshTest, FollowsAMovedPeerAndNoLongerHearsTheOldOne) {
  Worker& a = start(0);
  Worker& old = start(1);
  ASSERT_TRUE(pollUntil([&] { return !a.meetings.empty() && !old.meetings.empty(); }));
  members[1] = {MutePort{}.address, 1};
  Worker& moved = workers[2].emplace(secret, Mesh::Options{"group", members, 1, kMaxMessage});
  a.mesh.movePeer(1, members[1]);
  old.mesh.send(0, "stale");
  moved.mesh.send(0, "fresh");
  ASSERT_TRUE(pollUntil([&] { return !a.from[1].empty(); }));
  EXPECT_EQ(a.from[1], Texts{"fresh"});
  EXPECT_EQ(a.meetings, (std::vector{false, true}));
}

TEST_F(MeshTest, HearsNeitherAnotherSecretNorAnotherGroup) {
  Worker& a = start(0);
  start(1, newSecret(), "group").mesh.send(0, "injected");
  start(2, secret, "other").mesh.send(0, "stray");
  EXPECT_FALSE(pollUntil([&] { return !a.meetings.empty(); }, 500ms));
  start(1).mesh.send(0, "proper");
  ASSERT_TRUE(pollUntil([&] { return !a.from[1].empty(); }));
  EXPECT_EQ(a.from[1], Texts{"proper"});
  EXPECT_EQ(a.meetings, std::vector{false});
}

TEST_F(MeshTest, DropsAndCountsMalformedFrames) {
  Worker& a = start(0);
  zmq::context_t context;
  zmq::socket_t socket = clientSocket(context, zmq::socket_type::push, CurveKeys{secret}, 100);
  socket.connect(endpointOf(members[0].address));
  std::string header(FrameHeader::kBytes, '\0');
  FrameHeader{.incarnation = 1}.write(header.data());
  const Texts frames{"", header.substr(0, 50), '\2' + header.substr(1), "\1\4" + header.substr(2),
                     header + std::string(FrameHeader::kMaxPieceBytes + 1, 'x')};
  for (const std::string& frame : frames) socket.send(zmq::buffer(frame));
  socket.send(zmq::buffer(header), zmq::send_flags::sndmore);
  socket.send(zmq::buffer(header));
  ASSERT_TRUE(pollUntil([&] { return a.mesh.malformedFrames() == frames.size() + 1; }));
  start(1).mesh.send(0, "fine");
  EXPECT_TRUE(pollUntil([&] { return a.from[1] == Texts{"fine"}; }));
}

TEST_F(MeshTest, WakesForADescriptor) {
  members.resize(1);
  const Doorbell doorbell;
  const int descriptor = doorbell.descriptor();
  Worker& alone = start(0);
  auto polling = std::async(std::launch::async, [&] { alone.mesh.poll(2 * kPatience, {&descriptor, 1}); });
  doorbell.ring();
  EXPECT_EQ(polling.wait_for(kPatience), std::future_status::ready);
}

}  // namespace
}  // namespace bora::internal
