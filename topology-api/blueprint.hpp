// What a `TopologyBuilder` has been told, before any of it is checked as a whole.
#pragma once

#include <deque>

#include <bora/topology_builder.hpp>

namespace bora::detail {

struct SubscriptionDraft {
  std::string component;
  std::string stream;
  Grouping grouping;
  Fields fields;
  Factory<CustomGrouping> custom;
};

struct ComponentDraft {
  std::string id;
  bool isSpout = false;
  Factory<Component> factory;
  int executors = 1;
  Config config;
  std::vector<SubscriptionDraft> inputs;
};

struct Blueprint {
  std::deque<ComponentDraft> components;  // a deque, because declarers point into it
};

}  // namespace bora::detail
