#include "worker/batch_format.hpp"

#include <random>

#include "tests/support/scripted.hpp"

namespace bora::test {
namespace {

using namespace internal;

struct Written {
  TaskId target;
  std::vector<RootId> roots;
  Heritage heritage;
  std::string payload;
  std::uint64_t edge = 0;
  friend bool operator==(const Written&, const Written&) = default;
};

/// Task 3 sends to tasks 1 and 2, which share executor 0.
Topology twoReceivers() {
  TopologyBuilder builder;
  builder.setBolt("bolt", relay()).setNumTasks(2).shuffleGrouping("spout");
  builder.setSpout("spout", numbers(0));
  return {builder, {}};
}

/// Changes one part of the envelope at a time, or none, as real streams do.
std::vector<Written> writeRandomTuples(BatchWriter& writer, std::mt19937& random) {
  std::vector<Written> all;
  Written tuple{1, {}, {}, {}};
  for (int i = 0; i < 50; ++i) {
    switch (random() % 8) {
      case 0:
        tuple.target = 3 - tuple.target;
        break;
      case 1:
        tuple.roots.assign(random() % 4, random() % 3);
        break;
      case 2:
        tuple.roots.assign(1, random() % 3);
        break;
      case 3:
        tuple.heritage = {Heritage::kTimed, Time{Time::duration{random() % 2}}, 1, 0, {}};
        break;
      case 4:
        tuple.heritage = {Heritage::kWeighted | Heritage::kHasUnit | Heritage::kReplayed, {}, 20, random() % 2, {}};
        break;
      case 5:
        tuple.heritage = {};
        break;
      default:
        break;
    }
    tuple.payload.resize(random() % 4 == 0 ? 250 + random() % 8 : random() % 20);
    for (char& byte : tuple.payload) byte = static_cast<char>(random());
    const Outgoing outgoing{tuple.roots, &tuple.heritage, tuple.payload};
    writer.buffer().reserve(outgoing.mostBytes());
    tuple.edge = writer.append(batch::address(3, 0, tuple.target), outgoing);
    all.push_back(tuple);
  }
  return all;
}

enum class Steps : std::uint8_t { OneByOne, InRuns };

/// Adds to `all` what it can read, and returns the error, if any.
std::string readInto(std::vector<Written>& all, const Message& batch, const Topology& topology, Steps steps) {
  return errorOf([&] {
    for (BatchReader reader{batch, topology}; !reader.atEnd();) {
      const Tuple& tuple = reader.next();
      do {
        const detail::Envelope& envelope = detail::TupleAccess::envelope(tuple);
        all.push_back({reader.target(),
                       {envelope.roots.begin(), envelope.roots.end()},
                       envelope.heritage,
                       std::string{detail::TupleAccess::payload(tuple)},
                       detail::TupleAccess::edge(tuple)});
      } while (steps == Steps::InRuns && reader.nextAlike());
    }
  });
}

TEST(BatchFormat, ReadsBackWhatWasWritten) {
  const Topology topology = twoReceivers();
  std::mt19937 random{1};
  BatchWriter writer{42};
  for (int round = 0; round < 200; ++round) {
    const std::vector<Written> written = writeRandomTuples(writer, random);
    const Message batch = writer.seal(1, 0);
    for (const Steps steps : {Steps::OneByOne, Steps::InRuns}) {
      std::vector<Written> read;
      ASSERT_EQ(readInto(read, batch, topology, steps), "(no error)");
      ASSERT_TRUE(read == written) << "round " << round;
    }
  }
}

TEST(BatchFormat, DamageIsRefusedOrReadWithinBounds) {
  const Topology topology = twoReceivers();
  std::mt19937 random{2};
  BatchWriter writer{42};
  int refused = 0;
  for (int round = 0; round < 2'000; ++round) {
    writeRandomTuples(writer, random);
    Message batch = writer.seal(1, 0);
    std::string bytes{batch.body.bytes()};
    bytes[random() % 40] = static_cast<char>(random());
    if (round % 2 == 0) bytes.resize(1 + random() % bytes.size());
    batch.body = Buffer{bytes.size()};
    batch.body.append(bytes);
    std::vector<Written> oneByOne;
    std::vector<Written> inRuns;
    const std::string error = readInto(oneByOne, batch, topology, Steps::OneByOne);
    ASSERT_EQ(readInto(inRuns, batch, topology, Steps::InRuns), error) << "round " << round;
    ASSERT_EQ(inRuns.size(), oneByOne.size()) << "round " << round;
    for (std::size_t i = 0; i < inRuns.size(); ++i) {
      ASSERT_THAT(inRuns[i].target, testing::AnyOf(1, 2));
      ASSERT_EQ(std::tie(inRuns[i].roots, inRuns[i].payload), std::tie(oneByOne[i].roots, oneByOne[i].payload));
    }
    refused += error.starts_with("a batch ") ? 1 : 0;
  }
  EXPECT_GT(refused, 200);
}

}  // namespace
}  // namespace bora::test
