#include "state/managed_state.hpp"

#include <fmt/core.h>

#include "os/files.hpp"
#include "state/keyed_state.hpp"
#include "state/task_objects.hpp"
#include "state/task_progress.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

constexpr std::size_t kMaxStates = 1'000;
constexpr std::size_t kMaxTypeBytes = 4'096;

struct TaskSnapshot final : StateSnapshot {
  void write(CheckpointWriter& writer, TaskPart& part) override {
    part.keyFieldCount = keyFieldCount;
    part.store = store;
    part.states = states;
    part.files.clear();
    for (const PendingWrite& piece : std::exchange(pieces, {})) {
      std::ranges::move(piece(writer), std::back_inserter(part.files));
    }
  }

  std::size_t keyFieldCount = 0;
  std::string store;
  std::vector<StateDescription> states;
  std::vector<PendingWrite> pieces;
};

class TaskManagedState final : public ManagedState {
 public:
  TaskManagedState(const Topology& topology, TaskId task, const Config& config, const StateEnvironment& environment)
      : component_(topology.componentOfTask(task)),
        task_(task),
        config_(config),
        environment_(environment),
        keys_(topology, task),
        restored_(environment, component_, task),
        progress_(restored_, task == component_.firstTask, component_.title()) {}

  [[nodiscard]] const Fields& keyFields() const override { return keys_.fields(); }
  [[nodiscard]] bool isDurable() const override { return environment_.durable; }
  [[nodiscard]] const std::string& runId() const override { return environment_.runId; }
  [[nodiscard]] bool isUsed() const override { return !states_.empty(); }

  void seal() override {
    sealed_ = true;
    if (failure_) std::rethrow_exception(failure_);
    for (const StateDescription& state : restored_.states()) {
      if (std::ranges::count(states_, state.name, &StateDescription::name) == 0) discard(state);
    }
    progress_.restored();
    restored_.forgetFiles();
  }

  void maintain() override {
    if (keyed_) keyed_->maintain();
  }

  bool prefetch(std::span<const std::string_view> keys) override { return keyed_ && keyed_->prefetch(keys); }

  [[nodiscard]] bool hasTimers(TimeDomain domain) const override { return !timersOf(domain).empty(); }

  std::optional<Time> nextTimer(TimeDomain domain) override {
    TimerQueue* const timers = earliestTimers(domain);
    return timers != nullptr ? timers->next() : std::nullopt;
  }

  std::optional<Timer> takeTimer(TimeDomain domain, Time time) override {
    TimerQueue* const timers = earliestTimers(domain);
    if (timers == nullptr || timers->next() > time) return std::nullopt;
    return timers->take();
  }

  void closeTimers(TimeDomain domain) override {
    std::optional<Time> last;
    for (TimerQueue* const timers : timersOf(domain)) {
      if (domain == TimeDomain::Event) last = std::max(last, timers->last());
    }
    for (TimerQueue* const timers : timersOf(domain)) timers->closeAfter(last);
  }

  void follow(EventClock& clock) override {
    for (TimerQueue* const timers : timersOf(TimeDomain::Event)) timers->follow(clock);
  }

  const SplitProgress& restoredProgress() override { return progress_.restored(); }
  void inheritProgress(const SplitProgress& progress) override { progress_.inherit(progress); }
  void addProgress(const SplitProgress& changes) override { progress_.add(changes); }

  std::unique_ptr<StateSnapshot> snapshot() override {
    if (failure_) std::rethrow_exception(failure_);
    auto snapshot = std::make_unique<TaskSnapshot>();
    snapshot->states = states_;
    if (isUsed()) snapshot->pieces.push_back(snapshotTaskFile());
    if (keyed_) {
      snapshot->keyFieldCount = keys_.fields().size();
      snapshot->store = config_.get<std::string>("topology.state.provider");
      snapshot->pieces.push_back(keyed_->snapshot());
    }
    snapshot->pieces.push_back(progress_.snapshot());
    return snapshot;
  }

  void committed() override {
    taskFile_.committed();
    if (keyed_) keyed_->committed();
    progress_.committed();
  }

  std::map<std::string, std::string> describe(const Key& key) override {
    return keyed_ ? keyed_->describe(key.encoded()) : std::map<std::string, std::string>{};
  }

 private:
  detail::ValueTable& openValues(std::string_view name, detail::ObjectType type, const StateOptions& options) override {
    TableSpec spec = declare(name, StateKind::Value, type.name, options);
    return *restoring([&] { return &keyed().openValues(std::move(spec), std::move(type)); });
  }

  detail::EntryTable& openList(std::string_view name, std::string type, const StateOptions& options) override {
    TableSpec spec = declare(name, StateKind::List, std::move(type), options);
    return *restoring([&] { return &keyed().openEntries(std::move(spec)); });
  }

  detail::EntryTable& openMap(std::string_view name, std::string type, const StateOptions& options) override {
    TableSpec spec = declare(name, StateKind::Map, std::move(type), options);
    return *restoring([&] { return &keyed().openEntries(std::move(spec)); });
  }

  detail::TimerTable& openTimers(std::string_view name, TimeDomain domain) override {
    TableSpec spec = declare(name, StateKind::Timers, domain == TimeDomain::Event ? "event time" : "", {});
    TimerQueue* const timers = restoring([&] { return &keyed().openTimers(std::move(spec)); });
    return *timers_[static_cast<std::size_t>(domain)].emplace_back(timers);
  }

  void* openTaskItems(std::string_view name, detail::ObjectType type) override {
    const TableSpec spec = declare(name, StateKind::Task, type.name, {});
    return restoring(
        [&] { return objects_.add(spec.name, spec.title, std::move(type), restored_.taskItems(name, spec.title)); });
  }

