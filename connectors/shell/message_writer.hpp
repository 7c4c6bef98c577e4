// Writes the messages that a child is sent. They are all ASCII, so that the child's locale does not matter.
#pragma once

#include <bora/tuple.hpp>

namespace bora::internal {

inline constexpr std::string_view kMessageEnd = "\nend\n";

/// Bytes that are not UTF-8 become U+FFFD.
void appendJsonString(std::string& out, std::string_view text);
/// As `Encoded::appendJson`, but a whole double keeps its point, and so its type. Throws `ValueError`.
void appendJsonValue(std::string& out, Encoded value);

/// A bolt's input. `withHeritage` adds its event time and weight. Throws `ValueError`, and leaves `out` as it was.
void appendInput(std::string& out, std::int64_t id, const Tuple& tuple, bool withHeritage);
/// An input from the component `__system`. `values` is a JSON list.
void appendSystemInput(std::string& out, std::int64_t id, std::string_view stream, std::string_view values = "[]");
/// `id` is JSON.
void appendSpoutCommand(std::string& out, std::string_view command, std::string_view id);
void appendTaskIds(std::string& out, std::span<const TaskId> tasks);

}  // namespace bora::internal
