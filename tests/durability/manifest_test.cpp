#include "state/manifest.hpp"

#include <array>

#include "state/document.hpp"
#include "state/durable_files.hpp"
#include "tests/durability/history.hpp"

namespace bora::test {
namespace {

using internal::decodeManifest;
using internal::encodeManifest;
using internal::Manifest;

Manifest sample() {
  using namespace std::string_literals;
  const std::string odd = "../\"é\"\\ 100% \xff\n\0[[[[[[[[[[[[[[[[[[[["s;
  internal::TaskPart part{.component = odd,
                          .taskCount = 1,
                          .finished = true,
                          .keyFieldCount = 2,
                          .store = "memory",
                          .states = {{odd, "map", "string, integer"}},
                          .files = {{"a.sst", "checkpoint-000000000006-a", "task-3.a.sst", 12, UINT64_MAX}}};
  return {.topology = odd,
          .id = 7,
          .begunAt = std::chrono::sys_days{std::chrono::days{20'000}},
          .uniqueId = std::string(32, 'f'),
          .origin = "origin",
          .previous = "checkpoint-000000000006-a",
          .parts = {std::move(part), {.component = "stateless", .taskCount = 1}}};
}

/// Gives `body` a first line as docs/formats.md describes it.
std::string sealed(const std::string& body) {
  const std::string before = R"({"format": 1, "checksum": ")";
  internal::Fingerprinter fingerprinter;
  fingerprinter.add(before + "\",\n" + body);
  std::ostringstream text;
  text << before << std::hex << std::setfill('0') << std::setw(16) << fingerprinter.result().checksum << "\",\n"
       << body;
  return text.str();
}

std::string edited(std::string_view from, std::string_view to) {
  std::string body = encodeManifest(sample());
  body.erase(0, body.find('\n') + 1);
  return sealed(body.replace(body.find(from), from.size(), to));
}

auto decoding(std::string bytes) {
  return [bytes = std::move(bytes)] { decodeManifest(bytes, "the file"); };
}

TEST(Manifest, KeepsAnyText) {
  EXPECT_EQ(decodeManifest(encodeManifest(sample()), "the file"), sample());
  EXPECT_EQ(internal::decodeParts(internal::encodeParts(sample().parts)), sample().parts);
  EXPECT_THAT(internal::decodeParts(internal::encodeParts({})), testing::IsEmpty());
}

TEST(Manifest, RefusesEveryFlippedBitAndEveryOtherLength) {
  const std::string bytes = encodeManifest(sample());
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    ASSERT_THAT(decoding(bytes.substr(0, at)), throwsWith("the file is damaged")) << at;
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped = bytes;
      flipped[at] = static_cast<char>(flipped[at] ^ (1 << bit));
      ASSERT_THROW(decodeManifest(flipped, "the file"), StateError) << at << ' ' << bit;
    }
  }
  EXPECT_THAT(decoding(bytes + '\n'), throwsWith("checksum"));
}

TEST(Manifest, RefusesANewerFormatAsSuchWhateverFollows) {
  EXPECT_THAT(decoding(R"({"format": 2, anything)"), throwsWith("the file has format 2, which is newer"));
  EXPECT_THAT(decoding(R"({"format": 0, anything)"), throwsWith("damaged"));
}

TEST(Manifest, IgnoresUnknownMembers) {
  EXPECT_EQ(decodeManifest(edited(R"("id": 7)", R"("id": 7, "later": [{}])"), "the file"), sample());
}

TEST(Manifest, NamesAMemberThatIsWrong) {
  EXPECT_THAT(decoding(edited(R"("id")", R"("di")")), throwsWith("'id' is missing"));
  EXPECT_THAT(decoding(edited(R"("id": 7)", R"("id": -7)")), throwsWith("'id' is not a whole number"));
  EXPECT_THAT(decoding(edited(R"("id": 7)", R"("id": 18446744073709551615)")), throwsWith("'id' is above"));
  EXPECT_THAT(decoding(edited(R"("id": 7)", R"("id": )")), throwsWith("not valid JSON"));
  EXPECT_THAT(decoding(edited(R"("parts": [)", R"("parts": [1, )")), throwsWith("'parts' is not a list of objects"));
  EXPECT_THAT(decoding(edited("memory", "%f")), throwsWith("'store' has a '%'"));
  EXPECT_THAT(decoding(edited(R"("checksum": "f)", R"("checksum": "x)")), throwsWith("'checksum' is not 16 hex"));
}

TEST(Manifest, RefusesNamesThatLeadElsewhere) {
  for (const char* name : {"..", ".", "/etc", "../other", "manifest", "task-1.a/../../b",
                           "checkpoint-000000000006-a/..", "checkpoint-6-a", "task-1."}) {
    for (int member = 0; member < 3; ++member) {
      Manifest manifest = sample();
      internal::StoredFile& file = manifest.parts[0].files[0];
      *std::array{&file.file, &file.folder, &manifest.previous}.at(static_cast<std::size_t>(member)) = name;
      EXPECT_THAT(decoding(encodeManifest(manifest)), throwsWith("damaged", name));
    }
  }
  EXPECT_THAT(decoding(edited(R"("a.sst")", R"("../a")")), throwsWith("'../a' cannot name a file"));
}

TEST(Manifest, RefusesAComponentWithATaskMissingOrTwice) {
  Manifest manifest = sample();
  manifest.parts[1].taskCount = 2;
  EXPECT_THAT(decoding(encodeManifest(manifest)), throwsWith("each task of 'stateless'"));
  manifest.parts.push_back(manifest.parts[1]);
  EXPECT_THAT(decoding(encodeManifest(manifest)), throwsWith("each task of 'stateless'"));
  manifest.parts[2].taskIndex = 2;
  EXPECT_THAT(decoding(encodeManifest(manifest)), throwsWith("task 2 of 2"));
}

TEST(Manifest, HasLimitsOnSizeAndNesting) {
  EXPECT_THAT(decoding(sealed(R"("a": )" + std::string(100'000, '['))), throwsWith("nested more than 16 deep"));
  EXPECT_THAT(decoding(sealed(std::string(internal::kMaxDocumentBytes, ' '))), throwsWith("more than 16777216 bytes"));
  Manifest manifest = sample();
  manifest.topology.assign(internal::kMaxDocumentBytes / 3, '%');
  EXPECT_THAT([&] { encodeManifest(manifest); }, throwsWith<Error>("more than 16777216 bytes"));
}

}  // namespace
}  // namespace bora::test
