// Says on which hosts a job's tasks run. Pass the texts through printable() before showing them.
#pragma once

#include <string>
#include <vector>

#include "schema/job_view.h"

namespace ferry {

struct JobHost {
  std::string name;
  std::uint32_t tasks = 0;
};

// Returns the job's hosts, beginning with its first host. The list is empty before the start.
std::vector<JobHost> hostsOf(const JobView& job);

// The tasks that the job was started with, or 0.
std::uint64_t startedTasks(const JobView& job);

// Returns each host in the form of shownHost(), with a prefix such as `4*` if it has several tasks.
std::vector<std::string> execHostWords(const JobView& job);

// Returns execHostWords(), joined by `:`.
std::string execHosts(const JobView& job);

// Whether the job was started on what `host`, `host@cluster` or `cluster` names. `here` is the name
// of the cluster that lists the job.
bool ranOn(const JobView& job, std::string_view word, const std::string& here);

// Whether `word` is that host, its cluster, or `host@cluster`, in any letter case.
bool namesHost(std::string_view word, const std::string& host, const std::string& cluster);

}  // namespace ferry
