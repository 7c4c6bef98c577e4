#include "coordination/cluster_store.hpp"

#include <condition_variable>
#include <thread>

#include <fmt/core.h>

#include "coordination/json.hpp"
#include "coordination/killed.hpp"
#include "coordination/mirror.hpp"
#include "coordination/progress.hpp"
#include "coordination/validation.hpp"
#include "topology-api/text.hpp"

namespace bora::internal {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kRetryPause = 500ms;

std::string listed(const std::vector<Address>& servers) {
  std::string text;
  for (const Address& server : servers) text += (text.empty() ? "" : ", ") + printable(server.text());
  return text;
}

std::string encodeRecord(const TopologyRecord& record) {
  validate(record);
  std::string json = toJson(record);
  if (json.size() > kMaxRecordBytes) {
    throw Error{
        fmt::format("the record of {} would have {} bytes, and the limit is {}; pass large arguments as resources",
                    internal::quoted(record.name), json.size(), kMaxRecordBytes)};
  }
  return json;
}

/// ZooKeeper would take -1 for any version.
void checkVersion(std::int32_t version) {
  if (version < 0) throw StoreConflict{fmt::format("no record has the version {}", version)};
}

}  // namespace

// One thread keeps a session and follows it. Callers write on their own threads, and then read the
// result themselves, so they never wait for `options.changed`.
struct ClusterStore::State {
  /// A session and what it has read. A caller's copy of the pointer keeps it open.
  struct Link {
    Link(State& store, const std::vector<Address>& addresses)
        : session(addresses, store.sessionTimeout, store.password,
                  [&store](std::string_view path) {
                    if (!path.empty()) store.inbox.noteChange(path);
                    store.wake();
                  }),
          mirror(session, store.layout, store.options, store.inbox) {}

    zk::Session session;
    zk::Mirror mirror;
    /// The connection that the mirror is current for, or 0.
    std::uint64_t mirrored = 0;
    /// Another link has the inbox and the view now.
    bool retired = false;
  };

  State(const ClusterConfig& config, std::string secret, Options wanted)
      : servers(config.zooKeepers),
        sessionTimeout(config.sessionTimeout),
        password(std::move(secret)),
        options(std::move(wanted)),
        layout(config.zooKeeperRoot),
        view(std::make_shared<const ClusterView>(ClusterView{.problem = noAnswer})) {}

  const std::vector<Address> servers;
  const std::chrono::milliseconds sessionTimeout;
  const std::string password;
  const Options options;
  const zk::Layout layout;
  const std::string noAnswer = fmt::format("ZooKeeper does not answer at {}", listed(servers));
  zk::Inbox inbox;

  /// Held while a mirror is used and its view published. It is taken before `mutex`.
  std::mutex mirrorMutex;

  /// For the rest. Never held while waiting for ZooKeeper.
  std::mutex mutex;
  std::condition_variable woken;
  bool hasNews = false;
  bool stopping = false;
  std::shared_ptr<const ClusterView> view;
  bool viewIsAnnounced = true;
  std::string ownLead;
  std::uint64_t terms = 0;
  std::shared_ptr<Link> link;

  std::thread thread;

  void wake() {
    const std::lock_guard lock{mutex};
    hasNews = true;
    woken.notify_one();
  }

  bool isStopping() {
    const std::lock_guard lock{mutex};
    return stopping;
  }

  void publish(const zk::Mirror& mirror) {
    auto next = std::make_shared<ClusterView>(mirror.view());
    next->connected = true;
    const std::lock_guard lock{mutex};
    if (!mirror.ownLead().empty()) next->term = mirror.ownLead() == ownLead ? view->term : ++terms;
    ownLead = mirror.ownLead();
    view = std::move(next);
    viewIsAnnounced = false;
  }

  /// A leader steps down here: a session that is cut off cannot know whether it has expired.
  void publishProblem(const std::string& problem) {
    const std::lock_guard lock{mutex};
    if (!view->connected && view->problem == problem) return;
    auto next = std::make_shared<ClusterView>(*view);
    next->connected = false;
    next->problem = problem;
    next->term = 0;
    ownLead.clear();
    view = std::move(next);
    viewIsAnnounced = false;
  }

  /// Brings the view up to date. Returns whether it is connected.
  bool refresh(Link& current) {
    const std::lock_guard lock{mirrorMutex};
    if (current.retired) return false;
    const std::uint64_t connection = current.session.connection();
    const std::uint64_t mirrored = std::exchange(current.mirrored, 0);
    if (connection == 0 || (mirrored != 0 && mirrored != connection)) publishProblem(noAnswer);
    if (connection == 0) return false;
    try {
      if (mirrored != connection) current.mirror.readAll();
      if (mirrored != connection || current.mirror.readChanges()) publish(current.mirror);
      current.mirrored = connection;
      return true;
    } catch (const std::exception& error) {
      publishProblem(current.session.connection() == connection ? error.what() : noAnswer);
      return false;
    }
  }

  /// Tells of a new view, and waits for news or for a pause to pass. Returns false when the store stops.
  bool announceAndWait(bool forNewsOnly) {
    std::unique_lock lock{mutex};
    if (!std::exchange(viewIsAnnounced, true) && options.changed && !stopping) {
      lock.unlock();
      options.changed();
      lock.lock();
    }
    const auto due = [&] { return hasNews || stopping; };
    if (forNewsOnly) {
      woken.wait(lock, due);
    } else {
      woken.wait_for(lock, kRetryPause, due);
    }
    hasNews = false;
    return !stopping;
  }

