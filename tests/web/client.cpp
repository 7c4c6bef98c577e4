#include "tests/web/client.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <stdexcept>

#include "tests/support/process.hpp"
#include "tests/support/waiting.hpp"

namespace bora::test {

Answer fetch(const std::string& url, const std::string& token, const std::vector<std::string>& options) {
  std::vector<std::string> command{"curl", "-q", "-sSig", "--noproxy", "*", "--path-as-is", url};
  if (!token.empty()) command.insert(command.end(), {"-H", "Authorization: Bearer " + token});
  command.insert(command.end(), options.begin(), options.end());
  const ProcessResult result = runProcess(command);
  if (result.status != 0) return {.body = result.err};
  const std::size_t end = result.out.find("\r\n\r\n");
  return {std::stoi(result.out.substr(result.out.find(' '))), result.out.substr(0, end + 2),
          result.out.substr(end + 4)};
}

std::uint16_t portOf(const std::string& url) {
  return static_cast<std::uint16_t>(std::stoi(url.substr(url.rfind(':') + 1)));
}

void makeCertificate(const TempDir& folder, const std::string& name, const std::string& hosts) {
  const ProcessResult made =
      runProcess({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-subj",
                  "/CN=test", "-addext", "subjectAltName=" + hosts, "-keyout", name + ".key", "-out", name + ".crt"},
                 {.directory = folder.path()});
  if (made.status != 0) throw std::runtime_error{made.err};
}

Socket::Socket(const std::string& url) : socket_(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const timeval patience{kPatience.count(), 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO}) {
    ::setsockopt(socket_.get(), SOL_SOCKET, option, &patience, sizeof patience);
  }
  const sockaddr_in address{AF_INET, htons(portOf(url)), {htonl(INADDR_LOOPBACK)}, {}};
  if (::connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    internal::throwErrno("connect");
  }
}

bool Socket::send(std::string_view bytes) const {
  return ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL) == std::ssize(bytes);
}

bool Socket::readMore() {
  std::array<char, 65'536> bytes{};
  const ssize_t size = ::recv(socket_.get(), bytes.data(), bytes.size(), 0);
  if (size < 0 && errno != ECONNRESET) internal::throwErrno("read an answer");
  if (size > 0) received_.append(bytes.data(), static_cast<std::size_t>(size));
  return size > 0;
}

std::string Socket::readUntil(std::string_view text) {
  while (received_.find(text) == std::string::npos) {
    if (!readMore()) throw std::runtime_error{"the server closed after: " + received_};
  }
  return received_;
}

std::string Socket::readToEnd() {
  while (readMore()) continue;
  return received_;
}

bool Socket::isReset() const {
  pollfd events{socket_.get(), 0, 0};
  return ::poll(&events, 1, 0) == 1;
}

}  // namespace bora::test
