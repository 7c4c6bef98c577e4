// Wires spouts and bolts into a topology. Mistakes throw `TopologyError`: at once where they can
// be seen, and otherwise when the topology is run or submitted. Not thread-safe.
#pragma once

#include <bora/component.hpp>
#include <bora/custom_grouping.hpp>

namespace bora {

class TopologyBuilder;

namespace detail {

struct Blueprint;
struct ComponentDraft;

template <class Base>
using Factory = std::function<std::unique_ptr<Base>()>;

/// What `Source` gives instances of: itself if it is a prototype, or what it returns if a factory.
template <class Source>
struct Product {
  using Type = Source;
};
template <std::invocable Source>
  requires requires { typename std::invoke_result_t<Source>::element_type; }
struct Product<Source> {
  using Type = typename std::invoke_result_t<Source>::element_type;
};

template <class Source, class Base>
concept SourceOf = std::derived_from<typename Product<Source>::Type, Base>;

template <class Base, class Source>
Factory<Base> toFactory(Source source) {
  // Shared, so that a factory need not be copyable and a large prototype is copied only for tasks.
  auto shared = std::make_shared<Source>(std::move(source));
  if constexpr (std::derived_from<Source, Base>) {
    static_assert(std::copy_constructible<Source>,
                  "a prototype must be copyable; otherwise pass a function that returns a std::unique_ptr");
    return [shared] { return std::make_unique<Source>(*shared); };
  } else {
    return [shared]() -> std::unique_ptr<Base> { return (*shared)(); };
  }
}

void setNumTasks(ComponentDraft& draft, int tasks);
void setTickInterval(ComponentDraft& draft, std::chrono::duration<double> interval);
Config& configOf(ComponentDraft& draft);
const Blueprint& blueprintOf(const TopologyBuilder& builder);

/// What spouts and bolts share. A declarer lasts as long as its builder.
template <class Self>
class ComponentDeclarer {
 public:
  explicit ComponentDeclarer(ComponentDraft& draft) : draft_(&draft) {}

  /// Fixes the number of tasks, which is otherwise that of the executors.
  Self& setNumTasks(int tasks) {
    detail::setNumTasks(*draft_, tasks);
    return static_cast<Self&>(*this);
  }

  Self& setTickInterval(std::chrono::duration<double> interval) {
    detail::setTickInterval(*draft_, interval);
    return static_cast<Self&>(*this);
  }

  /// Has each task give watermarks that trail the latest event time it has emitted by `delay`. On a bolt, they take the
  /// place of those from above.
  Self& setWatermarkDelay(std::chrono::milliseconds delay) {
    return addConfiguration("topology.watermark.delay.ms", delay.count());
  }

  /// Event time stops waiting for a task that gives watermarks once it has had nothing to emit for this long.
  Self& setIdleTimeout(std::chrono::milliseconds timeout) {
    return addConfiguration("topology.watermark.idle.ms", timeout.count());
  }

  template <class T>
  Self& addConfiguration(std::string_view key, const T& value) {
    configOf(*draft_).set(key, value);
    return static_cast<Self&>(*this);
  }

 protected:
  [[nodiscard]] ComponentDraft& draft() const { return *draft_; }

 private:
  ComponentDraft* draft_;
};

}  // namespace detail

class SpoutDeclarer : public detail::ComponentDeclarer<SpoutDeclarer> {
 public:
  using ComponentDeclarer::ComponentDeclarer;

  /// Gives each tuple that has no event time the time at which it is emitted, and has watermarks follow the clock.
  SpoutDeclarer& useIngestionTime() { return addConfiguration("topology.ingestion.time", true); }
};

class BoltDeclarer : public detail::ComponentDeclarer<BoltDeclarer> {
 public:
  using ComponentDeclarer::ComponentDeclarer;

  /// Spreads tuples evenly, passing over tasks that are behind.
  BoltDeclarer& shuffleGrouping(std::string_view component, std::string_view stream = kDefaultStream);
  /// Shuffles among the tasks in the sender's worker, or among all if it has none.
  BoltDeclarer& localOrShuffleGrouping(std::string_view component, std::string_view stream = kDefaultStream);
  /// Leaves the choice to Bora, which shuffles.
  BoltDeclarer& noneGrouping(std::string_view component, std::string_view stream = kDefaultStream);
  /// Every task gets every tuple.
  BoltDeclarer& allGrouping(std::string_view component, std::string_view stream = kDefaultStream);
  /// The task with the lowest id gets every tuple.
  BoltDeclarer& globalGrouping(std::string_view component, std::string_view stream = kDefaultStream);
  /// The sender names the task.
  BoltDeclarer& directGrouping(std::string_view component, std::string_view stream = kDefaultStream);

  /// Tuples that agree in `fields` go to the same task.
  BoltDeclarer& fieldsGrouping(std::string_view component, Fields fields);
  BoltDeclarer& fieldsGrouping(std::string_view component, std::string_view stream, Fields fields);

  /// Each key has two tasks, and goes to the one that this sender has used less.
  BoltDeclarer& partialKeyGrouping(std::string_view component, Fields fields);
  BoltDeclarer& partialKeyGrouping(std::string_view component, std::string_view stream, Fields fields);

  /// Takes a `CustomGrouping` as a prototype or factory, or a function of `(tuple, targets)` that
  /// returns one task or a range of them.
  template <class Source>
  BoltDeclarer& customGrouping(std::string_view component, std::string_view stream, Source grouping) {
    if constexpr (detail::SourceOf<Source, CustomGrouping>) {
      return subscribe(component, stream, Grouping::Custom, {}, detail::toFactory<CustomGrouping>(std::move(grouping)));
    } else {
      return customGrouping(component, stream, detail::FunctionGrouping<Source>{std::move(grouping)});
    }
  }
  template <class Source>
  BoltDeclarer& customGrouping(std::string_view component, Source grouping) {
    return customGrouping(component, kDefaultStream, std::move(grouping));
  }

 private:
  BoltDeclarer& subscribe(std::string_view component, std::string_view stream, Grouping grouping, Fields fields = {},
                          detail::Factory<CustomGrouping> custom = {});
};

class TopologyBuilder {
 public:
  TopologyBuilder();

  /// `spout` is a copyable prototype, or a function that returns a `std::unique_ptr`.
  /// `executors` is the number of threads.
  template <detail::SourceOf<Spout> Source>
  SpoutDeclarer setSpout(std::string_view id, Source spout, int executors = 1) {
    return SpoutDeclarer{add(id, true, detail::toFactory<Component>(std::move(spout)), executors)};
  }

  template <class Source>
    requires detail::SourceOf<Source, Bolt> || detail::SourceOf<Source, BasicBolt>
  BoltDeclarer setBolt(std::string_view id, Source bolt, int executors = 1) {
    return BoltDeclarer{add(id, false, detail::toFactory<Component>(std::move(bolt)), executors)};
  }

 private:
  friend const detail::Blueprint& detail::blueprintOf(const TopologyBuilder& builder);

  detail::ComponentDraft& add(std::string_view id, bool isSpout, detail::Factory<Component> factory, int executors);

  std::unique_ptr<detail::Blueprint, void (*)(detail::Blueprint*)> blueprint_;
};

}  // namespace bora
