// What `bora top` shows, as lines that fit a screen.
#pragma once

#include "cli/full_screen.hpp"
#include "monitor/live_view.hpp"

namespace bora::cli {

/// A narrow screen loses the columns that matter least, and a low one the workers first. `outage` says why `view`
/// could not be renewed, or is empty.
std::vector<ScreenLine> topLines(const internal::LiveView& view, ScreenSize size, std::string_view outage = {});

}  // namespace bora::cli
