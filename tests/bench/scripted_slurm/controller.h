// Stands in for slurmctld, and carries the calls of its commands over a Unix socket.
#pragma once

#include "tests/bench/scripted_slurm/call.h"

namespace ferry::bench {

// Answers calls on a socket in `folder`, and changes the nodes' load each second. It says `ready`
// on standard error, and returns only by throwing.
[[noreturn]] void serveSlurm(const std::string& folder, std::size_t nodes, std::uint64_t seed);

// Returns what the command prints, or throws SlurmRefusal. The caller's user and group are taken
// from the socket. The command `counts` is none of Slurm's. It prints the number of submissions, of
// those that are unfinished, and of queries.
std::string callSlurm(const std::string& folder, const SlurmCall& call);

}  // namespace ferry::bench
