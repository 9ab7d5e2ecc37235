// bhosts and lshosts.
#include "gateway/commands/host_reports.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"

namespace ferry {
namespace {

using syntax::Arguments;

template <auto Table, auto Details>
int runHostReport(const Arguments& arguments) {
  Session session;
  const HostList list = session.client.hosts();
  HostSelection chosen = selectHosts(list, arguments.operands);
  if (chosen.hosts.empty()) {
    complain("No matching host found");
  } else {
    print(arguments.has("l") ? Details(chosen.hosts) : Table(chosen.hosts, arguments.has("w")));
  }
  for (const std::string& problem : chosen.problems) complain(problem);
  return 0;
}

}  // namespace

constexpr LsfCommand kBhosts{
    .name = "bhosts",
    .summary = "List the hosts of this cluster and its peers, and their use",
    .help = R"(Usage: bhosts [-w | -l] [-R requirement] [host | host@cluster | cluster ...]

  -w    say why a host is closed
  -l    its free and reserved memory and GPUs too
  -R    only the hosts that the requirement selects

Example: bhosts -R "select[mem > 16G]" west
)",
    .options = {.supported = "w l",
                .hints = "cname X",
                .refused = "a aff alloc attr e gpu json loc noheader o: R: rc rconly s sl x"},
    .run = runHostReport<hostLoadTable, hostLoadDetails>};

constexpr LsfCommand kLshosts{
    .name = "lshosts",
    .summary = "List the hosts of this cluster and its peers, and what they have",
    .help = R"(Usage: lshosts [-w | -l] [-R requirement] [host | host@cluster | cluster ...]

  -w    cut nothing short
  -l    their GPUs and temporary space too
  -R    only the hosts that the requirement selects

Example: lshosts -R bigmem
)",
    .options = {.supported = "w l",
                .hints = "cname",
                .refused = "a e gpu json loc noheader o: R: s sl T"},
    .run = runHostReport<hostSizeTable, hostSizeDetails>};

}  // namespace ferry
