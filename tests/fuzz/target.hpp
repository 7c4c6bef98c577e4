// What a fuzz target is, and what targets share. See docs/fuzzing.md.
#pragma once

#include <algorithm>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <bora/error.hpp>

namespace bora::fuzz {

/// The fuzzer's bytes: first a digit for each of the target's choices, and then what is to be read.
class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  /// From 0 to `count - 1`.
  std::size_t choose(std::size_t count);
  template <class T>
  T oneOf(std::initializer_list<T> choices) {
    return choices.begin()[choose(choices.size())];
  }
  /// Takes the bytes before `separator`, or all, and passes over the separator.
  std::string_view upTo(std::string_view separator);
  [[nodiscard]] std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

/// The byte for which `Input::choose` gives `choice`.
inline char digitFor(std::size_t choice) {
  return static_cast<char>('0' + choice);
}

/// The longest input that the fuzzer gives, as run.sh tells it. It would cut a longer seed short.
inline constexpr std::size_t kMaxInputBytes = 8'192;

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  /// Returns false if the reader refused the input in its documented way. Any exception is a finding.
  bool (*read)(Input input);
  /// Inputs that it accepts. Bora's own writers make them where there are any, so that they follow the formats.
  Seeds (*seeds)();
};

using Targets = std::vector<Target>;

Targets checkpointTargets();
Targets connectorTargets();
Targets fileTargets();
Targets messageTargets();
Targets peerTargets();
Targets recordTargets();
Targets restoreTargets();
Targets routeTargets();
Targets settingTargets();
Targets sketchTargets();
Targets sqlTargets();
Targets streamTargets();
Targets valueTargets();
const Targets& allTargets();

// These throw `std::logic_error`, which no target takes for a refusal.

void require(bool holds, std::string_view property);
void requireSame(std::string_view one, std::string_view other, std::string_view property);

/// What `read` returns, or whether it returned if that is void. Nothing if it throws a `Refusal`.
template <class Refusal = Error, class Read>
auto unlessRefused(const Read& read) {
  using Result = decltype(read());
  try {
    if constexpr (std::is_void_v<Result>) {
      read();
      return true;
    } else {
      return std::optional<Result>{read()};
    }
  } catch (const Refusal& refusal) {
    require(*refusal.what() != '\0', "an error names its cause");
    return std::conditional_t<std::is_void_v<Result>, bool, std::optional<Result>>{};
  }
}

/// Whether `decode` takes the bytes. If so, what `encode` makes of the result must be read and written unchanged.
template <class Refusal = Error, class Decode, class Encode>
bool survivesRewriting(std::string_view bytes, const Decode& decode, const Encode& encode) {
  const auto value = unlessRefused<Refusal>([&] { return decode(bytes); });
  if (!value) return false;
  const std::string& written = encode(*value);
  requireSame(written, encode(decode(written)), "what was written is read back the same");
  return true;
}

/// Creates or replaces a file in a folder that lasts as long as the process.
std::filesystem::path scratchFile(const std::string& name, std::string_view content);
std::filesystem::path scratchFolder();

}  // namespace bora::fuzz
