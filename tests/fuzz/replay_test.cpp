// Puts each target's seeds and its folder of corpus/ through it, with no fuzzer.
#include <gtest/gtest.h>

#include "tests/fuzz/target.hpp"
#include "tests/support/temp_dir.hpp"
#include "worker/cluster/wire_format.hpp"

namespace bora::fuzz {
namespace {

namespace fs = std::filesystem;

const fs::path kCorpus = BORA_FUZZ_CORPUS;

/// From a copy of just that size, so that the address sanitizer sees a read beyond it.
bool accepts(const Target& target, std::string_view bytes) {
  const std::vector<char> copy{bytes.begin(), bytes.end()};
  return target.read(Input{{copy.data(), copy.size()}});
}

class Fuzz : public testing::TestWithParam<std::size_t> {};

TEST_P(Fuzz, AcceptsItsSeedsAndBearsItsCorpus) {
  const Target& target = allTargets()[GetParam()];
  const Seeds seeds = target.seeds();
  ASSERT_FALSE(seeds.empty());
  for (const std::string& seed : seeds) {
    SCOPED_TRACE(testing::PrintToString(seed.substr(0, 200)));
    EXPECT_LE(seed.size(), kMaxInputBytes);
    EXPECT_TRUE(accepts(target, seed));
    EXPECT_NO_THROW(accepts(target, seed.substr(0, seed.size() / 2)));
  }
  if (!fs::exists(kCorpus / target.name)) return;
  for (const fs::path& file : fs::directory_iterator{kCorpus / target.name}) {
    EXPECT_NO_THROW(accepts(target, test::readFile(file))) << file;
  }
}

INSTANTIATE_TEST_SUITE_P(Target, Fuzz, testing::Range<std::size_t>(0, allTargets().size()),
                         [](const auto& each) { return std::string{allTargets()[each.param].name}; });

TEST(FuzzCorpus, EachFolderIsOfATarget) {
  for (const fs::path& folder : fs::directory_iterator{kCorpus}) {
    EXPECT_EQ(std::ranges::count(allTargets(), folder.filename().native(), &Target::name), 1) << folder;
  }
}

TEST(FuzzPeer, AMessageOffItsRouteIsDropped) {
  using enum internal::MessageKind;
  const Target& peer = *std::ranges::find(allTargets(), "peer", &Target::name);
  // The worker has the even executors. 0 and 1 are a spout's, which feeds 2 and 3, and those feed 4 and 5.
  const auto takes = [&](const internal::Message& message, const std::string& body = "") {
    return accepts(peer, "10" + toWire(message) + body);
  };
  for (const internal::MessageKind kind : {End, Barrier, Watermark}) {
    EXPECT_TRUE(takes({.kind = kind, .from = 3, .to = 4}));
    EXPECT_FALSE(takes({.kind = kind, .from = 1, .to = 4}));
    EXPECT_FALSE(takes({.kind = kind, .from = 3, .to = 0}));
  }
  for (const internal::MessageKind kind : {Acks, Draining, Throttle, Probe, Report, Saved, Committed, SpoutEnded}) {
    EXPECT_FALSE(takes({.kind = kind, .from = 3, .to = 4})) << static_cast<int>(kind);
  }
  EXPECT_TRUE(takes({.kind = Acks, .from = 3, .to = 0}, std::string(internal::kAckUpdateBytes, 1)));
  EXPECT_FALSE(takes({.kind = Acks, .from = 3, .to = 0}, std::string(internal::kAckUpdateBytes + 1, 1)));
}

TEST(FuzzProperties, OnlyTheDocumentedExceptionIsARefusal) {
  EXPECT_FALSE(unlessRefused<ValueError>([] { throw ValueError{"it is cut off"}; }));
  EXPECT_THROW(unlessRefused<ValueError>([] { throw Error{"it is cut off"}; }), Error);
  EXPECT_THROW(unlessRefused([] { throw Error{""}; }), std::logic_error);
}

TEST(FuzzProperties, AReaderThatLosesAByteIsFound) {
  const auto copied = [](std::string_view text) { return std::string{text}; };
  const auto shortened = [](std::string_view text) { return std::string{text.substr(1)}; };
  EXPECT_TRUE(survivesRewriting("abc", copied, copied));
  EXPECT_THROW(survivesRewriting("abc", shortened, copied), std::logic_error);
}

}  // namespace
}  // namespace bora::fuzz
