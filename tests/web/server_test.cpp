#include "web/server.hpp"

#include <atomic>
#include <list>

#include <gmock/gmock.h>

#include "tests/support/process.hpp"
#include "tests/support/waiting.hpp"
#include "tests/web/client.hpp"
#include "web/doorkeeper.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;
using namespace internal;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr std::array<Asset, 2> kFiles{{{"/index.html", "text/html", "<p>page"}, {"/app.js", "text/javascript", "f()"}}};
/// More than the kernel buffers for a client that does not read.
constexpr std::size_t kLargeBytes = std::size_t{48} << 20U;

class WebServer : public testing::Test {
 protected:
  WebServer() {
    // So that no test passes because of a timeout that it did not ask for.
    options.limits.requestTime = options.limits.responseTime = options.limits.idleTime = 1h;
  }
  void TearDown() override { gate.open(); }

  void start() {
    server.emplace(options, [this](const HttpRequest& request) { return handle(request); });
    url = server->url();
  }

  /// Describes the request, unless its path asks for something else.
  HttpResponse handle(const HttpRequest& request) {
    ++calls;
    if (request.path.back() == "slow") gate.pass();
    if (request.path.back() == "throw") throw Error{"a \"bad\" thing"};
    if (request.path.back() == "large") return {.body = std::string(kLargeBytes, 'x')};
    std::string text = request.method + (request.isAdmin ? " admin" : " reader");
    for (const std::string& segment : request.path) text += " <" + segment + '>';
    for (const auto& [name, value] : request.query) text += " [" + name + '|' + value + ']';
    return {.contentType = "text/plain", .body = text + request.body};
  }

  [[nodiscard]] std::string request(const std::string& line, const std::string& fields = "") const {
    return line + " HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer " + admin + "\r\n" + fields + "\r\n";
  }

  /// For what makes the server close.
  [[nodiscard]] std::string exchange(const std::string& bytes) const {
    Socket client{url};
    client.send(bytes);
    return client.readToEnd();
  }

  [[nodiscard]] int statusWith(const std::string& field) const {
    return fetch(url + "/api/x", admin, {"-H", field}).status;
  }

  void useTls() {
    makeCertificate(folder, "own");
    options.certificate = folder.path() / "own.crt";
    options.key = folder.path() / "own.key";
  }

  std::string startError() {
    try {
      start();
    } catch (const CannotListen& error) {
      return std::string{"CannotListen: "} + error.what();
    } catch (const Error& error) {
      return error.what();
    }
    return "(no error)";
  }

  TempDir folder;
  HttpOptions options{.tokens = HttpTokens::random(), .assets = kFiles};
  const std::string admin = options.tokens.admin;
  std::atomic<int> calls = 0;
  Gate gate;
  std::optional<HttpServer> server;
  std::string url;
};

TEST_F(WebServer, ServesItsFilesAndNoOthersWithoutAToken) {
  start();
  EXPECT_THAT(url, StartsWith("http://127.0.0.1:"));
  EXPECT_EQ(fetch(url + "/").body, "<p>page");
  EXPECT_THAT(fetch(url + "/app.js?v=1").head, HasSubstr("Content-Type: text/javascript\r\n"));
  for (const char* path : {"/missing", "/../CMakeLists.txt", "/%61pi/x", "//api/x", "/metrics/"}) {
    EXPECT_EQ(fetch(url + path).status, 404) << path;
  }
  EXPECT_EQ(fetch(url + "/", "", {"-d", "x"}).status, 404);
  EXPECT_EQ(calls, 0);
}

TEST_F(WebServer, DataNeedsAToken) {
  start();
  std::string nearly = admin;
  nearly.back() ^= 1;
  for (const std::string& token : {std::string{}, nearly, admin.substr(1), admin + '0', admin + " x"}) {
    for (const char* path : {"/metrics", "/api/v1/cluster/summary"}) {
      const Answer answer = fetch(url + path + "?token=" + admin, token);
      EXPECT_EQ(answer.status, 401) << token;
      EXPECT_THAT(answer.head, HasSubstr("WWW-Authenticate: Bearer"));
      EXPECT_THAT(answer.body, StartsWith(R"({"error":"401 Unauthorized","errorMessage":")"));
    }
  }
  EXPECT_EQ(fetch(url + "/metrics", "", {"-H", "Authorization: Basic " + admin}).status, 401);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(fetch(url + "/metrics", admin).body, "GET admin <metrics>");
  EXPECT_EQ(fetch(url + "/metrics", options.tokens.readOnly).body, "GET reader <metrics>");
}

TEST_F(WebServer, DecodesRequests) {
  start();
  EXPECT_EQ(fetch(url + "/api/a%2Fb/c+d/?x=1+%26&y&%7a=a=b", admin).body,
            "GET admin <api> <a/b> <c+d> [x|1 &] [y|] [z|a=b]");
  EXPECT_EQ(fetch(url + "/api/x", admin, {"-d", "{}"}).body, "POST admin <api> <x>{}");
  EXPECT_EQ(fetch(url + "/api/x", admin, {"-d", "{}", "-H", "Transfer-Encoding: chunked"}).body,
            "POST admin <api> <x>{}");
  EXPECT_EQ(fetch(url + "/api/%zz", admin).status, 400);
  EXPECT_EQ(fetch(url + "/api/x?a=%", admin).status, 400);
  EXPECT_EQ(fetch(url + "/api/x", admin, {"-X", "DELETE"}).status, 501);
  EXPECT_EQ(fetch(url + "/api/throw", admin).body,
            R"({"error":"500 Internal Server Error","errorMessage":"a \"bad\" thing"})");
}