  void* openBroadcast(std::string_view name, detail::ObjectType type) override {
    const TableSpec spec = declare(name, StateKind::Broadcast, type.name, {});
    return restoring(
        [&] { return objects_.add(spec.name, spec.title, std::move(type), restored_.broadcastObject(name)); });
  }

  [[nodiscard]] std::string titleOf(std::string_view name) const {
    return fmt::format("the state {} of {}", internal::quoted(name), component_.title());
  }

  /// Checks a request for state, and notes it.
  TableSpec declare(std::string_view name, StateKind kind, std::string type, const StateOptions& options) {
    if (failure_) std::rethrow_exception(failure_);
    TableSpec spec{.name = std::string{name}, .title = titleOf(name), .prefix = prefixOf(kind, name)};
    const auto refuseIf = [&](bool wrong, std::string_view problem) {
      if (wrong) throw TopologyError{fmt::format("{} {}", spec.title, problem)};
    };
    refuseIf(sealed_, "is asked for too late: ask in prepare or open");
    refuseIf(name.empty() || name.size() > kMaxNameBytes, fmt::format("needs a name of 1 to {} bytes", kMaxNameBytes));
    refuseIf(std::ranges::count(states_, name, &StateDescription::name) > 0, "is asked for twice");
    refuseIf(states_.size() == kMaxStates, fmt::format("is one too many: the limit is {}", kMaxStates));
    refuseIf(type.size() > kMaxTypeBytes,
             fmt::format("has a type whose name is over {} bytes: give its Codec a kStateType", kMaxTypeBytes));
    refuseIf(options.expireAfter.count() < 0, "has a negative expireAfter");
    spec.lifetime = std::min<Instant>(options.expireAfter.count(), kNoExpiry / 1'000'000) * 1'000'000;

    StateDescription state{spec.name, std::string{nameOf(kind)}, std::move(type)};
    if (keyedKindNamed(state.kind)) {
      keys_.checkUsable(spec.title);
      checkTagIsFree(spec, states_);
      checkTagIsFree(spec, restored_.states());
    }
    restoring([&] { restored_.checkFits(state, keys_.fields().size(), spec.title); });
    states_.push_back(std::move(state));
    return spec;
  }

  static void checkTagIsFree(const TableSpec& spec, const std::vector<StateDescription>& others) {
    for (const StateDescription& other : others) {
      if (other.name == spec.name || !keyedKindNamed(other.kind) || tagOf(other.name) != tagOf(spec.name)) continue;
      throw TopologyError{fmt::format("the name of {} has the same hash as {}: choose another", spec.title,
                                      internal::quoted(other.name))};
    }
  }

  /// A component that swallows a failed restore must not go on to save the part that it has.
  template <class Step>
  std::invoke_result_t<Step> restoring(const Step& step) {
    try {
      return step();
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
  }

  KeyedState& keyed() {
    if (!keyed_) keyed_ = std::make_unique<KeyedState>(keys_, task_, config_, environment_, restored_);
    return *keyed_;
  }

  void discard(const StateDescription& state) {
    if (!config_.get<bool>("state.discard.unclaimed")) {
      throw StateError{
          fmt::format("{} has {}, which no longer asks for it; set state.discard.unclaimed=true to go on without it",
                      quotedPath(restored_.checkpoint().folder()), titleOf(state.name))};
    }
    const auto kind = keyedKindNamed(state.kind);
    if (kind && keyed_) keyed_->discard(prefixOf(*kind, state.name));
  }

  [[nodiscard]] const std::vector<TimerQueue*>& timersOf(TimeDomain domain) const {
    return timers_[static_cast<std::size_t>(domain)];
  }

  TimerQueue* earliestTimers(TimeDomain domain) {
    TimerQueue* earliest = nullptr;
    Time earliestTime{};
    for (TimerQueue* const timers : timersOf(domain)) {
      const auto time = timers->next();
      if (!time || (earliest != nullptr && *time >= earliestTime)) continue;
      earliest = timers;
      earliestTime = *time;
    }
    return earliest;
  }

  /// The objects are in the user's hands, so only their bytes can tell whether they have changed.
  PendingWrite snapshotTaskFile() {
    RecordBuffer records;
    keyed_ ? keyed_->saveNotes(records) : TaskFile::putListSequence(records, 0);
    objects_.save(records);
    const auto fingerprint = records.fingerprint();
    if (std::exchange(taskFileFingerprint_, fingerprint) != fingerprint) taskFile_.markChanged();
    return taskFile_.snapshot([&] { return captureOf(std::move(records), TaskFile::kName); });
  }

  const ComponentSpec& component_;
  TaskId task_;
  const Config& config_;
  const StateEnvironment& environment_;
  KeySpace keys_;
  RestoredTask restored_;

  std::vector<StateDescription> states_;
  bool sealed_ = false;
  std::exception_ptr failure_;

  std::unique_ptr<KeyedState> keyed_;
  std::array<std::vector<TimerQueue*>, 2> timers_;  // by domain
  TaskObjects objects_;
  SavedFiles taskFile_;
  std::pair<std::uint64_t, std::uint64_t> taskFileFingerprint_;
  TaskProgress progress_;
};

}  // namespace

std::unique_ptr<ManagedState> ManagedState::make(const Topology& topology, TaskId task, const Config& config,
                                                 const StateEnvironment& environment) {
  return std::make_unique<TaskManagedState>(topology, task, config, environment);
}

}  // namespace bora::internal
