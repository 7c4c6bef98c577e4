// The check before loading, in this process, so that the sanitizers watch it read damaged files.
#include <elf.h>

#include <random>

#include <gmock/gmock.h>

#include "tests/cli/paths.hpp"
#include "tests/support/temp_dir.hpp"
#include "worker/topology_library.hpp"

namespace bora::test {
namespace {

using testing::HasSubstr;

class ElfCheck : public testing::Test {
 protected:
  /// Empty if the content passes.
  std::string complaintAbout(std::string_view content) {
    try {
      internal::checkTopologyLibrary(folder_.write("my.so", content));
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  TempDir folder_;
  std::string library_ = readFile(paths().topology("undefined_symbol"));
};

TEST_F(ElfCheck, PassesAWholeLibrary) {
  EXPECT_EQ(complaintAbout(library_), "");
}

TEST_F(ElfCheck, RefusesALibraryCutAnywhere) {
  for (std::size_t size = SELFMAG; size < library_.size(); size += 1 + size / 16) {
    EXPECT_THAT(complaintAbout(library_.substr(0, size)), HasSubstr("truncated")) << size;
  }
  EXPECT_THAT(complaintAbout(library_.substr(0, library_.size() - 1)), HasSubstr("truncated"));
}

TEST_F(ElfCheck, RefusesAnotherProcessor) {
  ++library_[offsetof(Elf64_Ehdr, e_machine)];
  EXPECT_THAT(complaintAbout(library_), HasSubstr("another kind of processor"));
}

TEST_F(ElfCheck, RefusesAnObjectFile) {
  library_[offsetof(Elf64_Ehdr, e_type)] = ET_REL;
  EXPECT_THAT(complaintAbout(library_), HasSubstr("-shared"));
}

TEST_F(ElfCheck, SurvivesRandomDamageToTheHeaders) {
  constexpr std::size_t kHeadBytes = 512;    // the file's header and the segments'
  constexpr std::size_t kTailBytes = 2'048;  // the sections' headers
  std::mt19937 random{1};
  int refusals = 0;
  for (int round = 0; round < 500; ++round) {
    std::string damaged = library_;
    for (int hit = 0; hit < 4; ++hit) {
      damaged[random() % kHeadBytes] = static_cast<char>(random());
      damaged[damaged.size() - 1 - random() % kTailBytes] = static_cast<char>(random());
    }
    const std::string complaint = complaintAbout(damaged);
    if (complaint.empty()) continue;
    ++refusals;
    EXPECT_THAT(complaint, HasSubstr("my.so'"));
  }
  EXPECT_GT(refusals, 100);
}

}  // namespace
}  // namespace bora::test
