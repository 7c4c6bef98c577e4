// What a reader throws for a file that was renamed or removed, which one that follows files expects.
#pragma once

#include <bora/error.hpp>

namespace bora::internal {

/// The path no longer names the file that was seen there.
class FileGone : public Error {
 public:
  using Error::Error;
};

}  // namespace bora::internal
