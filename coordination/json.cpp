#include "coordination/json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "coordination/json_members.hpp"
#include "coordination/validation.hpp"
#include "os/json_text.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using Json = nlohmann::json;

/// In the year 2255. Later times overflow the system clock.
constexpr std::chrono::sys_seconds kLatestTime{std::chrono::seconds{9'000'000'000}};

template <class T>
Json encode(const T& value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return std::string{namesOf(value).at(static_cast<std::size_t>(value))};
  } else if constexpr (std::same_as<T, std::string>) {
    return percentEscaped(value);
  } else if constexpr (kIs<T, std::chrono::duration>) {
    return value.count();
  } else if constexpr (kIs<T, std::chrono::time_point>) {
    return value.time_since_epoch().count();
  } else if constexpr (kIs<T, std::optional>) {
    return value ? encode(*value) : Json{};
  } else if constexpr (kIs<T, std::vector>) {
    Json list(Json::value_t::array);
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    Json object(Json::value_t::object);
    if constexpr (Versioned<T>) object["format"] = kFormatVersion;
    if constexpr (kIs<T, std::map>) {
      for (const auto& [key, item] : value) object[percentEscaped(key)] = encode(item);
    } else {
      members(value, [&](const char* name, const auto& member, bool /*mayBeAbsent*/ = false) {
        object[name] = encode(member);
      });
    }
    return object;
  }
}

/// A value being read, and the way to it for error messages. It refers to its parent.
class Place {
 public:
  explicit Place(const Json& json, const Place* parent = nullptr, std::string_view name = {})
      : json_(json), parent_(parent), name_(name) {}

  [[noreturn]] void reject(std::string_view complaint) const {
    std::string path;
    for (const Place* place = this; place->parent_ != nullptr; place = place->parent_) {
      path.insert(0, place->name_.empty() ? "[]" : '.' + std::string{place->name_});
    }
    if (path.starts_with('.')) path.erase(0, 1);
    throw Error{fmt::format("{} {}", path.empty() ? "the JSON" : "the member " + internal::quoted(path), complaint)};
  }

  [[nodiscard]] bool isAbsent() const { return json_.is_null(); }

  template <class Stored>
  [[nodiscard]] const Stored& as(std::string_view kind) const {
    const auto* const value = json_.get_ptr<const Stored*>();
    if (value == nullptr) reject(isAbsent() ? "is missing" : fmt::format("is not {}", kind));
    return *value;
  }

  /// No member is ever negative.
  [[nodiscard]] std::uint64_t number(std::uint64_t max) const {
    const std::uint64_t value = as<Json::number_unsigned_t>("a whole number from 0");
    if (value > max) reject(fmt::format("is above {}", max));
    return value;
  }

  [[nodiscard]] std::size_t choice(std::span<const std::string_view> names) const {
    const auto& name = as<Json::string_t>("text");
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) reject(fmt::format("cannot be {}", internal::quoted(name)));
    return static_cast<std::size_t>(found - names.begin());
  }

  [[nodiscard]] Place member(const char* name) const {
    static const Json absent;
    const auto& object = as<Json::object_t>("an object");
    const auto found = object.find(name);
    return Place{found == object.end() ? absent : found->second, this, name};
  }

  [[nodiscard]] std::string unescaped(std::string_view text) const {
    std::optional<std::string> bytes = percentUnescaped(text);
    if (!bytes) reject("has a '%' without two hex digits");
    return std::move(*bytes);
  }

 private:
  const Json& json_;
  const Place* parent_;
  std::string_view name_;
};

void checkFormat(const Place& record) {
  const std::uint64_t format = record.member("format").number(UINT64_MAX);
  if (format == kFormatVersion) return;
  throw Error{
      fmt::format("the record has format {}, and this release of Bora reads format {}", format, kFormatVersion)};
}

