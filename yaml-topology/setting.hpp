// Turns the nodes of a file into the values that C++ takes. Every mistake throws `YamlError`.
#pragma once

#include <chrono>
#include <functional>
#include <limits>
#include <optional>
#include <span>

#include <bora/tuple.hpp>

#include "coordination/yaml_document.hpp"

namespace bora::yaml {

using internal::YamlError;
using internal::YamlNode;
using Position = internal::YamlPosition;
using Names = std::vector<std::string>;

/// Words by which an error of the engine or of a component would refer to something in the file.
struct Mention {
  std::string words;
  Position at;
};

/// Components know nothing of the file, but their errors quote the value at fault, after what it belongs to and before
/// any advice. So this gives the last of `mentions` that `message` makes before a semicolon.
Position blame(std::string_view message, std::span<const Mention> mentions, Position otherwise);

/// What is gathered while one file is read.
struct Reading {
  struct Path {
    std::string path;
    Position at;
  };

  /// Where the file's relative paths start.
  std::filesystem::path folder;
  std::vector<Mention> mentions{};
  /// The relative paths that are to be read, as the file has them, and those that are to be written.
  std::vector<Path> inputs{};
  std::vector<Path> outputs{};
  /// The names of the credentials that are given as they are, and not by `${env:NAME}`.
  std::vector<Mention> secrets{};
};

class Call;

/// A value, and what errors call it. It is a view of its node.
class Setting {
 public:
  Setting(const YamlNode& node, std::string name, Reading& reading)
      : node_(&node), name_(std::move(name)), reading_(&reading) {}

  [[nodiscard]] const YamlNode& node() const { return *node_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Reading& reading() const { return *reading_; }
  [[nodiscard]] bool isMap() const { return node_->kind == YamlNode::Kind::Map; }
  [[nodiscard]] Setting called(std::string name) const { return {*node_, std::move(name), *reading_}; }

  /// "NAME takes WANTED, not VALUE".
  [[noreturn]] void reject(std::string_view wanted) const;

  /// Of a member whose key is a name of the user's choosing.
  [[nodiscard]] std::string key() const;
  [[nodiscard]] std::string text() const;
  /// Text in which a `${env:NAME}` may stay, for a worker to fill in.
  [[nodiscard]] std::string textForWorker() const;
  /// The same for the value of this config key, which is noted if it is a secret.
  [[nodiscard]] std::string textOfKey(std::string_view key) const;
  [[nodiscard]] char character() const;
  /// Whether `flag` would take it.
  [[nodiscard]] bool isFlag() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] double number() const;
  /// "0.02" or "2%", from 0 to 1.
  [[nodiscard]] double share() const;
  /// "1.5" or "150%", above 0.
  [[nodiscard]] double cores() const;
  [[nodiscard]] std::uint64_t bytes() const;
  [[nodiscard]] std::chrono::nanoseconds duration() const;
  [[nodiscard]] std::chrono::nanoseconds positiveDuration() const;
  [[nodiscard]] std::chrono::nanoseconds signedDuration() const;
  [[nodiscard]] std::int64_t integer(std::int64_t min = 1,
                                     std::int64_t max = std::numeric_limits<std::int64_t>::max()) const;
  [[nodiscard]] int smallInteger(int min, int max = std::numeric_limits<int>::max()) const {
    return static_cast<int>(integer(min, max));
  }

  /// One of `names`, which are in the order of the enumerators. Case, '-' and '_' do not matter.
  template <class Enum>
  [[nodiscard]] Enum choice(const Names& names) const {
    return static_cast<Enum>(positionAmong(names));
  }

  /// A file, a folder or a glob that is read. "-" stays as it is.
  [[nodiscard]] std::string inputPath() const;
  [[nodiscard]] std::string outputPath() const;
  /// A word of a command, which is a path if it names a file beside this one, or a folder and has a slash.
  [[nodiscard]] std::string commandWord(bool isProgram) const;

  /// Anything but a list is a list of one.
  [[nodiscard]] std::vector<Setting> items() const;
  [[nodiscard]] Fields texts() const;
  /// Those of a map, each named by its key.
  [[nodiscard]] std::vector<Setting> members() const;

