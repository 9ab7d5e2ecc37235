// bmgroup.
#include <fmt/core.h>

#include <string>
#include <vector>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/display.h"
#include "schema/logic/host_groups.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

std::string expandedHostsText(const HostsByCluster& hosts, const std::string& ownCluster) {
  std::vector<std::string> words;
  for (const auto& [cluster, names] : hosts) {
    const std::string suffix = cluster.empty() || cluster == ownCluster ? "" : '@' + cluster;
    std::vector<std::string> sorted(names.begin(), names.end());
    sortHosts(sorted);
    for (const std::string& name : sorted) words.push_back(name + suffix);
  }
  return syntax::join(words, " ");
}

int runBmgroup(const syntax::Arguments& arguments) {
  Session session;
  const HostList list = session.client.hosts();
  const std::vector<HostGroup> shown =
      named(list.hostGroups, arguments.operands, "No such user/host group");
  if (shown.empty()) throw syntax::Error("No user/host group defined in the system");
  HostGroups groups(list);
  const Table table{{{"GROUP_NAME", 13}, {"HOSTS", 25}, {"GROUP_ADMIN"}}};
  std::string text = table.header();
  for (const HostGroup& group : shown) {
    const std::string hosts = arguments.has("r") || arguments.has("l")
                                  ? expandedHostsText(groups.hostsOf(group), session.config.cluster)
                                  : group.text;
    text += table.row({group.name, orDash(hosts), fmt::format("( {} )", orDash(group.admins))});
  }
  print(text);
  return 0;
}

}  // namespace

constexpr LsfCommand kBmgroup{.name = "bmgroup",
                              .summary = "List host groups and their members",
                              .help = R"(Usage: bmgroup [-r] [group ...]

  -r, -l    the hosts that its patterns and subgroups now stand for

Example: bmgroup -r gpus
)",
                              .options = {.supported = "r l", .hints = "w cname", .refused = "cu"},
                              .run = runBmgroup};

}  // namespace ferry
