#include "cluster_adapter/host_classes.h"

#include <algorithm>
#include <map>
#include <utility>

#include "schema/host_list.h"

namespace ferry {

std::vector<HostClass> classesOf(std::vector<HostClass> singleHosts) {
  std::ranges::sort(singleHosts, isEarlierHost, &HostClass::names);
  std::map<HostClass, std::size_t> places;
  std::vector<HostClass> classes;
  std::vector<std::vector<std::string>> names;
  for (HostClass& host : singleHosts) {
    std::string name = std::exchange(host.names, "");
    if (name.empty() || name.find_first_of(",[]") != std::string::npos) continue;
    if (host.state != HostState::Open) host.freeSlots = 0;
    std::ranges::sort(host.features);
    const auto [place, added] = places.try_emplace(host, classes.size());
    if (added) {
      classes.push_back(std::move(host));
      names.emplace_back();
    }
    names[place->second].push_back(std::move(name));
  }
  for (std::size_t i = 0; i < classes.size(); ++i) {
    classes[i].hosts = static_cast<std::uint32_t>(names[i].size());
    classes[i].names = compressHostList(names[i]);
  }
  return classes;
}

}  // namespace ferry