template <class T>
void decode(const Place& place, T& value) {
  if constexpr (std::same_as<T, bool>) {
    value = place.as<Json::boolean_t>("true or false");
  } else if constexpr (std::integral<T>) {
    value = static_cast<T>(place.number(std::numeric_limits<T>::max()));
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(place.choice(namesOf(value)));
  } else if constexpr (std::same_as<T, std::string>) {
    value = place.unescaped(place.as<Json::string_t>("text"));
  } else if constexpr (kIs<T, std::chrono::duration>) {
    value = T{place.number(INT64_MAX)};
  } else if constexpr (kIs<T, std::chrono::time_point>) {
    const auto latest = static_cast<std::uint64_t>(T{kLatestTime}.time_since_epoch().count());
    value = T{typename T::duration{place.number(latest)}};
  } else if constexpr (kIs<T, std::optional>) {
    if (!place.isAbsent()) decode(place, value.emplace());
  } else if constexpr (kIs<T, std::vector>) {
    for (const Json& item : place.as<Json::array_t>("a list")) decode(Place{item, &place}, value.emplace_back());
  } else if constexpr (kIs<T, std::map>) {
    for (const auto& [key, item] : place.as<Json::object_t>("an object")) {
      decode(Place{item, &place, key}, value[place.unescaped(key)]);
    }
  } else {
    std::ignore = place.as<Json::object_t>("an object");
    if constexpr (Versioned<T>) checkFormat(place);
    members(value, [&](const char* name, auto& member, bool mayBeAbsent = false) {
      if (const Place given = place.member(name); !mayBeAbsent || !given.isAbsent()) decode(given, member);
    });
  }
}

Json parse(std::string_view text) {
  if (text.size() > kMaxJsonBytes) throw Error{fmt::format("the JSON has more than {} bytes", kMaxJsonBytes)};
  if (nestsDeeperThan(text, kMaxJsonDepth))
    throw Error{fmt::format("the JSON is nested more than {} deep", kMaxJsonDepth)};
  Json json = Json::parse(text.begin(), text.end(), nullptr, /*allow_exceptions=*/false);
  // The parser takes a zero byte for the end.
  if (json.is_discarded() || text.find('\0') != std::string_view::npos) {
    throw Error{fmt::format("{} is not valid JSON", internal::quoted(abbreviated(text, 40)))};
  }
  return json;
}

template <class T>
void validateIfRuled(const T& value) {
  if constexpr (kIs<T, std::vector>) {
    for (const auto& item : value) validateIfRuled(item);
  } else if constexpr (requires { validate(value); }) {
    validate(value);
  }
}

}  // namespace

template <class T>
std::string toJson(const T& value) {
  return encode(value).dump();
}

template <class T>
T fromJson(std::string_view json) {
  T value{};
  decode(Place{parse(json)}, value);
  validateIfRuled(value);
  return value;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define BORA_JSON_FOR(Type)                       \
  template std::string toJson<Type>(const Type&); \
  template Type fromJson<Type>(std::string_view)
// NOLINTEND(bugprone-macro-parentheses)

BORA_JSON_FOR(TopologyRecord);
BORA_JSON_FOR(SupervisorRecord);
BORA_JSON_FOR(CandidateRecord);
BORA_JSON_FOR(ProgressRecord);
BORA_JSON_FOR(PointerRecord);
BORA_JSON_FOR(Graph);
BORA_JSON_FOR(Launch);
BORA_JSON_FOR(Nothing);
BORA_JSON_FOR(Submission);
BORA_JSON_FOR(ChangeRequest);
BORA_JSON_FOR(SavepointRequest);
BORA_JSON_FOR(NoteRequest);
BORA_JSON_FOR(OperatorNotes);
BORA_JSON_FOR(Accepted);
BORA_JSON_FOR(TopologyName);
BORA_JSON_FOR(Heartbeat);
BORA_JSON_FOR(TopologyReport);
BORA_JSON_FOR(std::vector<TopologyReport>);
BORA_JSON_FOR(ClusterReport);
BORA_JSON_FOR(TopologyId);
BORA_JSON_FOR(ErrorReport);
BORA_JSON_FOR(std::vector<ErrorReport>);
BORA_JSON_FOR(LogRequest);
BORA_JSON_FOR(LogReply);
BORA_JSON_FOR(WorkerQuery);
BORA_JSON_FOR(QueryProgress);
BORA_JSON_FOR(QueryAnswer);
BORA_JSON_FOR(StateQuery);
BORA_JSON_FOR(StateValues);
BORA_JSON_FOR(Explanation);
BORA_JSON_FOR(PeekQuery);
BORA_JSON_FOR(Peek);
BORA_JSON_FOR(UiReport);

}  // namespace bora::internal
