// The data routes: Storm's under /api/v1, Bora's own under /api/bora/v1, and /metrics. docs/rest.md lists them.
#pragma once

#include "monitor/metrics_store.hpp"
#include "web/http.hpp"

namespace bora::internal {

class Operations;

/// Both must outlive the handler.
HttpHandler apiHandler(const MetricsStore& metrics, Operations& operations);

}  // namespace bora::internal
