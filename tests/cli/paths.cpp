#include "tests/cli/paths.hpp"

namespace bora::test {

Paths paths() {
  return {BORA_SOURCE_DIR, BORA_BUILD_DIR, BORA_LIBDIR, BORA_CMAKE, BORA_COMPILER};
}

}  // namespace bora::test
