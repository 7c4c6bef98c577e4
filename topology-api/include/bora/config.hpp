// Settings of a topology or a component. docs/configuration.md lists Bora's own keys.
// Any number of threads may read a `Config` while none changes it, and a task's never changes.
#pragma once

#include <concepts>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <utility>

namespace bora {

/// Keys and values are text, whether they come from code or from `-c key=value`; `get` converts.
/// Errors are `TopologyError`s.
class Config {
 public:
  using Entries = std::map<std::string, std::string, std::less<>>;

  /// Refuses an unknown key under Bora's own prefixes, and a value that such a key cannot take.
  Config& set(std::string_view key, std::string_view value);
  template <class T>
    requires std::is_arithmetic_v<T>
  Config& set(std::string_view key, T value) {
    if constexpr (std::same_as<T, bool>) {
      return set(key, value ? "true" : "false");
    } else if constexpr (std::integral<T>) {
      return set(key, std::to_string(value));
    } else {
      return set(key, formatDouble(static_cast<double>(value)));
    }
  }

  /// Takes every entry of `other`, over those that are here.
  Config& merge(const Config& other);

  Config& setNumWorkers(int workers) { return set("topology.workers", workers); }
  Config& setNumAckers(int ackers) { return set("topology.acker.executors", ackers); }
  Config& setMaxSpoutPending(int tuples) { return set("topology.max.spout.pending", tuples); }
  Config& setMessageTimeoutSecs(double seconds) { return set("topology.message.timeout.secs", seconds); }
  Config& setDebug(bool debug) { return set("topology.debug", debug); }

  /// Whether the key was set. A default does not count.
  [[nodiscard]] bool contains(std::string_view key) const { return entries_.contains(key); }

  /// The value as a string, bool or number; or else Bora's default for the key, if there is one.
  template <class T>
  [[nodiscard]] T get(std::string_view key) const {
    if constexpr (std::same_as<T, bool>) {
      return getBool(key);
    } else if constexpr (std::signed_integral<T>) {
      return static_cast<T>(getInt(key, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
    } else if constexpr (std::unsigned_integral<T>) {
      return static_cast<T>(getUnsigned(key, std::numeric_limits<T>::max()));
    } else if constexpr (std::floating_point<T>) {
      return static_cast<T>(getDouble(key));
    } else {
      return T{getText(key)};
    }
  }

  template <class T>
  [[nodiscard]] T get(std::string_view key, T fallback) const {
    return contains(key) ? get<T>(key) : std::move(fallback);
  }
  [[nodiscard]] std::string get(std::string_view key, const char* fallback) const {
    return get<std::string>(key, fallback);
  }

  [[nodiscard]] const Entries& entries() const { return entries_; }

 private:
  static std::string formatDouble(double value);
  [[nodiscard]] std::string_view getText(std::string_view key) const;
  [[nodiscard]] bool getBool(std::string_view key) const;
  [[nodiscard]] std::int64_t getInt(std::string_view key, std::int64_t min, std::int64_t max) const;
  [[nodiscard]] std::uint64_t getUnsigned(std::string_view key, std::uint64_t max) const;
  [[nodiscard]] double getDouble(std::string_view key) const;

  Entries entries_;
};

}  // namespace bora
