#include "tests/fuzz/target.hpp"

#include "tests/support/temp_dir.hpp"
#include "topology-api/text.hpp"

namespace bora::fuzz {
namespace {

const test::TempDir& scratch() {
  static const test::TempDir folder;
  return folder;
}

}  // namespace

std::size_t Input::choose(std::size_t count) {
  if (rest_.empty()) return 0;
  const auto digit = static_cast<std::uint8_t>(rest_.front() - '0');
  rest_.remove_prefix(1);
  return digit % count;
}

std::string_view Input::upTo(std::string_view separator) {
  const std::string_view part = rest_.substr(0, rest_.find(separator));
  rest_.remove_prefix(std::min(rest_.size(), part.size() + separator.size()));
  return part;
}

const Targets& allTargets() {
  static const Targets all = [] {
    Targets targets;
    for (const auto group :
         {valueTargets, messageTargets, peerTargets, recordTargets, checkpointTargets, restoreTargets, connectorTargets,
          sketchTargets, fileTargets, streamTargets, routeTargets, sqlTargets, settingTargets}) {
      std::ranges::copy(group(), std::back_inserter(targets));
    }
    return targets;
  }();
  return all;
}

void require(bool holds, std::string_view property) {
  if (!holds) throw std::logic_error{"it is not true that " + std::string{property}};
}

void requireSame(std::string_view one, std::string_view other, std::string_view property) {
  if (one == other) return;
  constexpr std::size_t kContextBytes = 60;
  const auto common = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
  const std::size_t from = common - std::min(common, kContextBytes);
  require(false, std::string{property} + ": " + internal::quoted(one.substr(from)) + " differs from " +
                     internal::quoted(other.substr(from)));
}

std::filesystem::path scratchFile(const std::string& name, std::string_view content) {
  return scratch().write("files/" + name, content);
}

std::filesystem::path scratchFolder() {
  return scratch().path() / "files";
}

}  // namespace bora::fuzz
