#include "state/restored_task.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "os/files.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr char kListSequence = 's';
constexpr char kExpiringLetter = 'x';
constexpr char kObject = 'o';

std::string shown(const StateDescription& state) {
  if (state.type.empty()) return printable(state.kind);
  return fmt::format("{} state of type {}", printable(state.kind), internal::quoted(state.type));
}

}  // namespace

void TaskFile::putListSequence(RecordSink& sink, std::uint64_t sequence) {
  sink.put({&kListSequence, 1}, bigEndian(sequence));
}

void TaskFile::putExpiring(RecordSink& sink, std::string_view name) {
  sink.put(kExpiringLetter + std::string{name}, {});
}

void TaskFile::putObject(RecordSink& sink, std::string_view name, std::string_view encoded) {
  sink.put(kObject + std::string{name}, encoded);
}

TaskFile TaskFile::read(const StoredCheckpoint& checkpoint, const TaskPart& part) {
  TaskFile file;
  if (part.states.empty()) return file;
  const StoredFile* const stored = findFile(part, kName);
  if (stored == nullptr) {
    throw StateError{fmt::format("{} lists state of task {} of {}, but not its file", quotedPath(checkpoint.folder()),
                                 part.taskIndex, internal::quoted(part.component))};
  }
  readRecords(checkpoint, *stored, [&](std::string_view key, std::string_view value) {
    if (key.starts_with(kListSequence) && value.size() == 8) {
      file.listSequence = fromBigEndian(value);
    } else if (key.starts_with(kExpiringLetter)) {
      file.expiring.emplace(key.substr(1));
    } else if (key.starts_with(kObject)) {
      file.objects.emplace(key.substr(1), value);
    } else {
      throw StateError{"it has a malformed record"};
    }
  });
  return file;
}

void decodeWhole(std::string_view bytes, std::string_view stateTitle, absl::FunctionRef<void(Decoder&)> decode) {
  try {
    Decoder in{bytes};
    decode(in);
    if (!in.atEnd()) in.reject("has more bytes than its type reads");
  } catch (const std::bad_alloc&) {
    throw;
  } catch (...) {
    throw StateError{fmt::format("cannot read what was saved of {}: {}", stateTitle, currentExceptionText())};
  }
}

RestoredTask::RestoredTask(const StateEnvironment& environment, const ComponentSpec& component, TaskId task)
    : environment_(environment),
      taskIndex_(static_cast<std::size_t>(task - component.firstTask)),
      taskCount_(static_cast<std::size_t>(component.taskCount)) {
  if (environment.restored) parts_ = environment.restored->partsOf(component.id);
}

const TaskPart* RestoredTask::reusablePart() const {
  return environment_.restoredIsOwn && hasSameTaskCount() ? parts_[taskIndex_] : nullptr;
}

std::span<const TaskPart* const> RestoredTask::sources() const {
  return hasSameTaskCount() ? std::span{parts_}.subspan(taskIndex_, 1) : std::span{parts_};
}

std::vector<StateDescription> RestoredTask::states() const {
  std::vector<StateDescription> all;
  for (const TaskPart* const part : sources()) {
    for (const StateDescription& state : part->states) {
      if (std::ranges::find(all, state) == all.end()) all.push_back(state);
    }
  }
  return all;
}

void RestoredTask::checkFits(const StateDescription& wanted, std::size_t keyFieldCount, std::string_view title) const {
  for (const TaskPart* const part : sources()) {
    const auto saved = std::ranges::find(part->states, wanted.name, &StateDescription::name);
    if (saved == part->states.end()) continue;
    const std::string folder = quotedPath(checkpoint().folder());
    if (*saved != wanted) {
      throw StateError{
          fmt::format("{} is asked for as {}, but {} has it as {}", title, shown(wanted), folder, shown(*saved))};
    }
    if (keyedKindNamed(wanted.kind) && part->keyFieldCount != keyFieldCount) {
      throw StateError{fmt::format("the keys of {} are grouped by {} field(s) now, but by {} in {}", title,
                                   keyFieldCount, part->keyFieldCount, folder)};
    }
  }
}

const TaskFile& RestoredTask::taskFile(const TaskPart& part) {
  auto file = files_.find(&part);
  if (file == files_.end()) file = files_.emplace(&part, TaskFile::read(checkpoint(), part)).first;
  return file->second;
}

const std::string* RestoredTask::objectOf(const TaskPart& part, std::string_view name) {
  const auto& objects = taskFile(part).objects;
  const auto object = objects.find(name);
  return object == objects.end() ? nullptr : &object->second;
}

std::optional<std::string> RestoredTask::broadcastObject(std::string_view name) {
  const std::string* const object = parts_.empty() ? nullptr : objectOf(*parts_[taskIndex_ % parts_.size()], name);
  return object != nullptr ? std::optional{*object} : std::nullopt;
}

std::optional<std::string> RestoredTask::taskItems(std::string_view name, std::string_view title) {
  if (hasSameTaskCount()) return broadcastObject(name);
  // A vector of `std::byte` is encoded as bytes, and not as a list.
  std::optional<ValueType> form;
  std::string mine;
  std::size_t count = 0;
  std::size_t dealt = 0;
  const auto deal = [&](std::string_view item) {
    if (dealt++ % taskCount_ != taskIndex_) return;
    mine += item;
    ++count;
  };
  for (const TaskPart* const part : parts_) {
    const std::string* const items = objectOf(*part, name);
    if (items == nullptr) continue;
    decodeWhole(*items, title, [&](Decoder& in) {
      form = in.nextType();
      if (form == ValueType::Bytes) {
        for (const std::byte& byte : in.readBytes()) deal({reinterpret_cast<const char*>(&byte), 1});
      } else {
        for (std::size_t left = in.readListSize(); left > 0; --left) deal(in.readEncoded());
      }
    });
  }
  if (!form) return std::nullopt;
  Encoder out;
  if (form == ValueType::Bytes) {
    out.writeBytes(std::as_bytes(std::span{mine}));
  } else {
    out.beginList(count);
    out.writeEncoded(mine);
  }
  return std::string{out.bytes()};
}

}  // namespace bora::internal
