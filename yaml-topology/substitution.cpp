#include "yaml-topology/substitution.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include <fmt/core.h>

#include "topology-api/text.hpp"

namespace bora::yaml {
namespace {

using internal::YamlError;
using internal::YamlNode;
using internal::YamlPosition;

constexpr std::string_view kAllArguments = "${@}";
constexpr std::string_view kBeforeDefault = ":-";

struct Filling {
  std::string text;
  bool isFromOutside = false;
};

class Substitution {
 public:
  Substitution(const std::vector<std::string>& args, const Config& overrides)
      : args_(args), overrides_(overrides), isUsed_(args.size()) {
    for (const auto& [key, value] : overrides.entries()) values_[key] = {value, true};
  }

  std::set<std::string> fillDocument(YamlNode& document) {
    const auto config = std::ranges::find(document.children, "config", &YamlNode::key);
    if (config != document.children.end()) fillConfig(*config);
    const auto name = std::ranges::find(document.children, "name", &YamlNode::key);
    if (name != document.children.end()) {
      fill(*name);
      if (!overrides_.contains(kNameKey)) values_[std::string{kNameKey}] = {name->text, name->isFromOutside};
    }
    for (YamlNode& section : document.children) {
      if (section.key != "config" && section.key != "name") fill(section);
    }
    const auto unused = std::find(isUsed_.begin(), isUsed_.end(), false);
    if (unused == isUsed_.end()) return std::move(keys_);
    // The argument is not shown, since it may be a password.
    throw YamlError{document.at, fmt::format("the file has no ${{{0}}} or {1}, so nothing uses argument {0} after '--'",
                                             unused - isUsed_.begin() + 1, kAllArguments)};
  }

 private:
  /// Each value may use the keys above it.
  void fillConfig(YamlNode& config) {
    for (YamlNode& entry : config.children) {
      keys_.insert(entry.key);
      isOverridden_ = overrides_.contains(entry.key);
      fill(entry);
      if (entry.kind != YamlNode::Kind::Text) continue;
      entry.text = values_.try_emplace(entry.key, Filling{entry.text, entry.isFromOutside}).first->second.text;
    }
    isOverridden_ = false;
  }

  void fill(YamlNode& node) {
    const bool isSpread = node.kind == YamlNode::Kind::Text && node.text == kAllArguments;
    if (isSpread) {
      node.kind = YamlNode::Kind::List;
      spreadArguments(node.at, node.children);
    } else if (node.kind == YamlNode::Kind::Text) {
      fillText(node);
    } else {
      for (YamlNode& child : std::exchange(node.children, {})) {
        if (node.kind == YamlNode::Kind::List && child.text == kAllArguments) {
          spreadArguments(child.at, node.children);
        } else {
          fill(node.children.emplace_back(std::move(child)));
        }
      }
    }
  }

  void spreadArguments(YamlPosition at, std::vector<YamlNode>& items) {
    isUsed_.assign(args_.size(), true);
    for (const std::string& arg : args_) {
      charge(at, sizeof(YamlNode) + arg.size());
      items.push_back({.kind = YamlNode::Kind::Text, .at = at, .text = arg, .isFromOutside = true});
    }
  }

  void fillText(YamlNode& node) {
    const std::string written = std::exchange(node.text, {});
    std::string_view rest = written;
    for (std::size_t start = 0; (start = rest.find("${")) != std::string_view::npos;) {
      if (start > 0 && rest[start - 1] == '$') {
        // Workers would fill it in all the same.
        if (rest.substr(start).starts_with("${env:")) throw YamlError{node.at, "'${env:' cannot be escaped"};
        node.text.append(rest.substr(0, start)).append("{");
        rest.remove_prefix(start + 2);
        continue;
      }
      const std::size_t end = rest.find('}', start);
      if (end == std::string_view::npos) throw YamlError{node.at, "a '${' has no '}'; write '$${' for the text itself"};
      const Filling filling = resolve(rest.substr(start + 2, end - start - 2), node.at);
      charge(node.at, filling.text.size());
      node.text += rest.substr(0, start);
      if (node.text.empty()) node.isFromOutside = filling.isFromOutside;
      node.text += filling.text;
      rest.remove_prefix(end + 1);
    }
    node.text += rest;
  }

  Filling resolve(std::string_view reference, YamlPosition at) {
    if (reference.find("${") != std::string_view::npos) throw YamlError{at, "one ${...} cannot hold another"};
    const std::size_t split = reference.find(kBeforeDefault);
    const std::string_view name = reference.substr(0, split);
    if (name.starts_with("env:")) {
      if (split != std::string_view::npos) throw YamlError{at, "${env:NAME} cannot have a default"};
      return {fmt::format("${{{}}}", reference)};
    }
    if (name == "@") throw YamlError{at, "${@} stands for a list, so it must be a whole value or item"};

    std::size_t number = 0;
    const bool isArgument = std::from_chars(name.begin(), name.end(), number).ptr == name.end() && number > 0;
    if (!isArgument) {
      keys_.emplace(name);
      if (const auto found = values_.find(name); found != values_.end()) return found->second;
    } else if (number <= args_.size()) {
      isUsed_[number - 1] = true;
      return {args_[number - 1], true};
    }
    if (split != std::string_view::npos) return {std::string{reference.substr(split + kBeforeDefault.size())}};
    if (isOverridden_) return {};
    if (!isArgument) rejectUnknown(name, at);
    throw YamlError{
        at, fmt::format("${{{0}}} needs {0} argument{1} after '--', and there {2}", number, number == 1 ? "" : "s",
                        args_.size() == 1 ? "is 1" : fmt::format("are {}", args_.size()))};
  }

  [[noreturn]] void rejectUnknown(std::string_view name, YamlPosition at) const {
    const std::string shown = internal::printable(internal::abbreviated(name));
    if (constexpr std::string_view kFlux = "ENV-"; name.starts_with(kFlux)) {
      throw YamlError{at, fmt::format("Bora has no ${{{}}} as Flux does; ${{env:{}}} is filled in on the workers",
                                      shown, shown.substr(kFlux.size()))};
    }
    std::vector<std::string> known;
    known.reserve(values_.size());
    for (const auto& [key, value] : values_) known.push_back(key);
    throw YamlError{at, fmt::format("${{{0}}} is set neither by -c nor in config ($${{{0}}} is the text itself){1}",
                                    shown, internal::suggestion(name, known))};
  }

  void charge(YamlPosition at, std::size_t bytes) {
    bytes_ += bytes;
    if (bytes_ <= internal::kMaxYamlTextBytes) return;
    throw YamlError{at, fmt::format("more than {} bytes are substituted", internal::kMaxYamlTextBytes)};
  }

  const std::vector<std::string>& args_;
  const Config& overrides_;
  std::map<std::string, Filling, std::less<>> values_;
  /// The value at hand will not be used, so it may refer to what is missing.
  bool isOverridden_ = false;
  std::vector<bool> isUsed_;  // by argument
  std::set<std::string> keys_;
  std::size_t bytes_ = 0;
};

}  // namespace

std::set<std::string> substitute(YamlNode& document, const std::vector<std::string>& args, const Config& overrides) {
  return Substitution{args, overrides}.fillDocument(document);
}

}  // namespace bora::yaml
