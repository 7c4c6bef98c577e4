// Lets whoever wired a topology from a file find the line that a mistake is on.
#pragma once

#include <string>

#include <bora/error.hpp>

namespace bora::internal {

/// A bolt cannot have one of its inputs.
class SubscriptionError : public TopologyError {
 public:
  struct Link {
    std::string source;
    std::string stream;
    std::string bolt;

    friend bool operator==(const Link&, const Link&) = default;
  };

  SubscriptionError(const std::string& message, Link link) : TopologyError(message), link_(std::move(link)) {}
  [[nodiscard]] const Link& link() const { return link_; }

 private:
  Link link_;
};

}  // namespace bora::internal
