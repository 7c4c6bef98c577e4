// A state folder's files. Each is given the checksum that it needs, so that what lies behind the check is reached.
#include <fmt/core.h>

#include "state/document.hpp"
#include "state/durable_files.hpp"
#include "state/records.hpp"
#include "state/state_folder.hpp"
#include "state/store_format.hpp"
#include "tests/durability/fake_file_system.hpp"
#include "tests/fuzz/target.hpp"

namespace bora::fuzz {
namespace {

using internal::Manifest;
using internal::StoredCheckpoint;
using internal::StoredFile;

const std::filesystem::path kStateRoot = "/state";
const std::string kOnlyFolder = "checkpoint-000000000002-a";

std::string withChecksum(std::string_view body) {
  const std::string before = fmt::format(R"({{"format": {}, "checksum": ")", internal::kDocumentFormat);
  const std::string after = "\",\n" + std::string{body};
  internal::Fingerprinter fingerprinter;
  fingerprinter.add(before + after);
  return fmt::format("{}{:016x}{}", before, fingerprinter.result().checksum, after);
}

std::string bodyOfDocument(const std::string& document) {
  return document.substr(document.find('\n') + 1);
}

Manifest manifestWith(StoredFile file) {
  const internal::TaskPart part{.component = "count",
                                .taskCount = 1,
                                .watermark = Time{},
                                .states = {{"counts", "value", "int"}},
                                .files = {std::move(file)}};
  return {.topology = "words", .id = 2, .previous = "checkpoint-000000000001-a", .parts = {part}};
}

bool readManifestText(Input input) {
  const auto decode = [](std::string_view bytes) { return internal::decodeManifest(bytes, "the manifest"); };
  survivesRewriting<StateError>(input.rest(), decode, internal::encodeManifest);
  const std::string document = withChecksum(input.rest());
  survivesRewriting<StateError>(document, internal::decodeParts, internal::encodeParts);
  return survivesRewriting<StateError>(document, decode, internal::encodeManifest);
}

Seeds manifestSeeds() {
  return {bodyOfDocument(internal::encodeManifest(manifestWith({"keyed", kOnlyFolder, "task-1.keyed", 10, 7})))};
}

/// The input replaces one document of a folder that is then opened, as by a run that starts.
bool readStateFolder(Input input) {
  const auto name = input.oneOf<std::string>({kOnlyFolder + "/manifest", "owner", "latest"});
  test::FakeFileSystem disk;
  internal::StateFolder folder{disk, kStateRoot};
  folder.claim("words");
  folder.writeManifest(kOnlyFolder, {.topology = "words", .id = 2});
  disk.create(kStateRoot / name)->append(withChecksum(input.rest()));
  return unlessRefused<StateError>([&] {
    folder.claim("words");
    const std::string latest = folder.latest().value().folder;
    std::ignore = folder.adviceOnDamage(latest);
    StoredCheckpoint{disk, kStateRoot / latest}.exportTo("/savepoint");
    StoredCheckpoint{disk, "/savepoint"}.verify();
    folder.prune(latest, 2);
    require(folder.isWhole(latest), "pruning keeps the latest checkpoint");
  });
}

Seeds stateFolderSeeds() {
  test::FakeFileSystem disk;
  internal::StateFolder folder{disk, kStateRoot};
  folder.claim("words");
  folder.noteLatest(kOnlyFolder);
  Manifest manifest = manifestWith({});
  manifest.parts[0].files.clear();
  return {'0' + bodyOfDocument(internal::encodeManifest(manifest)),
          '1' + bodyOfDocument(internal::loadDocument(disk, kStateRoot / "owner").value()),
          '2' + bodyOfDocument(internal::loadDocument(disk, kStateRoot / "latest").value())};
}

/// The input is a task's file, before or after compression.
bool readStateFile(Input input) {
  const bool isCompressed = input.choose(2) == 1;
  test::FakeFileSystem disk;
  const auto out = internal::CheckpointWriter{disk, kStateRoot, kOnlyFolder, 1}.create("keyed");
  out->append(input.rest());
  StoredFile file = out->finish();
  if (isCompressed) {
    disk.create(kStateRoot / kOnlyFolder / file.file)->append(input.rest());
    const auto [size, checksum] = internal::readThrough(*disk.open(kStateRoot / kOnlyFolder / file.file), nullptr);
    file.size = size;
    file.checksum = checksum;
  }
  internal::StateFolder{disk, kStateRoot}.writeManifest(kOnlyFolder, manifestWith(file));
  return unlessRefused<StateError>([&] {
    readRecords(StoredCheckpoint{disk, kStateRoot / kOnlyFolder}, file, [](auto key, auto value) {
      std::ignore = internal::StoreKey::parse(key);
      require(internal::StoreValue::parse(value).expiry == internal::StoreValue::expiryOf(value),
              "both readers of an expiry agree");
    });
  });
}

Seeds stateFileSeeds() {
  using internal::StateKind;
  Encoder value;
  internal::StoreValue::begin(value, 1'000);
  value.writeString(std::string(300, 'x'));
  internal::RecordBuffer records;
  records.put(internal::KeyBuilder{prefixOf(StateKind::Map, "counts")}.entry(7, "\xa2to", "\x01"), value.bytes());
  records.put(internal::KeyBuilder{prefixOf(StateKind::Timers, "ends")}.timer(Time{}, 7, "\xa2to"), value.bytes());
  test::FakeFileSystem disk;
  internal::CheckpointWriter writer{disk, kStateRoot, kOnlyFolder, 1};
  const StoredFile file = records.drainInto(writer, "keyed");
  internal::StateFolder{disk, kStateRoot}.writeManifest(kOnlyFolder, manifestWith(file));
  return {'0' + StoredCheckpoint{disk, kStateRoot / kOnlyFolder}.read(file)->read(1'000),
          '1' + disk.open(kStateRoot / kOnlyFolder / file.file)->read(1'000)};
}

}  // namespace

Targets checkpointTargets() {
  return {{"manifest", readManifestText, manifestSeeds},
          {"state_folder", readStateFolder, stateFolderSeeds},
          {"state_file", readStateFile, stateFileSeeds}};
}

}  // namespace bora::fuzz
