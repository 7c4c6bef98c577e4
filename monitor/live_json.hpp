// The JSON form of views, for the web UI and for `bora top`. Bytes that are not UTF-8 become U+FFFD.
#pragma once

#include "monitor/live_view.hpp"

namespace bora::internal {

std::string liveJson(const LiveView& view);
std::string liveJson(const std::vector<LiveView>& views);
std::string liveJson(const std::vector<ComponentHistory>& history);

/// Throws `Error`.
LiveView liveViewFromJson(std::string_view json);

}  // namespace bora::internal
