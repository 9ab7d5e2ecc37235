// Compares a job's `rusage` of a site's own resources with what hosts have of them. Amounts are in
// thousandths.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "gateway/policy/hosts/host_match.h"
#include "schema/job.h"

namespace ferry {

// Null if the host's description has no such resource, of its own or shared.
const CountedResource* findCounted(const HostClass& host, std::string_view name);

// The first entry of the job's `rusage` that the host has too little of for `tasks` of the job's
// tasks, or null. A shared resource must suffice for the whole job.
const Usage* lackingUsage(const HostClass& host, const JobClass& jobClass, std::uint64_t tasks,
                          HostCondition condition);

// Subtracts what `times` jobs take of the host's own resources, with `tasks` each there.
void takeFromHost(HostClass& host, const JobClass& jobClass, std::uint64_t tasks,
                  std::uint64_t times);
// Subtracts what that many jobs take of the shared resources, on `hosts` hosts in all.
void takeFromCluster(std::span<HostClass> classes, const JobClass& jobClass, std::uint64_t jobs,
                     std::uint64_t hosts);

// Restates the job's `rusage` of the resources that `host` counts: for each host if hosts have
// their own, and else for the whole job. Returns whether an amount is right only if the job has
// `hosts` hosts, with at most `tasks` on each.
bool restateCounted(JobClass& jobClass, const HostClass& host, std::uint64_t tasks,
                    std::uint64_t hosts);

}  // namespace ferry
