// Clients of a server on loopback: curl, and a bare socket for what curl will not send.
#pragma once

#include <string>
#include <vector>

#include "os/files.hpp"
#include "tests/support/temp_dir.hpp"

namespace bora::test {

struct Answer {
  /// 0 if there was none, and then `body` has curl's complaint.
  int status = 0;
  std::string head{};
  std::string body{};
};

/// `options` are curl's. An empty token is not sent.
Answer fetch(const std::string& url, const std::string& token = "", const std::vector<std::string>& options = {});

std::uint16_t portOf(const std::string& url);

/// Makes NAME.crt, which is self-signed and has `hosts` as its subjectAltName, and NAME.key.
void makeCertificate(const TempDir& folder, const std::string& name, const std::string& hosts = "IP:127.0.0.1");

/// Every wait has a limit, and throws when it passes.
class Socket {
 public:
  explicit Socket(const std::string& url);

  /// Returns whether the server still listened.
  bool send(std::string_view bytes) const;
  /// All that has come, once it holds `text`.
  std::string readUntil(std::string_view text);
  /// All that has come, once the server has closed.
  std::string readToEnd();
  /// Reads nothing.
  [[nodiscard]] bool isReset() const;

 private:
  bool readMore();

  internal::Descriptor socket_;
  std::string received_;
};

}  // namespace bora::test