  /// As arguments: a map gives them by name, and a single value is the first.
  [[nodiscard]] Call arguments() const;
  /// `Name` or `Name: arguments`, where the name is one of `names`.
  [[nodiscard]] Call oneOf(const Names& names) const;

 private:
  [[nodiscard]] const std::string& scalar(std::string_view wanted) const;
  [[nodiscard]] std::size_t positionAmong(const Names& names) const;
  [[nodiscard]] bool startsAtFolder() const;
  /// A relative path starts at the file's folder, unless it came from the command line.
  [[nodiscard]] std::string path() const;
  double mentioned(double number) const;

  const YamlNode* node_;
  std::string name_;
  Reading* reading_;
};

/// Something with named parts: the arguments and options of a class, or the members of a struct.
class Call {
 public:
  Call(std::string name, Position at, Reading& reading) : name_(std::move(name)), at_(at), reading_(&reading) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Position at() const { return at_; }
  [[nodiscard]] Reading& reading() const { return *reading_; }
  /// In the order of the file.
  [[nodiscard]] const std::vector<Setting>& given() const { return named_; }

  void addByName(const std::vector<Setting>& settings);
  void addByPosition(const std::vector<Setting>& settings);

  /// Names what was given by position after `parameters`, and refuses any name that is in neither list.
  [[nodiscard]] Call taking(const Names& parameters, const Names& options = {}) const;

  /// Refuses any two of `names`, of which the later would undo the earlier. One that is `false` does not count.
  void allowOneOf(const Names& names) const;

  [[nodiscard]] std::optional<Setting> find(std::string_view name) const;
  /// For a part that must be given.
  [[nodiscard]] Setting operator[](std::string_view name) const;
  template <class T>
  [[nodiscard]] std::optional<T> read(std::string_view name, T (Setting::*as)() const) const {
    const std::optional<Setting> setting = find(name);
    return setting ? std::optional{((*setting).*as)()} : std::nullopt;
  }

 private:
  std::string name_;
  Position at_;
  Reading* reading_;
  std::vector<Setting> named_;
  std::vector<Setting> unnamed_;
};

/// Runs `step`, and places any error at the value that it read and that the error quotes, or else at `at`.
template <class Step>
auto placingErrors(Reading& reading, Position at, const Step& step) {
  const std::size_t earlier = reading.mentions.size();
  try {
    return step();
  } catch (const YamlError&) {
    throw;
  } catch (const Error& error) {
    throw YamlError{blame(error.what(), std::span{reading.mentions}.subspan(earlier), at), error.what()};
  }
}

template <class T>
struct Method {
  std::string_view name;
  void (*call)(T&, const Setting&);
};

/// Makes a `T` from `parameters`, and then calls the methods that are named, in the order of the file.
template <class T>
T construct(const Call& call, const Names& parameters, T (*make)(const Call&),
            const std::vector<Method<T>>& methods = {}) {
  Names options;
  options.reserve(methods.size());
  for (const Method<T>& method : methods) options.emplace_back(method.name);
  const Call checked = call.taking(parameters, options);
  T made = placingErrors(call.reading(), call.at(), [&] { return make(checked); });
  for (const Setting& setting : checked.given()) {
    for (const Method<T>& method : methods) {
      if (method.name != setting.name()) continue;
      placingErrors(call.reading(), setting.node().at, [&] { method.call(made, setting); });
    }
  }
  return made;
}

/// For what takes no parameters.
template <class T>
T byDefault(const Call& /*call*/) {
  return T{};
}

/// For a method without parameters, which `true` calls.
template <auto kMethod, class T>
void ifTrue(T& target, const Setting& value) {
  if (value.flag()) (target.*kMethod)();
}

/// For a method with one parameter, which `kAs` reads.
template <auto kMethod, auto kAs, class T>
void with(T& target, const Setting& value) {
  (target.*kMethod)(std::invoke(kAs, value));
}

/// For a member of a struct, which `kAs` reads.
template <auto kMember, auto kAs, class T>
void assign(T& target, const Setting& value) {
  target.*kMember = std::invoke(kAs, value);
}

}  // namespace bora::yaml
