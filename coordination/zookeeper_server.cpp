#include "coordination/zookeeper_server.hpp"

#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <sstream>

#include <fmt/core.h>

#include <bora/error.hpp>

#include "os/files.hpp"

namespace bora::internal {

namespace {

namespace fs = std::filesystem;

constexpr const char* kServerJar = "/usr/share/java/zookeeper.jar";
constexpr const char* kLoggerJar = "/usr/share/java/slf4j-simple.jar";

constexpr std::string_view kSettings = R"(# Written by Bora at each start.
clientPort={}
clientPortAddress=127.0.0.1
dataDir={}
tickTime=500
minSessionTimeout=1000
maxSessionTimeout=60000
maxClientCnxns=0
admin.enableServer=false
4lw.commands.whitelist=srvr
preAllocSize=1024
snapCount=20000
autopurge.snapRetainCount=3
autopurge.purgeInterval=1
)";

fs::path findJava() {
  const char* path = std::getenv("PATH");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  std::istringstream folders{path != nullptr ? path : "/usr/bin"};
  for (std::string folder; std::getline(folders, folder, ':');) {
    const fs::path java = fs::path{folder} / "java";
    if (java.is_absolute() && ::access(java.c_str(), X_OK) == 0) return java;
  }
  throw Error{"ZooKeeper needs Java, and there is no 'java' in PATH; install it with: apt-get install zookeeper"};
}

/// `text` as a value in a Java properties file, which is read as UTF-8.
std::string propertyValue(std::string_view text) {
  std::string escaped;
  for (const char byte : text) {
    if (byte == '\\' || static_cast<unsigned char>(byte) <= ' ') {
      escaped += fmt::format("\\u{:04x}", static_cast<int>(byte));
    } else {
      escaped += byte;
    }
  }
  return escaped;
}

}  // namespace

std::vector<std::string> prepareZooKeeperServer(const fs::path& folder, std::uint16_t port) {
  for (const char* jar : {kServerJar, kLoggerJar}) {
    if (::access(jar, R_OK) != 0) {
      throw Error{
          fmt::format("ZooKeeper is not installed ({} is missing); install it with: apt-get install zookeeper", jar)};
    }
  }
  const fs::path java = findJava();
  const fs::path home = fs::absolute(folder);
  makePrivateDirectory(home / "data");
  replaceFile(home / "zoo.cfg", fmt::format(kSettings, port, propertyValue((home / "data").native())));
  // In the C locale, Java cannot open a path that is not ASCII.
  return {"/usr/bin/env",
          "LC_ALL=C.UTF-8",
          java,
          "-Xmx256m",
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-XX:-UsePerfData",
          "-Djava.net.preferIPv4Stack=true",
          "-Dzookeeper.jmx.log4j.disable=true",
          "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
          "-cp",
          fmt::format("{}:{}", kServerJar, kLoggerJar),
          "org.apache.zookeeper.server.quorum.QuorumPeerMain",
          home / "zoo.cfg"};
}

bool zooKeeperAnswers(const Address& address) {
  addrinfo wanted{};
  wanted.ai_family = AF_INET;
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &found) != 0) return false;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{found, ::freeaddrinfo};

  const Descriptor socket{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const timeval patience{.tv_sec = 1, .tv_usec = 0};
  ::setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  ::setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  if (::connect(socket.get(), found->ai_addr, found->ai_addrlen) != 0) return false;

  // Every server allows this command. One that is not ready says so in other words.
  constexpr std::string_view kQuestion = "srvr";
  constexpr std::string_view kReady = "Zookeeper version";
  std::array<char, 1024> answer{};  // all of it is read, or the server logs a broken pipe
  if (::send(socket.get(), kQuestion.data(), kQuestion.size(), MSG_NOSIGNAL) < 0) return false;
  if (::recv(socket.get(), answer.data(), answer.size(), MSG_WAITALL) < 0) return false;
  return std::string_view{answer.data(), answer.size()}.starts_with(kReady);
}

}  // namespace bora::internal
