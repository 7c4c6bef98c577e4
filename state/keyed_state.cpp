#include "state/keyed_state.hpp"

#include <fmt/core.h>

#include "os/files.hpp"
#include "os/random_id.hpp"
#include "state/resident_timers.hpp"
#include "state/state_json.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::string_view kMemory = "memory";
constexpr std::string_view kRocks = "rocksdb";

// A sweep looks at a few entries for each that was written, and at some more as time goes by.
constexpr std::size_t kSweptPerWrite = 3;
constexpr std::size_t kWritesPerSweep = 256;
constexpr Instant kNanosPerSwept = 10'000;
constexpr Instant kNanosPerSweep = 10'000'000;
constexpr Instant kMostSweptForTime = 100'000;

std::filesystem::path workFolderOf(const StateEnvironment& environment, TaskId task) {
  if (!environment.workFolder.empty()) return environment.workFolder / fmt::format("task-{}", task);
  std::error_code error;
  const std::filesystem::path temporary = std::filesystem::temp_directory_path(error);
  if (error) throw StoreFailure{fmt::format("RocksDB has no temporary folder to work in: {}", error.message())};
  return temporary / ("bora-state-" + newId());
}

bool isKeyedFile(const StoredFile& file) {
  return file.name == kKeyedFile || file.name.starts_with(kRocksFilePrefix);
}

}  // namespace

KeyedState::KeyedState(const KeySpace& keys, TaskId task, const Config& config, const StateEnvironment& environment,
                       RestoredTask& restored)
    : environment_(environment),
      usesRocks_(config.get<std::string_view>("topology.state.provider") == kRocks),
      rocksMemoryBytes_(config.get<std::size_t>("state.rocksdb.memory.bytes")),
      context_(keys),
      cache_(config.get<std::size_t>("state.cache.bytes")) {
  workFolder_ = usesRocks_ || std::ranges::count(restored.parts(), kRocks, &TaskPart::store) > 0
                    ? workFolderOf(environment, task)
                    : std::filesystem::path{};
  restore(restored);
}

RocksSettings KeyedState::rocksSettings(std::string_view purpose) const {
  return {
      .folder = workFolder_.native() + std::string{purpose}, .memoryBytes = rocksMemoryBytes_, .now = &context_.time};
}

void KeyedState::restore(RestoredTask& restored) {
  const GroupRange range = context_.keys.range();
  std::vector<const TaskPart*> sources;
  bool hasSameRange = false;
  for (const TaskPart* const part : restored.parts()) {
    // State whose keys were grouped otherwise is refused when it is asked for, and else is unclaimed.
    const auto oldRange = GroupRange::of(part->taskIndex, part->taskCount);
    if (!oldRange.overlaps(range) || part->keyFieldCount != context_.keys.fields().size()) continue;
    const TaskFile& file = restored.taskFile(*part);
    context_.listSequence = std::max(context_.listSequence, file.listSequence);
    restoredExpiring_.insert(file.expiring.begin(), file.expiring.end());
    if (std::ranges::none_of(part->files, isKeyedFile)) continue;
    sources.push_back(part);
    hasSameRange = oldRange == range;
  }

  const bool isAsSaved = hasSameRange && sources.front()->store == (usesRocks_ ? kRocks : kMemory);
  if (usesRocks_ && isAsSaved) {
    context_.store = restoreRocksStore(rocksSettings(""), restored.checkpoint(), *sources.front());
  } else {
    context_.store = usesRocks_ ? makeRocksStore(rocksSettings("")) : makeMemoryStore();
    for (const TaskPart* const part : sources) import(restored.checkpoint(), *part);
  }
  if (isAsSaved && sources.front() == restored.reusablePart()) {
    StoredFiles files;
    std::ranges::copy_if(sources.front()->files, std::back_inserter(files), isKeyedFile);
    context_.saved.adopt(std::move(files));
  }
}

void KeyedState::import(const StoredCheckpoint& checkpoint, const TaskPart& part) {
  std::set<std::string, std::less<>> prefixes;
  for (const StateDescription& state : part.states) {
    if (const auto kind = keyedKindNamed(state.kind)) prefixes.insert(prefixOf(*kind, state.name));
  }
  const auto add = [&](std::string_view storeKey, std::string_view storeValue) {
    const auto key = StoreKey::parse(storeKey);
    StoreValue::parse(storeValue);
    const auto prefix = prefixes.find(key.prefix);
    if (prefix == prefixes.end()) {
      throw StateError{fmt::format("{} has an entry of no state that it lists", internal::quoted(part.component))};
    }
    if (!context_.keys.range().contains(key.group)) return;
    const bool waits = !usesRocks_ && key.prefix.starts_with(static_cast<char>(StateKind::Value));
    waits ? undecoded_[*prefix].put(storeKey, storeValue) : context_.store->put(storeKey, storeValue);
  };

  if (const StoredFile* const file = findFile(part, kKeyedFile); file != nullptr && part.store == kMemory) {
    readRecords(checkpoint, *file, add);
  } else if (part.store == kRocks) {
    restoreRocksStore(rocksSettings(".old"), checkpoint, part)->scan("", "\xff", [&](auto storeKey, auto storeValue) {
      add(storeKey, storeValue);
      return true;
    });
  } else {
    throw StateError{fmt::format("{} has state of {} from the store {}, which this Bora cannot read",
                                 quotedPath(checkpoint.folder()), internal::quoted(part.component),
                                 internal::quoted(part.store))};
  }
}

