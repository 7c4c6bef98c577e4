#include "connectors/terminal_text.hpp"

#include <clocale>
#include <cwchar>

#include <fmt/core.h>

namespace bora::internal {
namespace {

/// Has this thread read UTF-8, whatever the process's locale. On a system without that locale,
/// all but ASCII is escaped.
class Utf8Locale {
 public:
  Utf8Locale() : previous_(::uselocale(utf8())) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { ::uselocale(previous_); }

 private:
  static locale_t utf8() {
    static auto* const locale = ::newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    return locale;
  }

  locale_t previous_;
};

// These take no room, but would turn the rest of the row around.
bool changesDirection(wchar_t character) {
  return (character >= 0x202a && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

std::string escaped(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

// Returns how many bytes it took.
std::size_t appendCharacter(TerminalText& shown, std::string_view text) {
  std::mbstate_t state{};
  wchar_t character = 0;
  // NOLINTNEXTLINE(concurrency-mt-unsafe): safe with a state of its own
  const std::size_t size = std::mbrtowc(&character, text.data(), text.size(), &state);
  const int columns = size == 0 || size > text.size() || changesDirection(character) ? -1 : ::wcwidth(character);
  if (columns >= 0) {
    shown.text += text.substr(0, size);
    shown.columns += static_cast<std::size_t>(columns);
    return size;
  }
  const std::string escape = escaped(text.front());
  shown.text += escape;
  shown.columns += escape.size();
  return 1;
}

}  // namespace

TerminalText forTerminal(std::string_view text, std::size_t maxColumns) {
  const Utf8Locale locale;
  TerminalText shown;
  // Combining marks take no columns, so bytes are limited too.
  while (!text.empty() && shown.columns < maxColumns && shown.text.size() / 8 < maxColumns) {
    text.remove_prefix(appendCharacter(shown, text));
  }
  if (!text.empty()) {
    shown.text += "...";
    shown.columns += 3;
  }
  return shown;
}

}  // namespace bora::internal
