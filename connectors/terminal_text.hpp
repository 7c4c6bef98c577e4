// Users' text as a terminal may safely show it.
#pragma once

#include <string>
#include <string_view>

namespace bora::internal {

struct TerminalText {
  std::string text;
  std::size_t columns = 0;
};

/// Escapes control characters and bad UTF-8. Past `maxColumns`, "..." stands for the rest.
TerminalText forTerminal(std::string_view text, std::size_t maxColumns = std::string_view::npos);

}  // namespace bora::internal
