// What a back end can express, and what a job needs it to. An ability is named as users write it,
// so a refusal can quote it, and a gateway needs no knowledge of a newer peer's.
//
//   select[mem] order[mem] same[mem] rusage[mem]   each resource in each section
//   select[bool]                                    boolean resources
//   rusage[mem/task] rusage[mem/host] rusage[mem/job]   a method, where a job may span hosts
//   span[ptile] span[ptile='!'] span[block] span[stripe]
//   -gpu  -gpu gmodel  -gpu gmem  -gpu mps  -m  -m !  -x  -M  -c  -f
//   arrays  -E  -Ep  -L  -I  -U                     those of JobClass::needs
//
// In a back end's list, `*` in place of a resource stands for any: `select[*]`, `rusage[*/task]`.
// `whole tiles` says that `ptile` and `stripe` take as much of their last host as of the others.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "schema/job.h"

namespace ferry {

// What the runner does on every back end.
std::vector<std::string> runnerAbilities();

// Terms::needs for a job with these details.
std::vector<std::string> needsOf(const JobDetails& details);

bool isInteractive(const JobClass& jobClass);

// The resources that a HostClass has a figure or a name for, in `section`: `select[mem]` and so on.
std::vector<std::string> hostClassAbilities(std::string_view section);

// Whether LSF itself defines the resource, so that it is none of a site's boolean ones.
bool isBuiltInResource(std::string_view name);

// Whether all of a job's tasks are bound to be on one host.
bool isOnOneHost(const JobClass& jobClass);

// The first thing that the job class needs and the list lacks, or empty.
std::string missingAbility(const JobClass& jobClass, std::span<const std::string> abilities);

}  // namespace ferry
