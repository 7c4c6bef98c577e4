// The exceptions that Bora throws, and the one that bolts throw to it.
// They hold only their message, so they may pass between threads.
#pragma once

#include <stdexcept>

namespace bora {

/// Base of every exception that Bora throws. The message is one sentence that names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A mistake in a topology's code or configuration, such as an unknown field. No replay can mend it.
class TopologyError : public Error {
 public:
  using Error::Error;
};

/// A value of the wrong type, range or size. It may be the fault of a single tuple.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// A checkpoint or savepoint that cannot be restored: it is damaged, of a newer format, or does not fit the topology.
class StateError : public Error {
 public:
  using Error::Error;
};

/// Input that no second attempt could read. A spout that throws it fails the topology, where any other exception has a
/// cluster restart its worker.
class InputError : public Error {
 public:
  using Error::Error;
};

/// Throw this from `execute` to fail the input without reporting an error.
class FailedException : public Error {
 public:
  using Error::Error;
  FailedException() : Error("the bolt failed the tuple") {}
};

}  // namespace bora
