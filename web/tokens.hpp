// What an HTTP client shows in `Authorization: Bearer`.
#pragma once

#include <string>

namespace bora::internal {

class Secret;

/// Each is 64 hex digits.
struct HttpTokens {
  std::string admin;
  /// For metrics and listings only.
  std::string readOnly;

  static HttpTokens of(const Secret& secret);
  /// For a local run.
  static HttpTokens random();
};

/// The token is in the fragment, which a browser sends to no server.
inline std::string signInLink(const std::string& url, const std::string& token) {
  return url + "/#token=" + token;
}

}  // namespace bora::internal
