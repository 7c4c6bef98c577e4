// Time zones by name, for all that take one. Whoever includes this links Abseil's time library.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include <absl/time/time.h>

namespace bora::internal {

/// Only by a name of the tz database. Abseil would also take a path, which may be a pipe, and "localtime". Both may
/// differ between the machines of a cluster.
inline std::optional<absl::TimeZone> findTimeZone(std::string_view name) {
  constexpr std::string_view kCapitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  constexpr std::string_view kOthers = "abcdefghijklmnopqrstuvwxyz0123456789/_+-";
  const auto isAllowed = [&](char byte) {
    return kCapitals.find(byte) != std::string_view::npos || kOthers.find(byte) != std::string_view::npos;
  };
  const bool isName = name.size() < 64 && name.find_first_of(kCapitals) == 0 && std::ranges::all_of(name, isAllowed);
  absl::TimeZone zone;
  return isName && absl::LoadTimeZone(std::string{name}, &zone) ? std::optional{zone} : std::nullopt;
}

}  // namespace bora::internal
