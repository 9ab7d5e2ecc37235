// The hosts that a listing is asked about through host groups.
#pragma once

#include <string>
#include <vector>

#include "gateway/client/client.h"
#include "schema/logic/host_groups.h"

namespace ferry {

class GroupedHosts {
 public:
  GroupedHosts() = default;
  // Both take the words of the forms `group` and `group@cluster` out of `words`. The second asks
  // the gateway only if a word may be one.
  GroupedHosts(const HostList& list, std::vector<std::string>& words);
  GroupedHosts(Client& client, const std::string& here, std::vector<std::string>& words);

  // Whether any word named a group, even one without hosts.
  [[nodiscard]] bool wereNamed() const { return wereNamed_; }
  [[nodiscard]] bool contains(const std::string& host, const std::string& cluster) const;
  // Whether the job was started on any of them. `here` is the cluster that lists the job.
  [[nodiscard]] bool ran(const JobView& job, const std::string& here) const;

 private:
  HostsByCluster hosts_;
  bool wereNamed_ = false;
};

}  // namespace ferry
