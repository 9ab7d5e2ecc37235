// bhosts and lshosts.
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/site/host_reports.h"
#include "gateway/policy/hosts/host_match.h"
#include "gateway/syntax/resources/requirement.h"
#include "platform/host.h"

namespace ferry {
namespace {

using syntax::Arguments;

// As with bsub, a host must satisfy every -R that is given.
void keepSelected(std::vector<ListedHost>& hosts, const Arguments& arguments,
                  const Session& session) {
  const syntax::Dialect dialect{.sizeUnit = static_cast<double>(session.sizeUnit()),
                                .localType = hostType()};
  for (const syntax::Option& option : arguments.options) {
    if (option.name != "R") continue;
    const std::vector<SelectStep> select =
        syntax::resolveSelect(syntax::parseRequirement(option.value, dialect).select, dialect);
    std::erase_if(hosts, [&](const ListedHost& host) {
      return !passesSelect(select, *host.figures, host.name);
    });
  }
}

template <auto Rows, auto Details>
int runHostReport(const Arguments& arguments) {
  Session session;
  const HostList list = session.client.hosts();
  HostSelection chosen = selectHosts(list, arguments.operands);
  keepSelected(chosen.hosts, arguments, session);
  if (chosen.hosts.empty()) {
    printError("No matching host found");
  } else {
    print(arguments.has("l") ? Details(chosen.hosts) : Rows(chosen.hosts, arguments.has("w")));
  }
  for (const std::string& problem : chosen.problems) printError(problem);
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
    .options = {.supported = "w l R:",
                .hints = "cname X",
                .refused = "a aff alloc attr e gpu json loc noheader o: rc rconly s sl x"},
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
    .options = {.supported = "w l R:",
                .hints = "cname",
                .refused = "a e gpu json loc noheader o: s sl T"},
    .run = runHostReport<hostSizeTable, hostSizeDetails>};

}  // namespace ferry
