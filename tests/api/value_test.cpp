#include <cmath>
#include <random>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include <nlohmann/json.hpp>

#include <bora/msgpack.hpp>

#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace std::chrono_literals;

struct Reading {
  std::string sensor;
  std::vector<double> levels;
  MSGPACK_DEFINE(sensor, levels)
  friend bool operator==(const Reading&, const Reading&) = default;
};

template <class T>
void expectRoundTrip(const T& value, ValueType type) {
  const Value encoded{value};
  EXPECT_EQ(encoded.type(), type) << encoded;
  EXPECT_TRUE(encoded.as<T>() == value) << encoded;
}

TEST(Value, IntegersOfEveryWidthRoundTripAndMatchMsgpack) {
  for (int bits = 0; bits < 64; ++bits) {
    const std::uint64_t power = std::uint64_t{1} << bits;
    for (const std::uint64_t number : {power - 1, power, 0 - power, 0 - power - 1}) {
      const auto asSigned = static_cast<std::int64_t>(number);
      expectRoundTrip(number, ValueType::Int);
      expectRoundTrip(asSigned, ValueType::Int);
      msgpack::sbuffer reference;
      msgpack::pack(reference, asSigned);
      EXPECT_EQ(Value{asSigned}.encoded().bytes, std::string_view(reference.data(), reference.size()));
    }
  }
}

