// RocksDB as scratch space: it has no log, and only the copies in checkpoints outlive it.
#include <rocksdb/db.h>
#include <rocksdb/utilities/checkpoint.h>

#include <algorithm>

#include <fmt/core.h>

#include "os/files.hpp"
#include "os/scratch_folder.hpp"
#include "state/managed_state.hpp"
#include "state/rocks_options.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBatchBytes = std::size_t{256} << 10U;

/// A table never changes, and a database never gives its name to another. `committed` holds only files of this
/// database, or of the one that it is a copy of, so an equal name means equal contents.
StoredFiles copyNewFiles(const fs::path& links, CheckpointWriter& writer, const StoredFiles& committed) {
  std::map<std::string_view, const StoredFile*> tables;
  for (const StoredFile& file : committed) {
    if (file.name.ends_with(".sst")) tables.emplace(file.name, &file);
  }
  const auto names = realFileSystem().list(links);
  if (!names) throw Error{fmt::format("the work folder {} has gone", quotedPath(links))};
  StoredFiles files;
  for (const std::string& local : *names) {
    if (!local.ends_with(".sst") && !local.starts_with("MANIFEST-") && local != "CURRENT") continue;
    const std::string name = std::string{kRocksFilePrefix} + local;
    const auto table = tables.find(name);
    files.push_back(table != tables.end() ? *table->second : writer.copyIn(links / local, name));
  }
  return files;
}

class RocksStore final : public Store {
 public:
  explicit RocksStore(const RocksSettings& settings)
      : folder_(std::make_shared<const ScratchFolder>(settings.folder)), options_(rocksOptions(settings)) {
    try {
      fs::remove_all(folder_->path());
      makePrivateDirectory(folder_->path());
      makePrivateDirectory(databaseFolder());
    } catch (const std::runtime_error& error) {
      fail(error.what());
    }
  }

  void create() {
    options_.create_if_missing = true;
    check(open());
  }

  void restore(const StoredCheckpoint& checkpoint, const TaskPart& part) {
    for (const StoredFile& file : part.files) {
      if (!file.name.starts_with(kRocksFilePrefix)) continue;
      checkpoint.copyOut(file, databaseFolder() / fs::path{file.name.substr(kRocksFilePrefix.size())}.filename());
    }
    const rocksdb::Status status = open();
    if (status.IsIOError() && !status.IsPathNotFound()) check(status);
    if (status.ok()) return;
    throw StateError{fmt::format("cannot restore the RocksDB files of task {} of {} in {}: {}", part.taskIndex,
                                 internal::quoted(part.component), quotedPath(checkpoint.folder()),
                                 printable(status.ToString()))};
  }

  bool get(std::string_view key, std::string& value) override {
    writeBatch();
    const rocksdb::Status status = database_->Get(reading_, key, &value);
    if (status.IsNotFound()) return false;
    check(status);
    return true;
  }

  void put(std::string_view key, std::string_view value) override { batched(batch_.Put(key, value)); }
  void erase(std::string_view key) override { batched(batch_.Delete(key)); }

  void erasePrefix(std::string_view prefix) override {
    batched(batch_.DeleteRange(prefix, endOf(prefix)));
    writeBatch();
    check(database_->CompactRange({}, nullptr, nullptr));
  }

  void scan(std::string_view from, std::string_view end, Scanner visit) override {
    writeBatch();
    // With a bound, the iterator does not search the tombstones beyond it for one more entry.
    const rocksdb::Slice bound{end};
    rocksdb::ReadOptions reading;
    reading.iterate_upper_bound = &bound;
    const std::unique_ptr<rocksdb::Iterator> entry{database_->NewIterator(reading)};
    entry->Seek(from);
    while (entry->Valid() && visit(entry->key().ToStringView(), entry->value().ToStringView())) entry->Next();
    check(entry->status());
  }

  Capture snapshot(absl::FunctionRef<void(RecordSink&)> addUnstored) override {
    addUnstored(*this);
    writeBatch();
    // Waiting until a flush cannot cause a stall would tie the checkpoint to a long compaction.
    rocksdb::FlushOptions flushing;
    flushing.allow_write_stall = true;
    check(database_->Flush(flushing));

    rocksdb::Checkpoint* made = nullptr;
    check(rocksdb::Checkpoint::Create(database_.get(), &made));
    const std::unique_ptr<rocksdb::Checkpoint> linker{made};
    auto links =
        std::make_shared<const ScratchFolder>(folder_->path() / fmt::format("links-{}", ++snapshots_), folder_);
    check(linker->CreateCheckpoint(links->path(), /*log_size_for_flush=*/UINT64_MAX));
    return [links = std::move(links)](CheckpointWriter& writer, const StoredFiles& committed) {
      return copyNewFiles(links->path(), writer, committed);
    };
  }

  void checkSound() const override {
    if (!failure_.empty()) throw StoreFailure{failure_};
  }

 private:
  [[nodiscard]] fs::path databaseFolder() const { return folder_->path() / kRocksDatabaseFolder; }

  rocksdb::Status open() {
    rocksdb::DB* opened = nullptr;
    rocksdb::Status status = rocksdb::DB::Open(options_, databaseFolder(), &opened);
    database_.reset(opened);
    return status;
  }

  void batched(const rocksdb::Status& status) {
    checkSound();
    check(status);
    countChange();
    if (batch_.GetDataSize() >= kBatchBytes) writeBatch();
  }

  /// Writes wait in the batch until it is full or something is read.
  void writeBatch() {
    checkSound();
    if (batch_.Count() == 0) return;
    rocksdb::WriteOptions writing;
    writing.disableWAL = true;
    check(database_->Write(writing, &batch_));
    if (batch_.GetDataSize() > 4 * kBatchBytes) batch_ = rocksdb::WriteBatch{};
    batch_.Clear();
  }

  void check(const rocksdb::Status& status) {
    if (!status.ok()) fail(status.ToString());
  }

  [[noreturn]] void fail(std::string_view cause) {
    failure_ = fmt::format("the RocksDB store in {} has failed: {}", quotedPath(folder_->path()), printable(cause));
    throw StoreFailure{failure_};
  }

  std::shared_ptr<const ScratchFolder> folder_;
  rocksdb::Options options_;
  std::unique_ptr<rocksdb::DB> database_;
  rocksdb::ReadOptions reading_;
  rocksdb::WriteBatch batch_;
  std::uint64_t snapshots_ = 0;
  std::string failure_;
};

}  // namespace

std::unique_ptr<Store> makeRocksStore(const RocksSettings& settings) {
  auto store = std::make_unique<RocksStore>(settings);
  store->create();
  return store;
}

std::unique_ptr<Store> restoreRocksStore(const RocksSettings& settings, const StoredCheckpoint& checkpoint,
                                         const TaskPart& part) {
  auto store = std::make_unique<RocksStore>(settings);
  store->restore(checkpoint, part);
  return store;
}

}  // namespace bora::internal
