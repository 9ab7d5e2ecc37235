// Submitting from this process, through the client library.
#pragma once

#include "gateway/client/include/ferry/client.h"
#include "schema/client.h"
#include "tests/bench/rig.h"

namespace ferry::bench {

inline client::Gateway connectTo(const Cluster& cluster) {
  return client::Gateway({.envDir = cluster.envDir(), .retries = 60});
}

// Returns the ids. Throws unless every job is taken, each with a higher id than the one before.
std::vector<std::string> submitAll(client::Gateway& gateway,
                                   const std::vector<client::Submission>& jobs);

// The gateway's own cluster and then its peers, from counters that cost no listing.
std::vector<ClusterStatus> statusOf(const Cluster& cluster);
std::uint64_t unfinishedJobsOf(const Cluster& cluster);

}  // namespace ferry::bench
