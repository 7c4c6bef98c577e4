// The engine's side of the handles in <bora/state.hpp>. Nothing here is for direct use.
// Like the handles, the tables belong to their task's thread.
#pragma once

#include <functional>
#include <memory>
#include <typeinfo>

#include <bora/key.hpp>

namespace bora::detail {

/// The type's name as its source spells it.
std::string spellingOf(const std::type_info& type);

/// What a checkpoint records of a type, to refuse state that would be misread. Types that are
/// encoded alike have the same name.
template <class T>
std::string stateTypeOf() {
  if constexpr (requires { Codec<T>::kStateType; }) {
    return std::string{Codec<T>::kStateType};
  } else if constexpr (std::same_as<T, bool>) {
    return "bool";
  } else if constexpr (Text<T> || std::same_as<T, char>) {
    return "string";
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    return "integer";
  } else if constexpr (std::floating_point<T>) {
    return "double";
  } else if constexpr (Binary<T>) {
    return "bytes";
  } else if constexpr (requires { typename T::clock; }) {
    return "time";
  } else if constexpr (std::same_as<T, Value>) {
    return "any";
  } else if constexpr (Mapping<T>) {
    return "map<" + stateTypeOf<typename T::key_type>() + ", " + stateTypeOf<typename T::mapped_type>() + ">";
  } else if constexpr (Container<T>) {
    return "list<" + stateTypeOf<std::remove_cv_t<typename T::value_type>>() + ">";
  } else if constexpr (requires(const T& optional) { optional.value_or(*optional); }) {
    return "optional<" + stateTypeOf<typename T::value_type>() + ">";
  } else {
    return spellingOf(typeid(T));
  }
}

/// Lets the engine keep objects of a type that it does not know.
struct ObjectType {
  template <class T>
  static ObjectType of() {
    return {stateTypeOf<T>(),
            &typeid(T),
            sizeof(T),
            alignof(T),
            [](void* place) { ::new (place) T{}; },
            [](void* place, Decoder& in) { ::new (place) T(Codec<T>::decode(in)); },
            [](const void* object, Encoder& out) { Codec<T>::encode(out, *static_cast<const T*>(object)); },
            [](void* object) { std::destroy_at(static_cast<T*>(object)); }};
  }

  std::string name;
  const std::type_info* identity;
  std::size_t size;
  std::size_t alignment;
  void (*construct)(void* place);
  void (*decode)(void* place, Decoder& in);
  void (*encode)(const void* object, Encoder& out);
  void (*destroy)(void* object);
};

// Keys, names and values below are encoded.

/// An object for each key.
class ValueTable {
 public:
  virtual ~ValueTable() = default;
  /// Makes the object if there is none, and takes it as changed.
  virtual void* modify(std::string_view key) = 0;
  virtual const void* find(std::string_view key) = 0;
  virtual void erase(std::string_view key) = 0;
  virtual void forEach(const std::function<void(const Key&, const void* object)>& visit) = 0;
};

/// Named entries for each key, in the order of their names' bytes. A list's names count up.
class EntryTable {
 public:
  virtual ~EntryTable() = default;
  virtual void append(std::string_view key, std::string_view value) = 0;
  virtual void put(std::string_view key, std::string_view name, std::string_view value) = 0;
  /// The view lasts until the next call.
  virtual std::optional<std::string_view> find(std::string_view key, std::string_view name) = 0;
  virtual void erase(std::string_view key, std::string_view name) = 0;
  virtual void clear(std::string_view key) = 0;
  virtual void forEach(std::string_view key,
                       const std::function<void(std::string_view name, std::string_view value)>& visit) = 0;
  virtual void forEachKey(const std::function<void(const Key&)>& visit) = 0;
};

class TimerTable {
 public:
  virtual ~TimerTable() = default;
  virtual void set(std::string_view key, Time time) = 0;
  virtual void cancel(std::string_view key, Time time) = 0;
};

/// One encoded value, for the length of a call.
class ValueArgument {
 public:
  template <Encodable T>
  explicit ValueArgument(const T& value) {
    Codec<T>::encode(out_, value);
  }
  [[nodiscard]] std::string_view bytes() const { return out_.bytes(); }

 private:
  Encoder out_;
};

template <Decodable T>
T decodeAs(std::string_view bytes) {
  Decoder in{bytes};
  return Codec<T>::decode(in);
}

/// Throws `TopologyError`.
[[noreturn]] void rejectUnboundState();

/// What all handles share: they are cheap to copy, and belong to no state until one is assigned.
template <class Target>
class StateHandle {
 public:
  StateHandle() = default;
  explicit StateHandle(Target& target) : target_(&target) {}

 protected:
  [[nodiscard]] Target& target() const {
    if (target_ == nullptr) [[unlikely]]
      rejectUnboundState();
    return *target_;
  }

 private:
  Target* target_ = nullptr;
};

}  // namespace bora::detail