TEST(Value, EachTypeKeepsItsType) {
  expectRoundTrip(true, ValueType::Bool);
  expectRoundTrip(3.0, ValueType::Double);
  expectRoundTrip(std::optional<int>{}, ValueType::Null);
  for (const std::size_t size : {0U, 15U, 16U, 31U, 32U, 255U, 256U, 65'535U, 65'536U}) {
    expectRoundTrip(std::string(size, 'x'), ValueType::String);
    expectRoundTrip(Bytes(size, std::byte{0xc1}), ValueType::Bytes);
    expectRoundTrip(std::vector<int>(size, 300), ValueType::List);
  }
  for (const Time time : {Time{}, Time{1'700'000'000s + 5ns}, Time{-1ns}, Time::min(), Time::max()}) {
    expectRoundTrip(time, ValueType::Time);
  }
  expectRoundTrip(std::map<std::string, std::set<int>>{{"a", {1, 2}}, {"b", {}}}, ValueType::Map);
  expectRoundTrip(std::vector<Reading>{{"tide", {3.0, 0.5}}}, ValueType::List);
}

TEST(Value, IsPassedOverExactlyAndOnlyIfWhole) {
  Values values{nullptr, true, 0.5, UINT64_MAX, Time{1s}, Time{1ns}, Time{-1ns}, Bytes(2), std::vector{1, 300}};
  for (const int shift : {0, 6, 7, 8, 16, 32})
    values.insert(values.end(), {INT64_C(1) << shift, -(INT64_C(1) << shift)});
  for (const std::size_t size : {0U, 31U, 32U, 255U, 256U}) values.emplace_back(std::string(size, 'a'));
  for (const Value& value : values) {
    const std::string_view bytes = value.encoded().bytes;
    EXPECT_EQ(Decoder{std::string{bytes} + "more"}.readEncoded(), bytes);
    EXPECT_THROW(Decoder{bytes.substr(0, bytes.size() - 1)}.readEncoded(), ValueError) << value.toJson();
  }
}

TEST(Value, EqualMapsHaveEqualBytes) {
  std::unordered_map<int, int> hashed;
  std::map<int, int> sorted;
  for (int key = 500; key > -500; --key) hashed[key] = sorted[key] = key * 2;
  EXPECT_TRUE(Value{hashed} == Value{sorted});
  EXPECT_TRUE(Value{(std::unordered_set<int>{1, 2, 3})} == Value{(std::unordered_set<int>{3, 2, 1})});
}

TEST(Value, WrongTypesAndRangesAreNamed) {
  EXPECT_EQ(errorOf([] { return Value{"7"}.as<int>(); }), "the value holds a string, not an integer");
  EXPECT_EQ(errorOf([] { return Value{1.5}.as<int>(); }), "the value holds a double, not an integer");
  EXPECT_EQ(errorOf([] { return Value{300}.as<std::uint8_t>(); }),
            "the value holds 300, and the type asked for ends at 255");
  EXPECT_EQ(errorOf([] { return Value{-1}.as<unsigned>(); }), "the value holds -1, and the type asked for is unsigned");
  EXPECT_THROW((void)Value{UINT64_MAX}.as<std::int64_t>(), ValueError);
  EXPECT_THROW((void)Value{5}.as<Reading>(), ValueError);
  EXPECT_EQ(Value{2}.as<double>(), 2.0);
}

TEST(Value, ATimeBeyondItsRangeIsRefusedAndNotWrapped) {
  using std::chrono::sys_days;
  for (const sys_days day : {sys_days{1678y / 1 / 1}, sys_days{2261y / 12 / 31}}) expectRoundTrip(day, ValueType::Time);
  for (const sys_days day : {sys_days{1y / 1 / 1}, sys_days{9999y / 12 / 31}}) {
    EXPECT_EQ(errorOf([&] { return Value{day}; }), "a time is outside the years 1678 to 2261");
  }
  EXPECT_THROW(Value{std::chrono::sys_seconds::max()}, ValueError);
}

TEST(Value, PrintsAsJson) {
  const Values values{nullptr,
                      true,
                      -3,
                      0.25,
                      NAN,
                      "a\"\n\x01\xff\u00e9",
                      Bytes{std::byte{1}, std::byte{2}},
                      Time{86'400s + 500ms},
                      std::map<int, bool>{{1, false}}};
  EXPECT_EQ(
      Value{values}.toJson(),
      "[null,true,-3,0.25,null,\"a\\\"\\n\\u0001\uFFFD\u00e9\",\"AQI=\",\"1970-01-02T00:00:00.5Z\",{\"1\":false}]");
}

TEST(Value, AnyBytesGiveValidJsonOrAValueError) {
  std::mt19937 random{1};
  int printed = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string bytes(random() % 12, '\0');
    for (char& byte : bytes) byte = static_cast<char>(random() % 2 == 0 ? 0x80 + random() % 0x40 : random());
    EXPECT_TRUE(nlohmann::json::accept(Value{bytes}.toJson()));
    try {
      std::string json;
      Encoded{bytes}.appendJson(json);
      EXPECT_TRUE(nlohmann::json::accept(json)) << json;
      ++printed;
    } catch (const ValueError&) {  // NOLINT(bugprone-empty-catch)
    }
  }
  EXPECT_GT(printed, 1'000);
}

TEST(Value, DeepNestingIsRefusedWithoutRecursion) {
  constexpr std::string_view kTooDeep = "the value is nested more than 64 deep, or more than 2 within a map's key";
  const std::string nested = std::string(1'000'000, '\x91') + '\x01';
  EXPECT_EQ(Decoder{nested}.readEncoded().size(), nested.size());
  EXPECT_EQ(errorOf([&] { return Value{Encoded{nested}}.toJson(); }), kTooDeep);
  const std::string deepKey = "\x81\x91\x91\x91\x01\x01";
  EXPECT_EQ(errorOf([&] { return Value{Encoded{deepKey}}.toJson(); }), kTooDeep);
}

TEST(Tuple, ACopyOutlivesItsTopology) {
  const Reading reading{"tide", {1, 2.5}};
  const ScriptedBasicBolt bolt{
      {.fields = {"name", "reading", "note"},
       .execute = [](const Tuple& in, BasicCollector& out) { out.emit("x", in.get<Reading>("reading"), nullptr); }}};
  const Tuple tuple = runBolt(bolt, {"reading"}, {{reading}}).at(0);
  EXPECT_EQ(tuple.get<std::string_view>(0), "x");
  EXPECT_TRUE(tuple.get<Reading>(1) == reading);
  EXPECT_TRUE(tuple.isNull("note"));
  EXPECT_FALSE(tuple.isNull(0));
  EXPECT_EQ(tuple.sourceComponent(), "bolt");
  EXPECT_EQ(tuple.sourceStream(), "default");
  EXPECT_EQ(tuple.sourceTask(), 1);
  EXPECT_EQ(tuple.toJson(), R"({"name":"x","reading":["tide",[1,2.5]],"note":null})");
  EXPECT_EQ(errorOf([&] { return tuple.get<int>("nmae"); }),
            "tuples from 'bolt' have no field 'nmae'; did you mean 'name'?");
  EXPECT_EQ(errorOf([&] { return tuple.get<int>("temperature"); }), "tuples from 'bolt' have no field 'temperature'");
  EXPECT_EQ(errorOf([&] { return tuple.get<int>(3); }), "tuples from 'bolt' have 3 fields, so none at position 3");
  EXPECT_EQ(errorOf([&] { return tuple.get<int>("name"); }), "field 'name' holds a string, not an integer");
}

}  // namespace
}  // namespace bora::test
