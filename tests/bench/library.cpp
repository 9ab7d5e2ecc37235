#include "tests/bench/library.h"

#include "gateway/client/client.h"

namespace ferry::bench {

std::vector<std::string> submitAll(client::Gateway& gateway,
                                   const std::vector<client::Submission>& jobs) {
  std::vector<std::string> ids;
  for (client::Receipt& receipt : gateway.submitAll(jobs)) {
    if (receipt.error) throw client::Error(*receipt.error);
    if (!ids.empty() && std::stoull(receipt.id) <= std::stoull(ids.back()))
      throw std::runtime_error("an id came out of order");
    ids.push_back(std::move(receipt.id));
  }
  return ids;
}

std::vector<ClusterStatus> statusOf(const Cluster& cluster) {
  return Client({.stateDir = cluster.envDir() + "/state", .retries = 60}).clusters().clusters;
}

std::uint64_t unfinishedJobsOf(const Cluster& cluster) {
  std::uint64_t jobs = 0;
  for (const ClusterStatus& status : statusOf(cluster))
    jobs += status.jobsWaiting + status.jobsRunning;
  return jobs;
}

}  // namespace ferry::bench
