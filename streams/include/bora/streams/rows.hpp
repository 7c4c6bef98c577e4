// How the elements of a stream are laid out as the fields of a tuple, for spouts, bolts and sinks.
// A `RowReader` is for one thread. The rest keeps no state.
#pragma once

#include <bora/streams/results.hpp>
#include <bora/struct_codec.hpp>

namespace bora::detail {

/// Hands out the values of a tuple in turn, and counts them.
class RowReader {
 public:
  explicit RowReader(std::string_view values) : in_(values) {}

  Decoder& next() {
    ++taken_;
    return in_;
  }
  [[nodiscard]] bool atEnd() const { return in_.atEnd(); }
  [[nodiscard]] std::size_t taken() const { return taken_; }

 private:
  Decoder in_;
  std::size_t taken_ = 0;
};

/// Appends `name`, with a number after it if it is taken.
void addField(Fields& fields, const std::string& name);

/// Two values, which are null for a window that has no bounds in time.
void writeBounds(Encoder& out, const Window& window);
Window readBounds(RowReader& in);
void writeTiming(Encoder& out, PaneTiming timing);
PaneTiming readTiming(RowReader& in);

/// Most types are one field, which is called as `addFields` is told.
template <class T>
struct RowOf {
  static void addFields(Fields& fields, const std::string& name) { addField(fields, name); }
  static void write(Encoder& out, const T& value) { detail::pack(out, value); }
  static T read(RowReader& in) { return unpack<T>(in.next()); }
};

/// The line that lets a bolt emit a struct does not change how a stream lays it out.
template <class T>
concept NamedMembers = packingOf<T>() == Packing::Struct || (HasStructCodec<T> && !kIsTuple<T>);

/// A struct has a field for each member.
template <NamedMembers T>
struct RowOf<T> {
  static void addFields(Fields& fields, const std::string& /*name*/) {
    withPlaces<T>([&]<std::size_t... kAt> { (addField(fields, memberName<T, kAt>()), ...); });
  }
  static void write(Encoder& out, const T& whole) {
    std::apply([&](const auto&... members) { (detail::pack(out, members), ...); }, membersOf(whole));
  }
  static T read(RowReader& in) {
    return withPlaces<T>([&]<std::size_t... kAt> { return T{unpack<Member<T, kAt>>(in.next())...}; });
  }
};

/// A pair or a tuple has the fields of its members.
template <class T>
  requires(packingOf<T>() == Packing::Tuple || (HasStructCodec<T> && kIsTuple<T>))
struct RowOf<T> {
  static void addFields(Fields& fields, const std::string& name) {
    withPlaces<T>([&]<std::size_t... kAt> { (RowOf<Member<T, kAt>>::addFields(fields, name), ...); });
  }
  static void write(Encoder& out, const T& whole) {
    withPlaces<T>([&]<std::size_t... kAt> { (RowOf<Member<T, kAt>>::write(out, std::get<kAt>(whole)), ...); });
  }
  static T read(RowReader& in) {
    return withPlaces<T>([&]<std::size_t... kAt> { return T{RowOf<Member<T, kAt>>::read(in)...}; });
  }
};

template <>
struct RowOf<Estimate> {
  static void addFields(Fields& fields, const std::string& name);
  static void write(Encoder& out, const Estimate& estimate);
  static Estimate read(RowReader& in);
};

/// Reads the fields `timing` and `retract`, which only some rows end with.
template <class K, class V>
Pane<K, V> withTiming(Pane<K, V> pane, RowReader& in) {
  if (!in.atEnd()) {
    pane.timing = readTiming(in);
    pane.retract = in.next().readBool();
  }
  return pane;
}

template <class K, class V>
struct RowOf<Pane<K, V>> {
  static void addFields(Fields& fields, const std::string& name) {
    RowOf<K>::addFields(fields, "key");
    addField(fields, "window_start");
    addField(fields, "window_end");
    RowOf<V>::addFields(fields, name);
    addField(fields, "timing");
    addField(fields, "retract");
  }
  static void write(Encoder& out, const Pane<K, V>& pane) {
    RowOf<K>::write(out, pane.key);
    writeBounds(out, pane.window);
    RowOf<V>::write(out, pane.value);
    writeTiming(out, pane.timing);
    out.writeBool(pane.retract);
  }
  static Pane<K, V> read(RowReader& in) {
    return withTiming(Pane<K, V>{RowOf<K>::read(in), readBounds(in), RowOf<V>::read(in)}, in);
  }
};

template <class T>
inline constexpr bool kIsPane = false;
template <class K, class V>
inline constexpr bool kIsPane<Pane<K, V>> = true;

/// Empty for a type that cannot leave its task.
template <class T>
Fields fieldsOf(const std::string& name = "value") {
  Fields fields;
  if constexpr (Portable<T>) RowOf<T>::addFields(fields, name);
  return fields;
}

}  // namespace bora::detail
