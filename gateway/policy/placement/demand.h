// Works out what a job is given in the cluster that runs it, and what the back end is asked for.
#pragma once

#include <functional>

#include "gateway/policy/hosts/capacity.h"

namespace ferry {

// The job class that a received job has in this cluster. It has the local account and queue, and
// takes that queue's limits where the job has none of its own.
JobClass receivedJobClass(const Config& config, const JobSpec& spec, const std::string& account,
                          const std::string& queue);

// Whether the job's demand can depend on what is free on each host.
bool dependsOnLayout(const JobClass& jobClass);

// Naming the hosts that a `select` leaves out takes milliseconds in a large cluster. Most of them
// ask only how a host is built, so one answer serves until the hosts themselves change.
class SelectionCache {
 public:
  struct Selection {
    std::string excludedHosts;
    std::string onlyHost;  // Set if exactly one host is left.
  };

  // Forgets every answer if LocalCapacity::sizes() is not what it was.
  void follow(std::uint64_t sizes);
  // Calls `select` unless the answer is known.
  const Selection& find(const std::string& backendQueue, const std::vector<SelectStep>& steps,
                        const std::function<Selection()>& select);

 private:
  std::uint64_t sizes_ = 0;
  std::map<std::pair<std::string, std::vector<SelectStep>>, Selection> known_;
};

// `hosts` are those of the job's queue, without the job itself subtracted. Returns nothing if the
// back end must be told which hosts the job may use, and no host is known to fit.
std::optional<Demand> demandFor(const Config& config, const JobClass& jobClass, const Hosts& hosts,
                                std::span<const HostClass> wholeCluster,
                                SelectionCache& selections);

}  // namespace ferry