  /// Returns when the session is of no more use.
  void follow(Link& current) {
    // It would try for ever, also if the servers' addresses have changed or they have lost their data.
    const auto patience = std::max<Clock::duration>(2 * sessionTimeout, 5s);
    auto lastConnected = Clock::now();
    while (true) {
      const bool connected = refresh(current);
      if (!connected && (current.session.expired() || Clock::now() - lastConnected > patience)) return;
      const bool hasConnection = current.session.connection() != 0;
      if (!announceAndWait(connected)) return;
      if (connected || hasConnection) lastConnected = Clock::now();
    }
  }

  void run() {
    while (!isStopping()) {
      try {
        const std::vector<Address> addresses = zk::resolve(servers, [&] { return isStopping(); });
        if (addresses.empty()) throw Error{fmt::format("cannot find the address of ZooKeeper at {}", listed(servers))};
        const auto current = std::make_shared<Link>(*this, addresses);
        setLink(current);
        follow(*current);
        retire(*current);
      } catch (const std::exception& error) {
        publishProblem(error.what());
        announceAndWait(false);
      }
    }
  }

  void setLink(std::shared_ptr<Link> next) {
    const std::lock_guard lock{mutex};
    link.swap(next);
    if (link && stopping) link->session.abandon();
  }

  void retire(Link& current) {
    current.session.abandon();
    const std::lock_guard lock{mirrorMutex};
    current.retired = true;
    publishProblem(noAnswer);
    setLink(nullptr);
  }

  struct Access {
    std::shared_ptr<Link> link;
    /// Passes only while this store leads.
    zk::Operation fence;
  };

  Access access() {
    const std::lock_guard lock{mutex};
    if (!view->connected || !link) throw StoreUnavailable{view->problem};
    return {link, {zk::Operation::Kind::Check, ownLead}};
  }

  Access accessAsLeader() {
    Access leader = access();
    if (leader.fence.path.empty()) throw StoreConflict{"this Nimbus does not lead"};
    return leader;
  }

  Access writeAsLeader(std::string_view name, zk::Operation::Kind kind, std::string data, std::int32_t version) {
    Access leader = accessAsLeader();
    const std::string path = zk::child(layout.topologies, name);
    const zk::Reply reply =
        leader.link->session.commit(std::array{leader.fence, zk::Operation{kind, path, std::move(data), version}});

    inbox.noteChange(path);
    const bool visible = refresh(*leader.link);
    wake();  // to announce the view, or to try again
    if (reply.status == zk::Status::Ok) {
      if (!visible) throw StoreUnavailable{noAnswer};
      return leader;
    }
    if (reply.refused == 0) throw StoreConflict{"this Nimbus no longer leads"};
    throw StoreConflict{fmt::format("the record of {} {}", internal::quoted(name),
                                    reply.status == zk::Status::NodeExists ? "exists already" : "has changed")};
  }
};

ClusterStore::ClusterStore(const ClusterConfig& config, std::string password, Options options) {
  if (options.onlyTopology) checkTopologyName(*options.onlyTopology);
  if (options.candidate) validate(CandidateRecord{*options.candidate});
  state_ = std::make_unique<State>(config, std::move(password), std::move(options));
  state_->thread = std::thread{[state = state_.get()] { state->run(); }};
}

ClusterStore::~ClusterStore() {
  {
    const std::lock_guard lock{state_->mutex};
    state_->stopping = true;
    if (state_->link) state_->link->session.abandon();
    state_->woken.notify_one();
  }
  state_->thread.join();
}

std::shared_ptr<const ClusterView> ClusterStore::view() const {
  const std::lock_guard lock{state_->mutex};
  return state_->view;
}

void ClusterStore::advertise(SupervisorRecord supervisor) {
  validate(supervisor);
  state_->inbox.advertise(std::move(supervisor));
  state_->wake();
}

void ClusterStore::create(const TopologyRecord& record) {
  state_->writeAsLeader(record.name, zk::Operation::Kind::Create, encodeRecord(record), zk::kAnyVersion);
}

void ClusterStore::update(const TopologyRecord& record, std::int32_t version) {
  checkVersion(version);
  state_->writeAsLeader(record.name, zk::Operation::Kind::Set, encodeRecord(record), version);
}

void ClusterStore::remove(std::string_view name, std::int32_t version) {
  checkVersion(version);
  const std::shared_ptr<const ClusterView> seen = view();
  if (const auto stored = seen->topologies.find(name); stored == seen->topologies.end()) {
    // Only here, since a broken record may have any name that ZooKeeper allows.
    checkTopologyName(name);
  } else if (const auto& record = stored->second.record; record && record->phase == Phase::Killed) {
    const State::Access leader = state_->accessAsLeader();
    zk::noteKilled(leader.link->session, state_->layout, leader.fence, record->id);
  }
  const State::Access leader = state_->writeAsLeader(name, zk::Operation::Kind::Remove, {}, version);
  zk::removeUnusedProgress(leader.link->session, state_->layout, leader.fence);
}

std::vector<std::string> ClusterStore::loadKilled() {
  return zk::loadKilled(state_->access().link->session, state_->layout);
}

SavedProgress ClusterStore::loadProgress(const TopologyRecord& topology) {
  return zk::loadProgress(state_->access().link->session, state_->layout, topology);
}

void ClusterStore::saveProgress(const TopologyRecord& topology, std::int32_t version, const SavedProgress& changes) {
  checkVersion(version);
  zk::saveProgress(state_->access().link->session, state_->layout, topology, version, changes);
}

StoredPointer ClusterStore::loadPointer(const TopologyRecord& topology) {
  return zk::loadPointer(state_->access().link->session, state_->layout, topology);
}

void ClusterStore::savePointer(const TopologyRecord& topology, std::int32_t version, const StoredPointer& pointer) {
  checkVersion(version);
  zk::savePointer(state_->access().link->session, state_->layout, topology, version, pointer);
}

}  // namespace bora::internal
