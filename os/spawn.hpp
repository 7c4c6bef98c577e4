// Starts a program apart from this process's terminal and signals.
#pragma once

#include <spawn.h>

#include <csignal>

#include "os/argv.hpp"
#include "os/files.hpp"

namespace bora::internal {

/// In a session of its own, with no signal blocked or ignored. It destroys `actions`, even if it throws.
inline pid_t spawnInSession(std::vector<std::string> command, std::vector<std::string> environment,
                            posix_spawn_file_actions_t& actions) {
  const std::vector<char*> arguments = pointersTo(command);
  const std::vector<char*> variables = pointersTo(environment);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  ::posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  ::posix_spawnattr_setsigdefault(&attributes, &signals);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throwErrno("run", command.front(), error);
  return pid;
}

}  // namespace bora::internal
