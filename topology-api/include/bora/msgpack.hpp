// Opt-in: lets tuples carry any type that has a msgpack-c adaptor.
//
//   struct Point { double x, y; MSGPACK_DEFINE(x, y); };
//   out.emit(Point{1, 2});
//   auto point = in.get<Point>("point");
//
// Include it before the first such use, in every source file that has one. Adaptors run on any thread, as codecs do.
#pragma once

#include <msgpack.hpp>

#include <bora/codec.hpp>

namespace bora::detail {

template <class T>
  requires std::is_class_v<T>
struct AdaptedCodec<T> {
  static void encode(Encoder& out, const T& value) {
    struct Stream {
      Encoder* encoder;
      void write(const char* data, std::size_t size) {
        encoder->writeEncoded({data, size});
      }  // NOLINT: msgpack-c needs non-const
    } stream{&out};
    msgpack::pack(stream, value);
  }

  static T decode(Decoder& in) {
    const std::string_view bytes = in.readEncoded();
    // No part can have more members than the whole has bytes.
    const std::size_t most = bytes.size();
    const msgpack::unpack_limit limit{most, most, most, most, most, kMaxValueDepth};
    try {
      return msgpack::unpack(bytes.data(), bytes.size(), nullptr, nullptr, limit)->template as<T>();
    } catch (const msgpack::type_error&) {
      in.reject("does not hold the type that was asked for");
    } catch (const msgpack::unpack_error&) {
      in.reject("is nested too deeply");
    }
  }
};

}  // namespace bora::detail
