// One request, with all that a route needs to answer it.
#pragma once

#include <array>

#include <nlohmann/json_fwd.hpp>

#include "monitor/metrics_store.hpp"
#include "web/api/operations.hpp"
#include "web/http.hpp"

namespace bora::internal::api {

using Json = nlohmann::json;

enum class Status : int {
  BadRequest = 400,
  Forbidden = 403,
  NotFound = 404,
  MethodNotAllowed = 405,
  ServiceUnavailable = 503,
};

/// Any other `Error` that a route throws is a bad request, or is `Unavailable`.
class Refusal : public Error {
 public:
  Refusal(Status cause, const std::string& message) : Error(message), status(cause) {}
  Status status;
};

/// One of Storm's.
struct Window {
  std::string_view name;
  std::string_view pretty;
  Horizon horizon;
};

inline constexpr std::array<Window, 4> kWindows{{{"600", "10m 0s", Horizon::TenMinutes},
                                                 {"10800", "3h 0m 0s", Horizon::ThreeHours},
                                                 {"86400", "1d 0h 0m 0s", Horizon::OneDay},
                                                 {":all-time", "All time", Horizon::AllTime}}};

struct Call {
  const HttpRequest& request;
  /// The segments of the path that the route's pattern leaves open. The first is the topology.
  std::vector<std::string_view> operands;
  const MetricsStore& metrics;
  Operations& operations;
  /// One for the whole call.
  const Overview& overview;
  Moment now;

  /// Empty if the query lacks it.
  [[nodiscard]] std::string parameter(const std::string& name) const;
  /// The one that the query names, or else all time.
  [[nodiscard]] const Window& window() const;
  /// The one that the path names, by id or by name.
  [[nodiscard]] const TopologyReport& topology() const;
  /// Without what the caller's token may not see. It has no components if the store has none for the topology.
  [[nodiscard]] LiveView view(const TopologyReport& topology, Horizon horizon) const;
  /// Of the last seconds: one for each of the overview's topologies, in their order.
  [[nodiscard]] std::vector<LiveView> presentViews() const;
};

/// The name stands in for a broken record, which has no id.
const std::string& idOf(const TopologyReport& topology);
/// Throws a `Refusal` unless the topology has it.
void requireComponent(const TopologyReport& topology, std::string_view id);

std::size_t usedSlots(const Overview& overview, const SupervisorRecord& supervisor);

/// Takes only decimal digits, with a minus sign or none. `what` begins the message of the `Error`.
std::int64_t wholeNumber(std::string_view what, std::string_view text, std::int64_t least, std::int64_t most);

/// Bytes that are not UTF-8 become U+FFFD.
HttpResponse reply(const Json& json);
HttpResponse errorReply(Status status, std::string_view message);

}  // namespace bora::internal::api
