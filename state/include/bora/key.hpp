// What managed state is looked up by.
// Like a string, any number of threads may read a key while none changes it.
#pragma once

#include <bora/value.hpp>

namespace bora {

/// One value or several. A key starts with the values that its bolt is grouped by, in their order, and
/// may go on with others. Keys are equal when their types and contents are.
class Key {
 public:
  /// Has no values.
  Key() = default;
  template <Encodable... T>
    requires(sizeof...(T) > 0)
  explicit Key(const T&... values) {
    (append(values), ...);
  }
  /// From what `encoded` returned.
  [[nodiscard]] static Key fromEncoded(std::string_view bytes);

  template <Encodable T>
  Key& append(const T& value) {
    Encoder out;
    Codec<T>::encode(out, value);
    bytes_ += out.bytes();
    return *this;
  }
  /// Keeps the memory, for a key that is built anew for each tuple.
  void clear() { bytes_.clear(); }

  /// Throws `ValueError` if there is no `T` at that position. A view lasts as long as the key.
  template <Decodable T>
  [[nodiscard]] T get(std::size_t position = 0) const {
    Decoder in{bytes_};
    if (position > 0) in.readEncoded(position);
    return Codec<T>::decode(in);
  }
  [[nodiscard]] Values values() const;
  [[nodiscard]] std::string_view encoded() const { return bytes_; }

  friend bool operator==(const Key&, const Key&) = default;

 private:
  std::string bytes_;
};

namespace detail {

/// Lets a parameter take a `Key`, a single value or several in braces, with no allocation.
class KeyArgument {
 public:
  KeyArgument(const Key& key) : bytes_(key.encoded()) {}  // NOLINT(google-explicit-constructor)
  template <Encodable... T>
  KeyArgument(const T&... values) {  // NOLINT(google-explicit-constructor)
    (Codec<T>::encode(out_, values), ...);
    bytes_ = out_.bytes();
  }

  [[nodiscard]] std::string_view bytes() const { return bytes_; }

 private:
  Encoder out_;
  std::string_view bytes_;
};

}  // namespace detail
}  // namespace bora
