// What a child is first told: its place in the topology, and the config.
#pragma once

#include <bora/task_context.hpp>

namespace bora::internal {

/// The whole message. `streams` are the component's own.
std::string handshakeFor(const TaskContext& context, std::span<const StreamSchema> streams, std::string_view pidFolder);

}  // namespace bora::internal
