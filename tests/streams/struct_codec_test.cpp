// Plain structs, beside users' own codecs and msgpack-c's adaptors.
#include <map>
#include <unordered_set>

#include <gtest/gtest.h>

#include <bora/error.hpp>
#include <bora/msgpack.hpp>
#include <bora/streams/rows.hpp>

namespace bora::test {
namespace {

struct Adapted {
  int x = 0;
  int y = 0;
  MSGPACK_DEFINE_MAP(x, y)

  friend bool operator==(const Adapted&, const Adapted&) = default;
};

struct Celsius {
  double degrees = 0;

  friend bool operator==(const Celsius&, const Celsius&) = default;
};

struct Item {
  std::optional<int> size;
  std::string name;

  friend bool operator==(const Item&, const Item&) = default;
};

struct Label {
  std::string_view text;
};

struct Order {
  Value anything;
  std::vector<Item> items;
  std::map<std::pair<int, bool>, std::optional<Item>> notes;
  std::array<std::tuple<char, std::chrono::seconds>, 1> waits;
  Adapted place;
  Celsius warmth;

  friend bool operator==(const Order&, const Order&) = default;
};

}  // namespace
}  // namespace bora::test

template <>
struct bora::Codec<bora::test::Celsius> {
  static void encode(Encoder& out, test::Celsius warmth) { out.writeDouble(warmth.degrees); }
  static test::Celsius decode(Decoder& in) { return {in.readDouble()}; }
};

template <>
struct bora::Codec<bora::test::Order> : bora::StructCodec<bora::test::Order> {};

template <>
struct bora::Codec<bora::test::Label> : bora::StructCodec<bora::test::Label> {};

namespace bora::test {
namespace {

using detail::Keepable;
using detail::PlainStruct;
using detail::Portable;

struct Derived : Item {
  int more;
};
struct Tree {
  std::vector<Tree> children;
};
struct Viewing {
  std::optional<std::vector<std::string_view>> words;
};
struct Pointing {
  const int* number;
};
struct Widest {
  int a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x;
};
struct TooWide {
  int a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, u, v, w, x, y;
};

static_assert(Keepable<Item> && Keepable<Widest> && Keepable<std::tuple<>>);
static_assert(Portable<Viewing> && !Keepable<Viewing>);
static_assert(Portable<Label> && !Keepable<Label> && Keepable<Order>);
static_assert(!Portable<Tree> && !Portable<Pointing> && !PlainStruct<Derived> && !PlainStruct<TooWide>);

TEST(StructCodec, NestsAndLeavesOtherCodecsTheirTypes) {
  const Order order{"any",
                    {{3, "nail"}, {{}, ""}},
                    {{{1, true}, Item{4, "x"}}, {{2, false}, {}}},
                    {{{'w', std::chrono::seconds{5}}}},
                    {6, 7},
                    {8.5}};
  const Value value{order};

  EXPECT_EQ(value.as<Order>(), order);
  const auto members = value.as<Values>();
  ASSERT_EQ(members.size(), 6U);
  EXPECT_EQ(members[1].toJson(), R"([[3,"nail"],[null,""]])");
  EXPECT_EQ(members[3].toJson(), R"([["w",5]])");
  EXPECT_EQ(members[4].toJson(), R"({"x":6,"y":7})");
  EXPECT_EQ(members[5].toJson(), "8.5");
}

TEST(StructCodec, GivesContainersTheBytesAndTypesOfTheirCodecs) {
  using Sets = std::map<std::string, std::unordered_set<int>>;
  const Sets sets{{"b", {300, 2, 1}}, {"a", {}}};
  EXPECT_EQ(Value{detail::Packed<Sets>{sets}}, Value{sets});
  EXPECT_EQ(detail::stateTypeOf<detail::Packed<Sets>>(), detail::stateTypeOf<Sets>());
}

TEST(StructCodec, RefusesAListOfAnotherLength) {
  EXPECT_THROW((void)Value(Values{1, "a", 2}).as<detail::Packed<Item>>(), ValueError);
}

TEST(StructCodec, KnowsTheNamesOfMembers) {
  struct Local {
    Item first_one;
    double größe2;
  };
  EXPECT_EQ(detail::fieldsOf<Local>(), (Fields{"first_one", "größe2"}));
  EXPECT_EQ(detail::fieldsOf<Widest>().back(), "x");
  EXPECT_EQ(detail::fieldsOf<Label>(), Fields{"text"}) << "a StructCodec hides them";
  EXPECT_EQ(detail::fieldsOf<Celsius>(), Fields{"value"});
  EXPECT_EQ(detail::stateTypeOf<detail::Packed<Local>>(),
            "{first_one: {size: optional<integer>, name: string}, größe2: double}");
}

}  // namespace
}  // namespace bora::test
