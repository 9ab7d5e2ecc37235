// bhosts, lshosts and lsload.
#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "gateway/commands/listing_options.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/site/gpu_reports.h"
#include "gateway/commands/site/host_fields.h"
#include "gateway/commands/site/host_reports.h"
#include "gateway/commands/site/host_tables.h"
#include "gateway/policy/hosts/host_match.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"
#include "schema/bounds.h"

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

// What sets one of the three commands apart.
struct HostCommand {
  const FieldTable<ListedHost>& fields;
  std::string formatSetting;
  // Makes the command's own layout, which is printed unless a format applies.
  std::string (*layout)(std::span<const ListedHost>, const Arguments&) = nullptr;
  bool byLoad = false;  // It lists the least loaded first, and peers' hosts only if they are named.
};

void keepLeastLoaded(std::vector<ListedHost>& hosts, const Arguments& arguments) {
  std::ranges::stable_sort(hosts, {}, [](const ListedHost& host) {
    const bool known = host.load != nullptr && stateOf(host) != HostState::Unavailable;
    return known ? host.load->runQueue.value_or(UINT64_MAX) : UINT64_MAX;
  });
  if (!arguments.has("n")) return;
  const std::optional<std::uint64_t> most =
      syntax::parseNumber(arguments.value("n"), bounds::kTasks);
  if (most.value_or(0) == 0)
    throw syntax::Error(syntax::excerpt(arguments.value("n")) + ": Bad number of hosts");
  hosts.resize(std::min<std::size_t>(hosts.size(), *most));
}

int runHostCommand(const HostCommand& command, const Arguments& arguments) {
  Session session;
  if (arguments.has("gpu") && (arguments.has("o") || arguments.has("json")))
    throw syntax::Error("-gpu has a layout of its own, and takes neither -o nor -json");
  const std::optional<CustomOutput> custom =
      customOutputOf(arguments, session.config, {command.formatSetting, {"l", "I", "gpu"}});
  const auto list = session.client.ask<HostList>(
      Describe{.topic = Topic::Hosts, .withLoads = command.byLoad || arguments.has("l")});
  std::vector<std::string> names = arguments.operands;
  if (command.byLoad && names.empty()) names.push_back(session.config.cluster);
  HostSelection chosen = selectHosts(list, names);
  keepSelected(chosen.hosts, arguments, session);
  if (arguments.has("gpu"))
    std::erase_if(chosen.hosts, [](const ListedHost& host) { return host.figures->gpus == 0; });
  if (command.byLoad) keepLeastLoaded(chosen.hosts, arguments);
  if (chosen.hosts.empty() && !arguments.has("json")) {
    printError("No matching host found");
  } else {
    print(custom ? fieldListing(command.fields, *custom, chosen.hosts)
                 : command.layout(chosen.hosts, arguments));
  }
  for (const std::string& problem : chosen.problems) printError(problem);
  return 0;
}

template <auto Rows, auto Details, auto GpuRows, auto GpuDetails>
std::string rowsOrDetails(std::span<const ListedHost> hosts, const Arguments& arguments) {
  if (arguments.has("gpu"))
    return arguments.has("l") ? GpuDetails(hosts) : GpuRows(hosts, tableStyleOf(arguments));
  return arguments.has("l") ? Details(hosts) : Rows(hosts, tableStyleOf(arguments));
}

std::string loadLayout(std::span<const ListedHost> hosts, const Arguments& arguments) {
  std::string indices = arguments.has("l") ? "r15s r1m r15m ut pg io ls it tmp swp mem"
                                           : "r15s r1m r15m ut pg ls it tmp swp mem";
  if (arguments.has("I")) indices = arguments.value("I");
  std::ranges::replace(indices, ':', ' ');
  TableStyle style = tableStyleOf(arguments);
  style.wide |= arguments.has("l");
  return hostLoadTable(hosts, syntax::splitWords(indices), style);
}

int runBhosts(const Arguments& arguments) {
  return runHostCommand({hostUseFields(), "LSB_BHOSTS_FORMAT",
                         rowsOrDetails<hostUseTable, hostUseDetails, gpuUseTable, gpuDetails>},
                        arguments);
}

int runLshosts(const Arguments& arguments) {
  return runHostCommand({hostSizeFields(), "LSF_LSHOSTS_FORMAT",
                         rowsOrDetails<hostSizeTable, hostSizeDetails, gpuKindTable, gpuDetails>},
                        arguments);
}

int runLsload(const Arguments& arguments) {
  return runHostCommand({hostLoadFields(), "LSF_LSLOAD_FORMAT", loadLayout, true}, arguments);
}

}  // namespace

constexpr LsfCommand kBhosts{
    .name = "bhosts",
    .summary = "List the hosts of this cluster and its peers, and their use",
    .help = R"(Usage: bhosts [options] [host | host@cluster | group | cluster ...]

  -w           say why a host is closed
  -l           its load, and its free and reserved memory and GPUs too
  -gpu         each GPU and its jobs
  -R requirement    only the hosts that it selects
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json        the fields of -o as JSON
  -noheader    no header line

Example: bhosts -R "select[mem > 16G]" west
)",
    .options = {.supported = "w l gpu R: o= json noheader",
                .hints = "a alloc cname X",
                .refused = "aff attr e loc rc rconly s sl x"},
    .run = runBhosts};

constexpr LsfCommand kLshosts{
    .name = "lshosts",
    .summary = "List the hosts of this cluster and its peers, and what they have",
    .help = R"(Usage: lshosts [options] [host | host@cluster | group | cluster ...]

  -w           cut nothing short
  -l           their GPUs and temporary space too
  -gpu         each GPU's model and driver
  -R requirement    only the hosts that it selects
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json        the fields of -o as JSON
  -noheader    no header line

Example: lshosts -R bigmem
)",
    .options = {.supported = "w l gpu R: o= json noheader",
                .hints = "a cname",
                .refused = "e loc s sl T"},
    .run = runLshosts};

constexpr LsfCommand kLsload{
    .name = "lsload",
    .summary = "List the load of this cluster's hosts, with the least loaded first",
    .help = R"(Usage: lsload [options] [host | host@cluster | group | cluster ...]

  -w           a wider column of names
  -l           the rate of disk traffic too
  -I index[:index ...]    only these load indices
  -n number    only that many hosts
  -R requirement    only the hosts that it selects
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json        the fields of -o as JSON
  -noheader    no header line

A figure that the back end does not measure shows as -.

Example: lsload -I r1m:mem
)",
    .options = {.supported = "w l I: n: R: o= json noheader",
                .hints = "a cname",
                .refused = "E gpu gpuload loc N s sl"},
    .run = runLsload};

}  // namespace ferry
