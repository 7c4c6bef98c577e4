#include "monitor/live_json.hpp"

#include <cmath>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <bora/error.hpp>

#include "coordination/json.hpp"
#include "monitor/live_members.hpp"
#include "os/json_text.hpp"

namespace bora::internal {
namespace {

using Json = nlohmann::json;

/// That of a thousand executors has about 2 MiB.
constexpr std::size_t kMaxViewBytes = std::size_t{256} << 20U;

/// The library writes a number that is not finite as null.
template <class T>
Json encode(const T& value) {
  if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>) {
    return value;
  } else if constexpr (std::same_as<T, Moment>) {
    return value.time_since_epoch().count();
  } else if constexpr (kIs<T, std::optional>) {
    return value ? encode(*value) : Json{};
  } else if constexpr (kIs<T, std::vector>) {
    Json list(Json::value_t::array);
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else {
    Json object(Json::value_t::object);
    liveMembers(value, [&](const char* name, const auto& member) { object[name] = encode(member); });
    return object;
  }
}

/// A member that is absent keeps its default, and one that is unknown is passed over, so releases can differ.
template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::same_as<T, double>) {
    value = json.is_null() ? NAN : json.get<double>();
  } else if constexpr (std::integral<T> && !std::same_as<T, bool>) {
    if (!json.is_number_integer()) throw Error{"a topology's metrics have a count that is not a whole number"};
    json.get_to(value);
  } else if constexpr (std::same_as<T, bool> || std::same_as<T, std::string>) {
    json.get_to(value);
  } else if constexpr (std::same_as<T, Moment>) {
    std::int64_t milliseconds = 0;
    decode(json, milliseconds);
    value = Moment{std::chrono::milliseconds{milliseconds}};
  } else if constexpr (kIs<T, std::optional>) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (kIs<T, std::vector>) {
    for (const Json& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    const auto& object = json.get_ref<const Json::object_t&>();
    liveMembers(value, [&](const char* name, auto& member) {
      if (const auto found = object.find(name); found != object.end()) decode(found->second, member);
    });
  }
}

std::string textOf(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace

std::string liveJson(const LiveView& view) {
  return textOf(encode(view));
}

std::string liveJson(const std::vector<LiveView>& views) {
  return textOf(encode(views));
}

std::string liveJson(const std::vector<ComponentHistory>& history) {
  return textOf(encode(history));
}

LiveView liveViewFromJson(std::string_view json) {
  if (json.size() > kMaxViewBytes || nestsDeeperThan(json, kMaxJsonDepth)) {
    throw Error{fmt::format("a topology's metrics have more than {} bytes, or are nested more than {} deep",
                            kMaxViewBytes, kMaxJsonDepth)};
  }
  LiveView view;
  try {
    decode(Json::parse(json.begin(), json.end()), view);
  } catch (const Json::exception& error) {
    throw Error{fmt::format("a topology's metrics cannot be read: {}", error.what())};
  }
  for (const ComponentView& component : view.components) {
    for (const ExecutorView& executor : component.executors) {
      if (executor.worker >= view.workers.size()) throw Error{"a topology's metrics have an executor with no worker"};
    }
  }
  return view;
}

}  // namespace bora::internal
