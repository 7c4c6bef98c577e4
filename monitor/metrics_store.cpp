#include "monitor/metrics_store.hpp"

#include <mutex>

#include "monitor/exposition.hpp"
#include "monitor/views.hpp"

namespace bora::internal {

struct MetricsStore::Kept {
  std::mutex mutex;
  std::shared_ptr<const Overview> overview = std::make_shared<Overview>();
  /// By id.
  std::map<std::string, TopologyBook, std::less<>> books;

  /// Needs `mutex`. Null if there is no such topology.
  TopologyBook* find(std::string_view id) {
    const auto found = books.find(id);
    return found == books.end() ? nullptr : &found->second;
  }
};

MetricsStore::MetricsStore() : kept_(std::make_unique<Kept>()) {}
MetricsStore::~MetricsStore() = default;

void MetricsStore::follow(Overview overview, Moment now) {
  const std::scoped_lock lock{kept_->mutex};
  std::set<std::string_view> ids;
  for (const TopologyReport& report : overview.topologies) {
    ids.insert(report.id);
    TopologyBook& book = kept_->books[report.id];
    book.follow(report, now);
    if (book.isChartDue(now)) book.chart(viewOf(book, Horizon::Now, now));
  }
  std::erase_if(kept_->books, [&](const auto& entry) { return !ids.contains(entry.first); });
  kept_->overview = std::make_shared<Overview>(std::move(overview));
}

void MetricsStore::hear(const WorkerReading& reading, Moment now) {
  const std::scoped_lock lock{kept_->mutex};
  if (TopologyBook* const book = kept_->find(reading.topologyId)) book->hear(reading, now);
}

void MetricsStore::record(std::string_view topologyId, ScalingStep step) {
  const std::scoped_lock lock{kept_->mutex};
  if (TopologyBook* const book = kept_->find(topologyId)) book->record(std::move(step));
}

std::shared_ptr<const Overview> MetricsStore::overview() const {
  const std::scoped_lock lock{kept_->mutex};
  return kept_->overview;
}

std::optional<LiveView> MetricsStore::view(std::string_view topologyId, Horizon horizon, Moment now) const {
  const std::scoped_lock lock{kept_->mutex};
  const TopologyBook* const book = kept_->find(topologyId);
  if (book == nullptr) return std::nullopt;
  return viewOf(*book, horizon, now);
}

std::vector<ComponentHistory> MetricsStore::history(std::string_view topologyId, Moment since) const {
  const std::scoped_lock lock{kept_->mutex};
  const TopologyBook* const book = kept_->find(topologyId);
  return book == nullptr ? std::vector<ComponentHistory>{} : historyOf(*book, since);
}

std::string MetricsStore::exposition(Moment now) const {
  Exposition exposition;
  {
    const std::scoped_lock lock{kept_->mutex};
    exposition.addCluster(*kept_->overview);
    for (const auto& [id, book] : kept_->books) exposition.addTopology(book, now);
  }
  return exposition.text();
}

}  // namespace bora::internal
