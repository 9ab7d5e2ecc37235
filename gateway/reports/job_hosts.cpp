#include "gateway/reports/job_hosts.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/reports/job_facts.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
std::vector<JobHost> hostsOf(const JobView& job) {
  const RunStart* start = startOf(job);
  if (start == nullptr || !job.placement) return {};
  std::vector<JobHost> hosts;
  for (const HostShare& share : start->hosts) {
    if (hosts.size() >= bounds::kHosts) break;
    for (std::string& name : expandHostList(share.names)) {
      hosts.push_back({std::move(name), share.tasks});
    }
  }
  if (hosts.empty()) {
    hosts.push_back({start->host, std::max(job.spec.jobClass->tasks, job.placement->tasks)});
  }
  return hosts;
}

std::uint64_t startedTasks(const JobView& job) {
  std::uint64_t tasks = 0;
  for (const JobHost& host : hostsOf(job)) tasks += host.tasks;
  return tasks;
}

std::vector<std::string> execHostWords(const JobView& job, HostForm form) {
  std::vector<std::string> words;
  for (const JobHost& host : hostsOf(job)) {
    const std::string name = shownHost(job, host.name);
    // A peer could state any number of tasks.
    if (form == HostForm::Repeated && words.size() + host.tasks <= bounds::kHosts) {
      words.insert(words.end(), host.tasks, name);
    } else {
      words.push_back(host.tasks > 1 ? fmt::format("{}*{}", host.tasks, name) : name);
    }
  }
  return words;
}

std::string execHosts(const JobView& job, HostForm form) {
  return syntax::join(execHostWords(job, form), ":");
}

bool namesHost(std::string_view word, const std::string& host, const std::string& cluster) {
  const std::string wanted = syntax::upperCase(word);
  return wanted == syntax::upperCase(host) || wanted == syntax::upperCase(cluster) ||
         wanted == syntax::upperCase(host + '@' + cluster);
}

bool ranOn(const JobView& job, std::string_view word, const std::string& here) {
  const std::string away = forwardCluster(job);
  return std::ranges::any_of(hostsOf(job), [&](const JobHost& host) {
    return namesHost(word, host.name, away.empty() ? here : away);
  });
}

}  // namespace ferry
