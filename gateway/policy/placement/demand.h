// What a job is given in the cluster that runs it.
#pragma once

#include "gateway/policy/hosts/capacity.h"

namespace ferry {

// A received job's job class in this cluster: its account and queue here, and that queue's limits
// in place of those that the job lacks.
JobClass receivedJobClass(const Config& config, const JobSpec& spec, const std::string& account,
                          const std::string& queue);

// `hosts` are those of the job's queue, without the job itself. Nothing if the back end would have
// to be told which hosts the job may use, and none is known to fit.
std::optional<Demand> demandFor(const Config& config, const JobClass& jobClass, const Hosts& hosts,
                                std::span<const HostClass> wholeCluster);

}  // namespace ferry
