// The web UI's files, which are compiled into the program.
#pragma once

#include <span>
#include <string_view>

namespace bora::internal {

struct Asset {
  /// As in a URL: "/index.html".
  std::string_view path;
  std::string_view contentType;
  std::string_view bytes;
};

/// embed.cmake writes this function.
std::span<const Asset> uiAssets();

}  // namespace bora::internal
