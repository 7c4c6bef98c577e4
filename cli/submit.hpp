// What `bora submit` shares with `bora sql --submit`.
#pragma once

#include "cli/verb.hpp"
#include "sql/job.hpp"

namespace bora::cli {

inline constexpr Option kReplaceOption{
    .name = "replace", .help = "Swap it in for the topology of that name, keeping its progress and state"};
inline constexpr Option kResourceOption{.name = "resource",
                                        .value = "PATH",
                                        .help = "Put a file or folder in each worker's working directory",
                                        .repeats = true};
inline constexpr Option kWaitOption{.name = "wait", .help = "Follow it to its end, and exit with 1 unless it finishes"};

/// Obeys those options of `bora submit` that `arguments` has, and returns once the job runs.
void submitJob(const sql::Job& job, const std::string& name, const Arguments& arguments);

}  // namespace bora::cli
