#include "web/doorkeeper.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <openssl/crypto.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include <fmt/core.h>

#include "os/json_text.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

/// What comes before the first `separator`, and what comes after it.
std::pair<std::string_view, std::string_view> cut(std::string_view text, std::string_view separator) {
  const std::size_t at = text.find(separator);
  if (at == std::string_view::npos) return {text, {}};
  return {text.substr(0, at), text.substr(at + separator.size())};
}

/// Leaves out the empty ones.
std::vector<std::string_view> parts(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> all;
  while (!text.empty()) {
    const auto [part, rest] = cut(text, separator);
    if (!part.empty()) all.push_back(part);
    text = rest;
  }
  return all;
}

std::string withoutPort(std::string_view authority) {
  const std::size_t colon = authority.find_last_not_of("0123456789");
  const bool hasPort = colon != std::string_view::npos && authority[colon] == ':';
  return std::string{hasPort ? authority.substr(0, colon) : authority};
}

std::string decoded(std::string_view text) {
  if (std::optional<std::string> bytes = percentUnescaped(text)) return std::move(*bytes);
  throw HttpRefusal{400, fmt::format("a '%' lacks its two hex digits in {}", internal::quoted(text))};
}

std::map<std::string, std::string> decodedQuery(std::string query) {
  std::ranges::replace(query, '+', ' ');
  std::map<std::string, std::string> values;
  for (const std::string_view pair : parts(query, "&")) {
    const auto [name, value] = cut(pair, "=");
    values[decoded(name)] = decoded(value);
  }
  return values;
}

/// The time that it takes tells nothing but the token's length, which is no secret.
bool isToken(std::string_view given, std::string_view token) {
  return !token.empty() && given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

}  // namespace

Doorkeeper::Doorkeeper(DoorRules rules) : rules_(std::move(rules)) {
  for (const std::string& name : rules_.allowedHosts) origins_.insert(inLowerCase(name));
  for (const std::string& name : rules_.ownHosts) hosts_.insert(inLowerCase(name));
  hosts_.insert(origins_.begin(), origins_.end());
}

std::variant<Asset, HttpRequest> Doorkeeper::admit(RawRequest request) const {
  checkHostAndOrigin(request);
  if (!request.target.starts_with('/')) throw HttpRefusal{400, "the request's target must start with '/'"};
  const bool reads = request.method == "GET" || request.method == "HEAD";
  if (!reads && request.method != "POST") throw HttpRefusal{501, "the only methods are GET, HEAD and POST"};

  const auto [path, query] = cut(request.target, "?");
  if (path == "/metrics" || path.starts_with("/api/")) {
    HttpRequest admitted{.method = reads ? "GET" : "POST", .path = {}, .isAdmin = checkToken(request)};
    for (const std::string_view segment : parts(path, "/")) admitted.path.push_back(decoded(segment));
    admitted.query = decodedQuery(std::string{query});
    admitted.body = std::move(request.body);
    return admitted;
  }
  const auto asset = std::ranges::find(rules_.assets, path == "/" ? "/index.html" : path, &Asset::path);
  if (reads && asset != rules_.assets.end()) return *asset;
  throw HttpRefusal{404, fmt::format("there is nothing to {} at {}", request.method, internal::quoted(path))};
}

// A foreign Host is how a page reaches this server through a name of its own that it has pointed here.
void Doorkeeper::checkHostAndOrigin(const RawRequest& request) const {
  if (!request.host) throw HttpRefusal{400, "the request has no Host"};
  const std::string host = inLowerCase(*request.host);
  if (!hosts_.contains(withoutPort(host))) {
    throw HttpRefusal{403, fmt::format("the Host {} is neither this server's nor in ui.allowed.hosts",
                                       internal::quoted(*request.host))};
  }
  if (!request.origin) return;
  const std::string origin = inLowerCase(*request.origin);
  if (origin == (rules_.usesTls ? "https://" : "http://") + host) return;
  const auto [scheme, authority] = cut(origin, "://");
  if ((scheme == "http" || scheme == "https") && origins_.contains(withoutPort(authority))) return;
  throw HttpRefusal{403, fmt::format("the Origin {} is neither this server's nor in ui.allowed.hosts",
                                     internal::quoted(*request.origin))};
}

bool Doorkeeper::checkToken(const RawRequest& request) const {
  const std::string field = request.authorization.value_or("");
  const std::vector<std::string_view> words = parts(field, " ");
  if (words.size() != 2 || inLowerCase(words[0]) != "bearer") {
    throw HttpRefusal{401, "send a token as 'Authorization: Bearer TOKEN'; 'bora ui --json' prints it"};
  }
  const bool isAdmin = isToken(words[1], rules_.tokens.admin);
  const bool isReader = isToken(words[1], rules_.tokens.readOnly);
  if (!isAdmin && !isReader) throw HttpRefusal{401, "the token is not this server's"};
  return isAdmin;
}

std::vector<std::string> machineNames() {
  std::vector<std::string> names;
  std::array<char, HOST_NAME_MAX + 1> text{};
  if (::gethostname(text.data(), text.size()) == 0) names.emplace_back(text.data());
  ifaddrs* first = nullptr;
  if (::getifaddrs(&first) != 0) return names;
  const std::unique_ptr<ifaddrs, decltype(&::freeifaddrs)> owner{first, ::freeifaddrs};
  for (const ifaddrs* each = first; each != nullptr; each = each->ifa_next) {
    if (each->ifa_addr == nullptr || each->ifa_addr->sa_family != AF_INET) continue;
    const in_addr& address = reinterpret_cast<const sockaddr_in*>(each->ifa_addr)->sin_addr;
    names.emplace_back(::inet_ntop(AF_INET, &address, text.data(), text.size()));
  }
  return names;
}

}  // namespace bora::internal
