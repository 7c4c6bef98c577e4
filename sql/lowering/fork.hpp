// Lets the several consumers of one component each fuse a stage into it.
#pragma once

#include <bora/streams/stage.hpp>

namespace bora::sql {

/// It changes only while its query is lowered, and makes stages only after that.
class Fork {
 public:
  /// Returns the stream that has what the stage emits. The default one goes to the first stage that does not gather,
  /// since the others cost a further hop, and gathering leaves few tuples to take it.
  std::string add(detail::Factory<detail::Stage> stage);
  /// Pushes each tuple into an instance of every stage.
  [[nodiscard]] std::unique_ptr<detail::Stage> makeStage() const;

 private:
  std::vector<std::pair<std::string, detail::Factory<detail::Stage>>> stages_;  // by stream
  bool isDefaultTaken_ = false;
};

/// Passes its input on, as the default stream.
[[nodiscard]] std::unique_ptr<detail::Stage> relayingStage();

}  // namespace bora::sql
