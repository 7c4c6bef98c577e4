// Mistakes that have a place in the text of a query.
#pragma once

#include <bora/error.hpp>

namespace bora::sql {

/// The number of bytes from the start of the script.
using Position = std::size_t;

/// The message names the cause alone, and `pointAt` adds the place.
class QueryError : public Error {
 public:
  QueryError(Position position, const std::string& message) : Error(message), position_(position) {}
  [[nodiscard]] Position position() const { return position_; }

 private:
  Position position_;
};

/// The line and column, the message, and the script's line with a caret under the place.
[[nodiscard]] std::string pointAt(const QueryError& error, std::string_view script);

}  // namespace bora::sql
