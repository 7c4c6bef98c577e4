#include <set>
#include <sstream>

#include <bora/msgpack.hpp>

#include "check.hpp"

struct Adapted {
  int x = 0;
  MSGPACK_DEFINE(x);
};

struct Plain {
  std::string name;
  std::optional<int> age;
};
template <>
struct bora::Codec<Plain> : bora::StructCodec<Plain> {};

struct Celsius {
  double degrees = 0;
};
template <>
struct bora::Codec<Celsius> {
  static constexpr std::string_view kStateType = "Celsius";
  static void encode(bora::Encoder& out, const Celsius& value) { out.writeDouble(value.degrees); }
  static Celsius decode(bora::Decoder& in) { return {in.readDouble()}; }
};

static_assert(bora::Encodable<Celsius> && bora::Decodable<Celsius> && bora::Storable<Celsius>);
static_assert(std::derived_from<bora::Error, std::runtime_error> && std::derived_from<bora::StateError, bora::Error> &&
              std::derived_from<bora::InputError, bora::Error> && bora::kMaxValueDepth >= 64);

namespace {

enum class Colour { Red, Green };

template <class T>
bool survives(const T& value, bora::ValueType type) {
  return bora::Value{value}.type() == type && bora::Value{value}.as<T>() == value;
}

void checkTypes() {
  using Type = bora::ValueType;
  CHECK(survives(true, Type::Bool) && survives(-3, Type::Int) && survives(UINT64_MAX, Type::Int));
  CHECK(survives(Colour::Green, Type::Int) && survives(0.5F, Type::Double) && survives('c', Type::String));
  CHECK(survives(std::string(40, 'a'), Type::String) && survives(bora::Bytes{std::byte{1}}, Type::Bytes));
  CHECK(survives(bora::Time{1s}, Type::Time) && survives(std::optional<int>{}, Type::Null));
  CHECK(survives(std::set{1, 2}, Type::List) && survives(std::array{1, 2}, Type::List));
  CHECK(survives(std::map<std::string, int>{{"a", 1}}, Type::Map));
  CHECK(bora::Value{Adapted{7}}.as<Adapted>().x == 7 && bora::Value{Plain{"a", 3}}.as<Plain>().age == 3);
  CHECK(bora::Value{Celsius{2}}.as<Celsius>().degrees == 2 && bora::Value{}.isNull() && bora::Value{nullptr}.isNull());
  CHECK(throws<bora::ValueError>([] { return bora::Value{1}.as<std::string>(); }));

  const bora::Value text = "a";
  const bora::Encoded encoded = text.encoded();
  std::string json;
  encoded.appendJson(json);
  std::ostringstream printed;
  printed << text;
  CHECK(json == "\"a\"" && text.toJson() == json && printed.str() == json && encoded.type() == Type::String);

  bora::Key key{"a", 1};
  key.append(true);
  CHECK(key.get<std::string>() == "a" && key.get<int>(1) == 1 && key.values().size() == 3);
  CHECK(bora::Key::fromEncoded(key.encoded()) == key);
  key.clear();
  CHECK(key == bora::Key{});
}

void checkEncoding() {
  bora::Encoder out;
  out.writeNull();
  out.writeBool(true);
  out.writeInt(-1000);
  out.writeUnsigned(UINT64_MAX);
  out.writeString("s");
  out.writeBytes(bora::Bytes(2));
  out.writeTime(bora::Time{1s});
  out.beginList(0);
  out.beginMap(0);
  out.writeEncoded(bora::Value{1}.encoded().bytes);

  bora::Decoder in{out.bytes()};
  CHECK(in.nextType() == bora::ValueType::Null && in.readNull() && in.readBool() && in.readInt(-1000, 0) == -1000);
  CHECK(in.nextExceedsInt64() && in.readUnsigned() == UINT64_MAX && in.readString() == "s");
  CHECK(in.readBytes().size() == 2 && in.readTime() == bora::Time{1s} && in.readListSize() + in.readMapSize() == 0);
  CHECK(in.readEncoded() == "\x01" && in.atEnd() && throws<bora::ValueError>([&] { in.reject("is odd"); }));
}

void checkConfig() {
  bora::Config config;
  config.setNumWorkers(2).setNumAckers(1).setMaxSpoutPending(9).setMessageTimeoutSecs(1.5).setDebug(false);
  config.set("my.text", "a").set("my.flag", true).merge(bora::Config{}.set("my.share", 0.5));
  CHECK(config.get<int>("topology.workers") == 2 && config.get<unsigned>("topology.max.spout.pending") == 9);
  CHECK(config.get<bool>("my.flag") && config.get<double>("my.share") == 0.5 && config.get("my.text", "b") == "a");
  CHECK(config.get("my.other", 4) == 4 && !config.contains("my.other") && config.entries().size() == 8);
  CHECK(throws<bora::TopologyError>([&] { config.set("topology.wrokers", 1); }));
}

}  // namespace

void checkValues() {
  checkTypes();
  checkEncoding();
  checkConfig();
}
