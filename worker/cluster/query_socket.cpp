#include "worker/cluster/query_socket.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include <fmt/core.h>

#include "coordination/json.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr int kBacklog = 64;
constexpr std::size_t kMaxPartBytes = std::size_t{1} << 20U;
/// For a supervisor that has stopped reading or writing.
constexpr timeval kSocketTimeout{.tv_sec = 5, .tv_usec = 0};

/// Calls `bind` or `connect` through a descriptor of the folder, since an address holds about 100 bytes.
template <class Attach>
Descriptor attached(const std::filesystem::path& path, std::string_view verb, Attach attach) {
  const Descriptor folder = openFile(path.parent_path(), O_PATH | O_DIRECTORY);
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().native())
      .copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor socket{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)};
  if (!socket || attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    throwErrno(verb, path);
  }
  return socket;
}

void sendAll(const Descriptor& socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throwErrno("pass on a query");
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
  ::shutdown(socket.get(), SHUT_WR);
}

QueryProgress receive(const Descriptor& socket) {
  QueryProgress progress;
  std::array<char, 16'384> buffer{};
  while (!progress.complete && progress.bytes.size() + buffer.size() <= kMaxPartBytes) {
    const ssize_t got = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
    if (got < 0 && errno == EAGAIN) break;
    if (got < 0 && errno != EINTR) throwErrno("hear from the worker");
    if (got > 0) progress.bytes.append(buffer.data(), static_cast<std::size_t>(got));
    progress.complete = got == 0;
  }
  return progress;
}

}  // namespace

QueryServer::QueryServer(const std::filesystem::path& socket, Handler handler) : handler_(std::move(handler)) {
  ::unlink(socket.c_str());
  listener_ = attached(socket, "listen at", ::bind);
  if (::listen(listener_.get(), kBacklog) != 0) throwErrno("listen at", socket);
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

QueryServer::~QueryServer() {
  thread_.request_stop();
  doorbell_.ring();
}

void QueryServer::run(const std::stop_token& stop) const {
  while (!stop.stop_requested()) {
    std::array<pollfd, 2> events{{{listener_.get(), POLLIN, 0}, {doorbell_.descriptor(), POLLIN, 0}}};
    ::poll(events.data(), events.size(), -1);
    try {
      const Descriptor connection{::accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC)};
      if (connection) serve(connection);
      if (!connection && errno != EAGAIN) throwErrno("accept a query");
    } catch (const Error&) {
      // The asker learns of it. With no descriptor left, the query is still there.
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
  }
}

void QueryServer::serve(const Descriptor& connection) const {
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(connection.get(), SOL_SOCKET, option, &kSocketTimeout, sizeof kSocketTimeout);
  }
  QueryAnswer answer;
  try {
    answer.body = handler_(fromJson<WorkerQuery>(receive(connection).bytes));
  } catch (...) {
    answer.error = currentExceptionText();
  }
  sendAll(connection, toJson(answer));
}

QueryCall::QueryCall(const std::filesystem::path& socket, const WorkerQuery& query)
    : connection_(attached(socket, "reach the worker at", ::connect)) {
  sendAll(connection_, toJson(query));
}

QueryProgress QueryCall::take() {
  return receive(connection_);
}

}  // namespace bora::internal
