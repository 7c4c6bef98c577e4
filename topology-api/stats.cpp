#include <bora/stats.hpp>

namespace bora {

Counts& Counts::operator+=(const Counts& other) {
  emitted += other.emitted;
  executed += other.executed;
  acked += other.acked;
  failed += other.failed;
  timedOut += other.timedOut;
  errors += other.errors;
  late += other.late;
  return *this;
}

}  // namespace bora
