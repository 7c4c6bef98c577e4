// A value whose type is known only at run time.
// Like a string, any number of threads may read one while none changes it.
#pragma once

#include <iosfwd>

#include <bora/codec.hpp>

namespace bora {

/// Owns one value of any type that a tuple can carry. Values are equal when their types and contents are.
class Value {
 public:
  /// Null.
  Value() = default;

  template <class T>
    requires(!std::same_as<T, Value> && Encodable<T>)
  Value(const T& value) {  // NOLINT(google-explicit-constructor): rows are written `{"word", 3}`
    Encoder out;
    Codec<T>::encode(out, value);
    bytes_ = out.bytes();
  }

  [[nodiscard]] ValueType type() const { return encoded().type(); }
  [[nodiscard]] bool isNull() const { return type() == ValueType::Null; }

  /// Throws `ValueError` if the value is no `T`. A view lasts as long as this value.
  template <Decodable T>
  [[nodiscard]] T as() const {
    Decoder in{bytes_};
    return Codec<T>::decode(in);
  }

  [[nodiscard]] Encoded encoded() const { return {bytes_}; }
  [[nodiscard]] std::string toJson() const;

  friend bool operator==(const Value&, const Value&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Value& value) { return value.print(out); }

 private:
  std::ostream& print(std::ostream& out) const;

  std::string bytes_ = "\xc0";
};

using Values = std::vector<Value>;

template <>
struct Codec<Value> {
  static void encode(Encoder& out, const Value& value) { out.writeEncoded(value.encoded().bytes); }
  static Value decode(Decoder& in) { return Encoded{in.readEncoded()}; }
};

}  // namespace bora
