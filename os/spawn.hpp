// Starts a program apart from this process's terminal and signals.
#pragma once

#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <map>

#include "os/argv.hpp"
#include "os/files.hpp"

namespace bora::internal {

/// This process's own with `changes`, as NAME=VALUE entries.
inline std::vector<std::string> environmentWith(const std::map<std::string, std::string>& changes) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains({*entry, std::strcspn(*entry, "=")})) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(name + '=' + value);
  return entries;
}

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
