#include <bora/table_join.hpp>

#include "tests/connectors/file_support.hpp"

namespace bora::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class TableJoinTest : public testing::Test {
 protected:
  std::vector<Values> joined(const TableJoin& join, std::vector<Values> rows, Fields names = {"id"}) {
    std::vector<Values> output;
    for (const Tuple& tuple : runBolt(join, std::move(names), std::move(rows))) {
      output.push_back(tuple.values());
      fields = tuple.fields();
    }
    return output;
  }
  [[nodiscard]] TableJoin table(std::string_view text) const { return TableJoin{folder.write("table", text)}; }

  TempDir folder;
  Fields fields;
  const Value null{};
};

TEST_F(TableJoinTest, GivesARowForEachMatchAndNoneForNull) {
  const TableJoin join = table(gzipped("name,Code\nann,1\nbob,2\nnobody,\nbea,2\n")).on("id", "code");
  const std::vector<Values> input{{2}, {3}, {null}, {1}};
  EXPECT_THAT(joined(join, input), ElementsAre(Values{2, "bob"}, Values{2, "bea"}, Values{1, "ann"}));
  EXPECT_THAT(fields, ElementsAre("id", "name"));
  EXPECT_THAT(joined(TableJoin{join}.left(), input),
              ElementsAre(Values{2, "bob"}, Values{2, "bea"}, Values{3, null}, Values{null, null}, Values{1, "ann"}));
}

TEST_F(TableJoinTest, TakesAKeyOfSeveralPartsAndChosenColumns) {
  const TableJoin join = table("a,b,c,d\n1,x,p,5\n1,y,q,6\n").on("a").on("b").columns({"d", "b"}).prefix("t_");
  EXPECT_THAT(joined(join, {{"y", 1}, {"y", 2}}, {"b", "a"}), ElementsAre(Values{"y", 1, 6, "y"}));
  EXPECT_THAT(fields, ElementsAre("b", "a", "t_d", "t_b"));
}

TEST_F(TableJoinTest, FiltersByATableOfKeysAlone) {
  EXPECT_THAT(joined(table("id\n1\n3\n").on("id"), {{1}, {2}}), ElementsAre(Values{1}));
}

TEST_F(TableJoinTest, ComparesNumbersByValueAndRefusesToCompareThemWithText) {
  EXPECT_THAT(joined(table("id,v\n1.0,a\n2.5,b\n-3,c\n").on("id"), {{1}, {2}, {2.5}, {-3}}),
              ElementsAre(Values{1, "a"}, Values{2.5, "b"}, Values{-3, "c"}));
  EXPECT_THAT(joined(table("id,v\n1,a\n").on("id"), {{1.0}}), ElementsAre(Values{1.0, "a"}));
  EXPECT_THAT(errorOf([&] { joined(table("id,v\n007,a\n").on("id"), {{7}}); }),
              AllOf(HasSubstr("field 'id' is a number (7)"), HasSubstr("each value is text")));
  EXPECT_THAT(errorOf([&] { joined(table("id,v\n7,a\n").on("id"), {{"7"}}); }), HasSubstr("each value is a number"));
  EXPECT_THAT(joined(table("id,v\n7,a\n").on("id", {"id", ColumnType::Text}), {{"7"}}), ElementsAre(Values{"7", "a"}));
}

TEST_F(TableJoinTest, NamesWhatIsWrong) {
  const auto errorFrom = [&](const TableJoin& join) { return errorOf([&] { joined(join, {{1}}); }); };
  EXPECT_THAT(errorFrom(table("id,v\n1,a\n")), HasSubstr("needs on()"));
  EXPECT_THAT(errorFrom(table("id,v\n1,a\n").on("ib", "id")), HasSubstr("'ib'"));
  EXPECT_THAT(errorFrom(table("code,id\n1,a\n").on("id", "code")), HasSubstr("'id'; set a prefix()"));
  EXPECT_THAT(errorFrom(table("k,v\n1,a\n").on("id", "code")), HasSubstr("'code'"));
  EXPECT_THAT(errorFrom(table("id,v\n1,a\nx,b\n").on("id", {"id", ColumnType::Integer})),
              HasSubstr("line 3, column 1"));
  EXPECT_THAT(errorFrom(table(numbered(0, 5000)).on("id", "n").maxBytes(10'000)), HasSubstr("more than 10000 bytes"));
  EXPECT_THAT(errorFrom(table(R"({"k":1})").on("id", "code")), HasSubstr("'code' is null or missing in every row"));
  EXPECT_THAT(errorFrom(TableJoin{"/dev/null"}.on("id")), HasSubstr("not a pipe"));
}

/// Takes the table's file away once the first task has it.
class LoadsOnce : public TableJoin {
 public:
  explicit LoadsOnce(const std::filesystem::path& path) : TableJoin(path), path_(path) { on("n"); }
  void prepare(TaskContext& context) override {
    TableJoin::prepare(context);
    std::filesystem::remove(path_);
  }

 private:
  std::filesystem::path path_;
};

TEST_F(TableJoinTest, ItsTasksShareOneTable) {
  const CaptureBolt capture;
  TopologyBuilder builder;
  builder.setSpout("numbers", numbers(3000));
  builder.setBolt("join", LoadsOnce{folder.write("table", numbered(1000, 50'000))}, 4).shuffleGrouping("numbers");
  builder.setBolt("capture", capture).globalGrouping("join");
  run(builder);
  std::vector<int> found = numbersIn(capture.rows());
  std::ranges::sort(found);
  EXPECT_EQ(found, range(1000, 3000));
}

}  // namespace
}  // namespace bora::test
