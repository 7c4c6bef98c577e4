// Shares, times and cores, as users type and read them.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

namespace bora::cli {

// These throw `UsageError`. `taker` names the option.

/// "2%" or "0.02": above 0 and below 1.
double parseShare(std::string_view taker, std::string_view text);
/// "200ms": the unit is us, ms, s, min or h.
std::chrono::nanoseconds parseTime(std::string_view taker, std::string_view text);
/// "0.5", or "50%" of one core.
double parseCores(std::string_view taker, std::string_view text);

std::string shareText(double share);
std::string timeText(std::chrono::nanoseconds time);
/// "45s", "3m 05s", "2h 07m" or "12d 03h", from a span in seconds.
std::string ageText(double span);
std::string coresText(double cores);

}  // namespace bora::cli
