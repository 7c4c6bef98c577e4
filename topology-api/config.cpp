#include <charconv>
#include <vector>

#include <fmt/format.h>

#include <bora/config.hpp>
#include <bora/error.hpp>

#include "topology-api/config_keys.hpp"
#include "topology-api/text.hpp"

namespace bora {
namespace {

using internal::ConfigKey;

[[noreturn]] void reject(std::string_view key, std::string_view value, std::string_view wanted) {
  throw TopologyError{
      fmt::format("config key {} takes {}, not {}", internal::quoted(key), wanted, internal::quoted(value))};
}

template <class Number>
Number parseNumber(std::string_view key, std::string_view text, Number min, Number max) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error == std::errc{} && end == text.end() && number >= min && number <= max) return number;
  if (std::floating_point<Number> && min == std::numeric_limits<Number>::lowest()) reject(key, text, "a number");
  reject(key, text, fmt::format("a {}number from {} to {}", std::integral<Number> ? "whole " : "", min, max));
}

bool parseBool(std::string_view key, std::string_view text) {
  if (text != "true" && text != "false") reject(key, text, "true or false");
  return text == "true";
}

void check(const ConfigKey& key, std::string_view value) {
  switch (key.type) {
    case ConfigKey::Type::Text:
      break;
    case ConfigKey::Type::Bool:
      parseBool(key.name, value);
      break;
    case ConfigKey::Type::Unsigned:
      parseNumber<std::uint64_t>(key.name, value, 0, UINT64_MAX);
      break;
    case ConfigKey::Type::Number:
      parseNumber(key.name, value, key.min, key.max);
      break;
    case ConfigKey::Type::Integer:
      parseNumber(key.name, value, static_cast<std::int64_t>(key.min), static_cast<std::int64_t>(key.max));
      break;
    case ConfigKey::Type::Choice:
      if (value.find(',') != std::string_view::npos ||
          fmt::format(", {},", key.choices).find(fmt::format(", {},", value)) == std::string::npos) {
        reject(key.name, value, fmt::format("one of {}", key.choices));
      }
      break;
  }
}

}  // namespace

Config& Config::set(std::string_view key, std::string_view value) {
  if (key.empty()) throw TopologyError{"a config key cannot be empty"};
  const ConfigKey* const known = internal::findConfigKey(key);
  if (known != nullptr && !internal::usesEnvironment(value)) check(*known, value);
  entries_.insert_or_assign(std::string{key}, std::string{value});
  return *this;
}

Config& Config::merge(const Config& other) {
  for (const auto& [key, value] : other.entries_) entries_.insert_or_assign(key, value);
  return *this;
}

std::string Config::formatDouble(double value) {
  return fmt::to_string(value);
}

std::string_view Config::getText(std::string_view key) const {
  if (const auto entry = entries_.find(key); entry != entries_.end()) return entry->second;
  const ConfigKey* const known = internal::findConfigKey(key);
  if (known != nullptr && !known->fallback.empty()) return known->fallback;
  throw TopologyError{fmt::format("config key {} is not set", internal::quoted(key))};
}

bool Config::getBool(std::string_view key) const {
  return parseBool(key, getText(key));
}

std::int64_t Config::getInt(std::string_view key, std::int64_t min, std::int64_t max) const {
  return parseNumber(key, getText(key), min, max);
}

std::uint64_t Config::getUnsigned(std::string_view key, std::uint64_t max) const {
  return parseNumber<std::uint64_t>(key, getText(key), 0, max);
}

double Config::getDouble(std::string_view key) const {
  return parseNumber(key, getText(key), std::numeric_limits<double>::lowest(), std::numeric_limits<double>::max());
}

}  // namespace bora
