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

// How a host that has several of a job's tasks is shown.
enum class HostForm : std::uint8_t {
  Counted,   // Once, with a prefix such as `4*`.
  Repeated,  // Once for each task.
};

// Returns each host in the form of shownHost().
std::vector<std::string> execHostWords(const JobView& job, HostForm form = HostForm::Counted);

// Returns execHostWords(), joined by `:`.
std::string execHosts(const JobView& job, HostForm form = HostForm::Counted);

// Whether the job was started on what `host`, `host@cluster` or `cluster` names. `here` is the name
// of the cluster that lists the job.
bool ranOn(const JobView& job, std::string_view word, const std::string& here);

// Whether `word` is that host, its cluster, or `host@cluster`, in any letter case.
bool namesHost(std::string_view word, const std::string& host, const std::string& cluster);

}  // namespace ferry