TEST_F(WebServer, EveryAnswerGuardsTheBrowser) {
  start();
  for (const Answer& answer : {fetch(url + "/"), fetch(url + "/metrics"), fetch(url + "/metrics", admin)}) {
    EXPECT_THAT(answer.head, AllOf(HasSubstr("Content-Security-Policy: default-src 'self';"),
                                   HasSubstr("frame-ancestors 'none'"), HasSubstr("X-Content-Type-Options: nosniff"),
                                   HasSubstr("Cache-Control: no-store"), Not(HasSubstr("Access-Control"))));
  }
}

TEST_F(WebServer, RefusesForeignHostsAndOrigins) {
  options.allowedHosts = {"Bora.example"};
  start();
  for (const char* host : {"localhost:9000", "LOCALHOST", "127.0.0.1:1", "[::1]:9000", "bora.example:443"}) {
    EXPECT_EQ(statusWith(std::string{"Host: "} + host), 200) << host;
  }
  for (const std::string& origin : {url, std::string{"https://bora.example"}}) {
    EXPECT_EQ(statusWith("Origin: " + origin), 200) << origin;
  }
  calls = 0;
  for (const char* host : {"other.example", "localhost.other.example", "localhost:1@other.example", "a.bora.example"}) {
    EXPECT_EQ(statusWith(std::string{"Host: "} + host), 403) << host;
  }
  for (const char* origin :
       {"null", "http://other.example", "http://127.0.0.1:1", "https://bora.example.other.example"}) {
    EXPECT_EQ(statusWith(std::string{"Origin: "} + origin), 403) << origin;
  }
  EXPECT_EQ(statusWith("Origin: https" + url.substr(4)), 403);
  EXPECT_EQ(statusWith("Host:"), 400);
  EXPECT_EQ(fetch(url + "/", "", {"-H", "Host: other.example"}).status, 403);
  EXPECT_EQ(calls, 0);
}

TEST(WebHosts, TheMachinesNamesCountOnlyWhereTheyAreGiven) {
  const std::vector<std::string> names = machineNames();
  EXPECT_THAT(names, testing::Contains("127.0.0.1"));
  const Doorkeeper wide{{.tokens = {}, .ownHosts = names, .assets = kFiles}};
  for (const std::string& name : names) EXPECT_NO_THROW(std::ignore = wide.admit({"GET", "/", name + ":80"})) << name;
  EXPECT_THROW(std::ignore = wide.admit({"GET", "/", "other.example"}), HttpRefusal);
  // Another port of the same machine is another site.
  EXPECT_THROW(std::ignore = wide.admit({"GET", "/", names[0] + ":80", "http://" + names[0] + ":81"}), HttpRefusal);
}

TEST_F(WebServer, KeepsAConnectionAndAnswersInOrder) {
  start();
  const std::string all = exchange(request("HEAD /api/first") + request("HEAD /missing") + request("GET /") +
                                   request("GET /api/last", "Connection: close\r\n"));
  EXPECT_THAT(all, testing::MatchesRegex("HTTP/1.1 200 .*Content-Length: 23\r.*\r\n\r\nHTTP/1.1 404 .*\r\n\r\n"
                                         "HTTP/1.1 200 .*<p>pageHTTP/1.1 200 .*GET admin <api> <last>"));
  EXPECT_THAT(exchange("GET / HTTP/1.0\r\nHost: localhost\r\n\r\n"), EndsWith("<p>page"));
}

TEST(WebWire, ARequestMayComeAByteAtATime) {
  const std::string bytes =
      "POST /a HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nab\r\n1\r\nc\r\n0\r\n\r\n";
  RequestReader reader;
  std::optional<RawRequest> request;
  for (const char& byte : bytes) {
    ASSERT_FALSE(request);
    reader.add({&byte, 1});
    request = reader.next();
  }
  ASSERT_TRUE(request);
  EXPECT_EQ(request->body, "abc");
  EXPECT_FALSE(reader.hasBegun());
}

