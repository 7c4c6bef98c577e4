#include "nimbus/nimbus.hpp"

#include <fmt/core.h>

#include "coordination/json.hpp"
#include "nimbus/code_replicator.hpp"
#include "nimbus/leader.hpp"
#include "os/files.hpp"

namespace bora::internal {

void runNimbus(const ClusterConfig& config, MetricsStore& metrics, const UiReport& ui,
               const std::function<bool()>& stopRequested) {
  const std::filesystem::path folder = config.localDir / "nimbus";
  const Descriptor lock = lockDirectory(folder, "Nimbus");
  const Secret secret = Secret::loadOrCreate(config.secretFile);
  CodeStore code{folder / "code", config.maxCodeBytes};

  // The port comes first: a Nimbus that cannot be reached must not stand for leader.
  Leader* leader = nullptr;
  RpcServer server{secret, {config.host, config.nimbusPort}, [&](std::string_view method, std::string_view body) {
                     if (method == nimbus_rpc::kUi.name) return toJson(ui);
                     std::optional<std::string> reply = code.serve(method, body);
                     return reply ? std::move(*reply) : leader->answer(method, body);
                   }};
  const Doorbell news;
  ClusterStore store{
      config, secret.zooKeeperPassword(), {.candidate = server.address(), .changed = [&] { news.ring(); }}};
  CodeReplicator replicator{secret, store, code, server.address()};
  Leader leadership{config, store, code, replicator, metrics};
  leader = &leadership;

  const Logger log{"nimbus"};
  log.info(fmt::format("listening at {}", server.address().text()));
  std::shared_ptr<const ClusterView> last = std::make_shared<const ClusterView>();
  const std::array descriptors{news.descriptor()};
  while (!stopRequested()) {
    server.serve(std::chrono::milliseconds{100}, descriptors);
    news.reset();
    leadership.tend();
    const std::shared_ptr<const ClusterView> view = store.view();
    if (view == last) continue;
    replicator.notice(*view);
    if (view->problem != last->problem && !view->problem.empty()) log.warn(view->problem);
    last = view;
  }
}

}  // namespace bora::internal
