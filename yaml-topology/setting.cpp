#include "yaml-topology/setting.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "connectors/input_paths.hpp"
#include "topology-api/config_keys.hpp"
#include "topology-api/quantity.hpp"
#include "topology-api/secret_keys.hpp"
#include "topology-api/text.hpp"

namespace bora::yaml {
namespace {

namespace fs = std::filesystem;
using internal::Quantity;

constexpr std::chrono::hours kLongestTime{100 * 365 * 24};

std::string folded(std::string_view name) {
  std::string letters = internal::inLowerCase(name);
  std::erase_if(letters, [](char letter) { return letter == '-' || letter == '_'; });
  return letters;
}

bool contains(const Names& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::optional<bool> asFlag(std::string_view text) {
  const std::string word = folded(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  return std::nullopt;
}

/// A key that resembles none of `known` is more likely misplaced than misspelt.
std::string hintFor(std::string_view key, const Names& known) {
  std::string hint = internal::suggestion(key, known);
  if (!hint.empty() || known.empty()) return hint;
  return fmt::format("; it takes {}", fmt::join(known, ", "));
}

}  // namespace

Position blame(std::string_view message, std::span<const Mention> mentions, Position otherwise) {
  const std::string_view cause = message.substr(0, message.find("; "));
  std::size_t furthest = 0;
  for (const Mention& mention : mentions) {
    const std::size_t start = cause.rfind(mention.words);
    if (start == std::string_view::npos || start + mention.words.size() <= furthest) continue;
    furthest = start + mention.words.size();
    otherwise = mention.at;
  }
  return otherwise;
}

void Setting::reject(std::string_view wanted) const {
  throw YamlError{node_->at, fmt::format("{} takes {}, not {}", internal::printable(name_), wanted, node_->describe())};
}

const std::string& Setting::scalar(std::string_view wanted) const {
  if (node_->kind != YamlNode::Kind::Text) reject(wanted);
  if (internal::usesEnvironment(node_->text)) {
    throw YamlError{node_->at,
                    fmt::format("{} cannot use ${{env:NAME}}, which only workers fill in, and only in config "
                                "values and in Kafka's brokers and set",
                                internal::printable(name_))};
  }
  return node_->text;
}

double Setting::mentioned(double number) const {
  reading_->mentions.push_back({fmt::format("not {}", number), node_->at});
  return number;
}

std::string Setting::key() const {
  reading_->mentions.push_back({internal::quoted(node_->key), node_->keyAt});
  return node_->key;
}

std::string Setting::text() const {
  static_cast<void>(scalar("text"));
  return textForWorker();
}

std::string Setting::textForWorker() const {
  if (node_->kind != YamlNode::Kind::Text) reject("text");
  reading_->mentions.push_back({internal::quoted(node_->text), node_->at});
  return node_->text;
}

std::string Setting::textOfKey(std::string_view key) const {
  std::string text = textForWorker();
  if (internal::isSecretKey(key) && !internal::usesEnvironment(text)) reading_->secrets.push_back({name_, node_->at});
  return text;
}

char Setting::character() const {
  constexpr std::string_view kWanted = R"(one ASCII character, such as ";" or, in double quotes, "\t")";
  if (scalar(kWanted).size() != 1) reject(kWanted);
  return text().front();
}

bool Setting::isFlag() const {
  return asFlag(node_->text).has_value();
}

bool Setting::flag() const {
  if (const std::optional<bool> given = asFlag(scalar("true or false"))) return *given;
  reject("true or false");
}

double Setting::number() const {
  const auto given = Quantity::of(scalar("a number"));
  if (!given || !given->unit.empty()) reject("a number");
  return mentioned(given->number);
}

double Setting::share() const {
  constexpr std::string_view kWanted = "a share from 0 to 1, such as 0.05 or 5%";
  const auto given = Quantity::of(scalar(kWanted));
  const double share = given ? given->fraction().value_or(-1) : -1;
  if (share < 0 || share > 1) reject(kWanted);
  return mentioned(share);
}

double Setting::cores() const {
  constexpr std::string_view kWanted = "cores above 0, such as 0.5 or 50%";
  const auto given = Quantity::of(scalar(kWanted));
  const double cores = given ? given->fraction().value_or(0) : 0;
  if (cores <= 0) reject(kWanted);
  return mentioned(cores);
}

std::uint64_t Setting::bytes() const {
  constexpr std::string_view kWanted = "a number of bytes above 0, which may end in KiB, MiB or GiB";
  if (const auto count = Quantity::of(scalar(kWanted)).value_or(Quantity{}).bytes()) return *count;
  reject(kWanted);
}

std::chrono::nanoseconds Setting::signedDuration() const {
  constexpr std::string_view kWanted = "a time of up to 100 years in us, ms, s, min or h, such as 30s";
  const auto given = Quantity::of(scalar(kWanted));
  if (given && given->number == 0 && given->unit.empty()) return {};
  const auto time = given ? given->time(kLongestTime) : std::nullopt;
  if (!time) reject(kWanted);
  return *time;
}

std::chrono::nanoseconds Setting::duration() const {
  const std::chrono::nanoseconds time = signedDuration();
  if (time.count() < 0) reject("a time of 0 or more");
  return time;
}

std::chrono::nanoseconds Setting::positiveDuration() const {
  const std::chrono::nanoseconds time = signedDuration();
  if (time.count() <= 0) reject("a time above 0");
  return time;
}

std::int64_t Setting::integer(std::int64_t min, std::int64_t max) const {
  const bool isOpen = max == std::numeric_limits<std::int64_t>::max();
  const std::string wanted = fmt::format("a whole number from {}{}", min, isOpen ? "" : fmt::format(" to {}", max));
  const std::string_view digits = scalar(wanted);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc{} || end != digits.end() || number < min || number > max) reject(wanted);
  reading_->mentions.push_back({fmt::format("not {}", number), node_->at});
  return number;
}

std::size_t Setting::positionAmong(const Names& names) const {
  const std::string wanted = fmt::format("one of {}", fmt::join(names, ", "));
  const auto found = std::ranges::find(names, folded(scalar(wanted)), folded);
  if (found == names.end()) reject(wanted);
  return static_cast<std::size_t>(found - names.begin());
}

bool Setting::startsAtFolder() const {
  return !node_->isFromOutside && !node_->text.starts_with('/');
}

std::string Setting::path() const {
  std::string path = scalar("a path");
  if (path.empty()) reject("a path");
  if (path.starts_with("~/")) reject("a path in which no '~' needs expanding");
  if (startsAtFolder()) path = reading_->folder / path;
  reading_->mentions.push_back({internal::quoted(path), node_->at});
  return path;
}

std::string Setting::inputPath() const {
  const std::string& written = scalar("a path");
  if (written == "-") return written;
  std::string whole = path();
  if (!startsAtFolder()) return whole;
  reading_->inputs.push_back({written, node_->at});
  return internal::pathFrom(reading_->folder, written);
}

std::string Setting::outputPath() const {
  std::string whole = path();
  if (!node_->text.starts_with('/')) reading_->outputs.push_back({node_->text, node_->at});
  return whole;
}

std::string Setting::commandWord(bool isProgram) const {
  std::string word = text();
  const bool hasSlash = word.find('/') != std::string::npos;
  // As in a shell, a program without a slash is one on the PATH.
  if (!startsAtFolder() || (isProgram && !hasSlash)) return word;
  std::error_code ignored;
  const fs::file_status found = fs::status(reading_->folder / word, ignored);
  // A folder's bare name may be that of a module, as after `python3 -m`.
  return fs::is_regular_file(found) || (hasSlash && fs::is_directory(found)) ? inputPath() : word;
}

std::vector<Setting> Setting::items() const {
  if (node_->kind != YamlNode::Kind::List) return {*this};
  std::vector<Setting> all;
  all.reserve(node_->children.size());
  for (const YamlNode& item : node_->children) all.emplace_back(item, name_, *reading_);
  return all;
}

Fields Setting::texts() const {
  Fields all;
  for (const Setting& item : items()) all.push_back(item.text());
  return all;
}

std::vector<Setting> Setting::members() const {
  if (node_->kind != YamlNode::Kind::Null && !isMap()) reject("a map of 'key: value'");
  std::vector<Setting> all;
  all.reserve(node_->children.size());
  for (const YamlNode& member : node_->children) all.emplace_back(member, member.key, *reading_);
  return all;
}

Call Setting::arguments() const {
  if (node_->kind == YamlNode::Kind::List) reject("one value, or several by name as in {name: value}");
  Call call{name_, node_->at, *reading_};
  isMap() || node_->kind == YamlNode::Kind::Null ? call.addByName(members()) : call.addByPosition({*this});
  return call;
}

Call Setting::oneOf(const Names& names) const {
  const std::string wanted = fmt::format("one of {}", fmt::join(names, ", "));
  if (isMap() && node_->children.size() > 1) {
    const YamlNode& extra = node_->children[1];
    throw YamlError{extra.keyAt, fmt::format("{} takes one name with its arguments below it, so {} is out of place",
                                             name_, internal::quoted(extra.key))};
  }
  const bool hasArguments = isMap() && !node_->children.empty();
  const std::string& name = hasArguments ? node_->children[0].key : scalar(wanted);
  if (!contains(names, name)) {
    throw YamlError{
        hasArguments ? node_->children[0].keyAt : node_->at,
        fmt::format("{} takes {}, not {}{}", name_, wanted, internal::quoted(name), internal::suggestion(name, names))};
  }
  return hasArguments ? members().front().arguments() : Call{name, node_->at, *reading_};
}

void Call::addByName(const std::vector<Setting>& settings) {
  named_.insert(named_.end(), settings.begin(), settings.end());
}

void Call::addByPosition(const std::vector<Setting>& settings) {
  unnamed_.insert(unnamed_.end(), settings.begin(), settings.end());
}

Call Call::taking(const Names& parameters, const Names& options) const {
  Names known = parameters;
  known.insert(known.end(), options.begin(), options.end());
  Call checked{name_, at_, *reading_};
  for (std::size_t position = 0; position < unnamed_.size(); ++position) {
    const Setting& setting = unnamed_[position];
    if (position < parameters.size()) {
      checked.named_.push_back(setting.called(parameters[position]));
    } else if (!parameters.empty()) {
      throw YamlError{setting.node().at,
                      fmt::format("{} takes no more arguments than {}", name_, fmt::join(parameters, ", "))};
    } else {
      setting.called(name_).reject(known.empty() ? "no arguments"
                                                 : fmt::format("a map with keys such as {}", known[0]));
    }
  }
  for (const Setting& setting : named_) {
    const std::string& key = setting.name();
    if (!contains(known, key)) {
      throw YamlError{setting.node().keyAt,
                      fmt::format("{} takes no {}{}", name_, internal::quoted(key), hintFor(key, known))};
    }
    if (checked.find(key)) {
      throw YamlError{setting.node().keyAt,
                      fmt::format("{} is also given by constructorArgs or configMethods", internal::quoted(key))};
    }
    checked.named_.push_back(setting);
  }
  return checked;
}

void Call::allowOneOf(const Names& names) const {
  const Setting* first = nullptr;
  for (const Setting& setting : named_) {
    if (!contains(names, setting.name()) || (setting.isFlag() && !setting.flag())) continue;
    if (first != nullptr) {
      throw YamlError{setting.node().keyAt,
                      fmt::format("{} takes either {} or {}", name_, first->name(), setting.name())};
    }
    first = &setting;
  }
}

std::optional<Setting> Call::find(std::string_view name) const {
  const auto found = std::ranges::find(named_, name, &Setting::name);
  return found == named_.end() ? std::nullopt : std::optional{*found};
}

Setting Call::operator[](std::string_view name) const {
  if (std::optional<Setting> setting = find(name)) return *std::move(setting);
  throw YamlError{at_, fmt::format("{} needs {}", name_, internal::quoted(name))};
}

}  // namespace bora::yaml