TEST_F(WebServer, RefusesWhatIsNotHttp) {
  start();
  for (const std::string& bytes :
       {std::string{"\x16\x03\x01 nonsense\r\n\r\n"}, request("GET /api/x", "Host: localhost\r\n"),
        request("POST /api/x", "Content-Length: -1\r\n"), request("POST /api/x", "Transfer-Encoding: gzip\r\n"),
        request("POST /api/x", "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n") + "0\r\n\r\n",
        request("GET http://localhost/api/x", "Connection: close\r\n")}) {
    EXPECT_THAT(exchange(bytes), StartsWith("HTTP/1.1 400 ")) << bytes;
  }
  EXPECT_EQ(calls, 0);
}

TEST_F(WebServer, LimitsHeadersAndBodies) {
  start();
  const std::string close = "Connection: close\r\n";
  const std::size_t room = RequestReader::kMaxHeaderBytes - request("GET /", close + "X: \r\n").size();
  EXPECT_THAT(exchange(request("GET /", close + "X: " + std::string(room, 'a') + "\r\n")), StartsWith("HTTP/1.1 200 "));
  std::string manyFields;
  for (int i = 0; i < 4'000; ++i) manyFields += "X: y\r\n";
  for (const std::string& bytes : {request("GET /", close + "X: " + std::string(room + 1, 'a') + "\r\n"),
                                   request("GET /", manyFields), "GET /" + std::string(100'000, 'a')}) {
    EXPECT_THAT(exchange(bytes), StartsWith("HTTP/1.1 431 "));
  }

  const std::string most(RequestReader::kMaxBodyBytes, 'b');
  EXPECT_THAT(fetch(url + "/api/x", admin, {"-d", most}).body, EndsWith(most));
  EXPECT_EQ(fetch(url + "/api/x", admin, {"-d", most + 'b'}).status, 413);
  EXPECT_EQ(fetch(url + "/api/x", admin, {"-d", most + 'b', "-H", "Transfer-Encoding: chunked"}).status, 413);
  EXPECT_THAT(exchange(request("POST /api/x", "Content-Length: 99999999999\r\n")), StartsWith("HTTP/1.1 413 "));
  EXPECT_THAT(exchange(request("POST /api/x", "Transfer-Encoding: chunked\r\n") + "1;" + std::string(200'000, 'e')),
              StartsWith("HTTP/1.1 413 "));
}

TEST_F(WebServer, SlowWritersMakeRoomForOthers) {
  options.limits.connections = 8;
  options.limits.calls = 4;
  start();
  Socket known{url};
  known.send(request("GET /api/first"));
  known.readUntil("<first>");
  std::list<Socket> slow;
  for (int i = 0; i < 30; ++i) slow.emplace_back(url).send("GET / HT");
  EXPECT_EQ(fetch(url + "/metrics", admin).status, 200);
  EXPECT_EQ(slow.front().readToEnd(), "");
  known.send(request("GET /api/second"));
  EXPECT_THAT(known.readUntil("<second>"), HasSubstr("<first>"));
}

TEST_F(WebServer, ATrickleDoesNotPutOffTheDeadline) {
  options.limits.requestTime = 200ms;
  start();
  Socket silent{url};
  const Socket trickle{url};
  trickle.send("GET /");
  EXPECT_TRUE(eventually([&] { return !trickle.send("a"); }));
  EXPECT_EQ(silent.readToEnd(), "");
}

TEST_F(WebServer, ClosesAnIdleConnection) {
  options.limits.idleTime = 50ms;
  start();
  EXPECT_THAT(exchange(request("GET /")), AllOf(HasSubstr("keep-alive"), EndsWith("<p>page")));
}

TEST_F(WebServer, ASlowReaderHoldsUpNeitherOthersNorTheStop) {
  options.limits.calls = 1;
  start();
  Socket slow{url};
  slow.send(request("GET /api/large"));
  slow.readUntil("\r\n\r\n");
  EXPECT_EQ(fetch(url + "/metrics", admin).status, 200);
  server.reset();
  EXPECT_LT(slow.readToEnd().size(), kLargeBytes);
}

TEST_F(WebServer, GivesUpOnASlowReader) {
  options.limits.responseTime = 100ms;
  start();
  const Socket slow{url};
  slow.send(request("GET /api/large"));
  EXPECT_TRUE(eventually([&] { return !slow.send("G") || slow.isReset(); }));
}

TEST_F(WebServer, SlowCallsHoldUpNobodyUpToTheirLimit) {
  start();
  std::list<Socket> waiting;
  const auto addSlowCalls = [&](std::size_t count) {
    const int expected = calls + static_cast<int>(count);
    for (std::size_t i = 0; i < count; ++i) waiting.emplace_back(url).send(request("GET /api/slow"));
    return eventually([&] { return calls == expected; });
  };
  ASSERT_TRUE(addSlowCalls(options.limits.calls - 1));
  EXPECT_EQ(fetch(url + "/metrics", admin).status, 200);
  ASSERT_TRUE(addSlowCalls(1));
  EXPECT_EQ(fetch(url + "/metrics", admin).status, 503);
  EXPECT_EQ(fetch(url + "/").status, 200);
  gate.open();
  for (Socket& client : waiting) EXPECT_THAT(client.readUntil("<slow>"), StartsWith("HTTP/1.1 200 "));
  EXPECT_EQ(fetch(url + "/metrics", admin).status, 200);
}

TEST_F(WebServer, AnswersACallThatIsUnderWayWhenItStopsAndBeginsNoOther) {
  start();
  Socket late{url};
  late.send(request("GET /"));
  late.readUntil("<p>page");
  Socket client{url};
  client.send(request("POST /api/slow"));
  ASSERT_TRUE(eventually([&] { return calls == 1; }));
  const std::jthread stopper{[&] { server.reset(); }};
  EXPECT_TRUE(eventually([&] { return fetch(url + "/").status == 0; }));
  late.send(request("POST /api/late"));
  gate.open();
  EXPECT_THAT(client.readToEnd(), EndsWith("<slow>"));
  EXPECT_THAT(late.readToEnd(), HasSubstr("the server is stopping"));
  EXPECT_EQ(calls, 1);
}

TEST_F(WebServer, SpeaksOnlyRecentTlsWhenItHasACertificate) {
  useTls();
  start();
  EXPECT_THAT(url, StartsWith("https://"));
  const Socket silent{url};
  for (const char* version : {"1.2", "1.3"}) {
    const Answer answer = fetch(url + "/api/large", admin,
                                {"--cacert", options.certificate, "--tls-max", version, "-H", "Origin: " + url});
    EXPECT_EQ(answer.body.size(), kLargeBytes) << answer.body.substr(0, 200);
  }
  EXPECT_EQ(fetch(url + "/metrics", "", {"--cacert", options.certificate}).status, 401);
  EXPECT_EQ(fetch("http" + url.substr(5) + "/").status, 0);
  const ProcessResult old = runProcess(
      {"openssl", "s_client", "-connect", url.substr(url.rfind('/') + 1), "-tls1_1", "-cipher", "DEFAULT@SECLEVEL=0"});
  EXPECT_THAT(old.err, HasSubstr("alert protocol version"));
}

TEST_F(WebServer, ItsUrlHasANameThatTheCertificateHolds) {
  useTls();
  options.allowedHosts = {"proxy.example", "bora.inner.example"};
  for (const auto& [certified, host] : {std::pair{"DNS:proxy.example,IP:127.0.0.1", "127.0.0.1"},
                                        {"DNS:localhost,DNS:*.inner.example", "bora.inner.example"},
                                        {"DNS:localhost", "localhost"},
                                        {"DNS:other.example", "127.0.0.1"}}) {
    makeCertificate(folder, "own", certified);
    start();
    EXPECT_THAT(url, StartsWith(std::string{"https://"} + host + ':')) << certified;
  }
}

TEST_F(WebServer, NamesABadCertificateOrKeyBeforeATakenPort) {
  const HttpServer other{options, {}};
  options.address.port = portOf(other.url());
  useTls();
  EXPECT_THAT(startError(), AllOf(StartsWith("CannotListen"), HasSubstr("already in use")));

  makeCertificate(folder, "other");
  runProcess({"openssl", "pkey", "-in", "own.key", "-aes128", "-passout", "pass:word", "-out", "locked.key"},
             {.directory = folder.path()});
  const auto errorWith = [&](const char* certificate, const char* key) {
    options.certificate = folder.path() / certificate;
    options.key = folder.path() / key;
    return startError();
  };
  EXPECT_THAT(errorWith("missing", "own.key"), AllOf(StartsWith("ui.https.certificate"), HasSubstr("No such file")));
  EXPECT_THAT(errorWith("own.key", "own.key"), HasSubstr("own.key' holds no usable certificate"));
  EXPECT_THAT(errorWith("own.crt", "."), AllOf(StartsWith("ui.https.key"), HasSubstr("directory")));
  EXPECT_THAT(errorWith("own.crt", "own.crt"), HasSubstr("own.crt' holds no private key"));
  EXPECT_THAT(errorWith("own.crt", "locked.key"), HasSubstr("without a passphrase"));
  EXPECT_THAT(errorWith("own.crt", "other.key"), HasSubstr("other.key' is not the key of the certificate"));
}

}  // namespace
}  // namespace bora::test
