// A request and its answer, with nothing of the HTTP library.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace bora::internal {

struct HttpRequest {
  /// "GET" or "POST". A HEAD comes as a GET.
  std::string method;
  /// The segments, decoded: /api/v1/topology gives api, v1 and topology.
  std::vector<std::string> path;
  /// Decoded.
  std::map<std::string, std::string> query{};
  std::string body{};
  /// Whether its token is the one that may change things, and see tuples and logs.
  bool isAdmin = false;
};

struct HttpResponse {
  int status = 200;
  std::string contentType = "application/json";
  std::string body{};
};

/// Answers the requests that have a good token, on several threads at once. It may wait for a few seconds.
using HttpHandler = std::function<HttpResponse(const HttpRequest&)>;

}  // namespace bora::internal