void KeyedState::noteExpiry(TableSpec& spec) {
  spec.expires = spec.lifetime > 0 || restoredExpiring_.contains(spec.name);
  if (!spec.expires) return;
  if (expiring_.empty()) {
    readClock();
    sweptAt_ = context_.now();
  }
  expiring_.push_back(spec.name);
}

detail::ValueTable& KeyedState::openValues(TableSpec spec, detail::ObjectType type) {
  noteExpiry(spec);
  if (usesRocks_) {
    auto table = std::make_unique<CachedTable>(context_, std::move(spec), std::move(type), cache_);
    table->surveyStore();
    cache_.add(*table);
    return *values_.emplace_back(std::move(table));
  }
  auto table = std::make_unique<ResidentTable>(context_, std::move(spec), std::move(type));
  if (auto waiting = undecoded_.extract(table->spec().prefix)) {
    waiting.mapped().drain([&](std::string_view key, std::string_view value) { table->restore(key, value); });
  }
  resident_.push_back(table.get());
  return *values_.emplace_back(std::move(table));
}

detail::EntryTable& KeyedState::openEntries(TableSpec spec) {
  noteExpiry(spec);
  return *entries_.emplace_back(std::make_unique<StoredEntries>(context_, std::move(spec), cache_));
}

TimerQueue& KeyedState::openTimers(TableSpec spec) {
  if (usesRocks_) return *timers_.emplace_back(std::make_unique<StoredTimers>(context_, std::move(spec)));
  const auto prefetching = [this](std::span<const std::string_view> keys) { (void)prefetch(keys); };
  return *timers_.emplace_back(std::make_unique<ResidentTimers>(context_, std::move(spec), prefetching));
}

void KeyedState::discard(const std::string& prefix) {
  context_.saved.markChanged();
  undecoded_.erase(prefix);
  context_.store->erasePrefix(prefix);
}

// Time never runs backwards here, or what has expired would come back.
void KeyedState::readClock() {
  const Instant now = environment_.clock().time_since_epoch().count();
  context_.time.store(std::max(context_.now(), now), std::memory_order_relaxed);
}

void KeyedState::maintain() {
  if (!expiring_.empty()) readClock();
  if (usesRocks_) {
    cache_.trim();
  } else if (!expiring_.empty()) {
    sweep();
  }
}

bool KeyedState::prefetch(std::span<const std::string_view> keys) {
  bool helped = false;
  for (const auto& table : values_) helped = table->prefetch(keys) || helped;
  return helped;
}

void KeyedState::sweep() {
  const Instant elapsed = context_.now() - sweptAt_;
  if (elapsed < kNanosPerSweep && context_.expiringWrites < kWritesPerSweep) return;
  sweptAt_ = context_.now();
  const std::size_t count = kSweptPerWrite * std::exchange(context_.expiringWrites, 0) +
                            static_cast<std::size_t>(std::min(elapsed / kNanosPerSwept, kMostSweptForTime));
  for (ResidentTable* const table : resident_) table->sweep(count);
  for (const auto& table : entries_) table->sweep(count);
}

std::map<std::string, std::string> KeyedState::describe(std::string_view key) {
  std::map<std::string, std::string> described;
  for (const auto& table : values_) {
    if (const auto value = table->encoded(key)) described.emplace(table->spec().name, valueAsJson(*value));
  }
  for (const auto& table : entries_) {
    if (auto json = entriesAsJson(*table, key)) described.emplace(table->spec().name, std::move(*json));
  }
  return described;
}

void KeyedState::saveNotes(RecordSink& sink) const {
  TaskFile::putListSequence(sink, context_.listSequence);
  for (const std::string& name : expiring_) TaskFile::putExpiring(sink, name);
}

PendingWrite KeyedState::snapshot() {
  context_.store->checkSound();
  return context_.saved.snapshot([this] {
    return context_.store->snapshot([this](RecordSink& sink) {
      for (const auto& table : values_) table->save(sink);
      for (const auto& timers : timers_) timers->save(sink);
    });
  });
}

}  // namespace bora::internal
