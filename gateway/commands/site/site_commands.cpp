// The commands that describe the installation: bclusters, blimits, bugroup, busers, lsid and
// lsclusters.
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "gateway/commands/listing_options.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/site/limit_reports.h"
#include "gateway/reports/display.h"
#include "gateway/reports/site_reports.h"
#include "gateway/reports/user_reports.h"
#include "gateway/syntax/words.h"
#include "platform/version.h"

namespace ferry {
namespace {

using syntax::Arguments;
using Names = std::vector<std::string>;

int runBclusters(const Arguments& arguments) {
  refuseOperands(arguments);
  print(flowTable(Session().client.clusters()));
  return 0;
}

// Keeps only the rows that cover one of the names in `wanted`. If that is empty or has `all`, every
// row is kept.
void keepCovering(std::vector<LimitRow>& rows, Consumer LimitRow::* kind, const std::string& wanted,
                  const GroupList& groups = {}) {
  std::vector<Names> candidates;
  for (const std::string& name : syntax::splitWords(wanted)) {
    if (name == "all") return;
    Names& names = candidates.emplace_back(1, name);
    for (const GroupStatus& group : groups.groups) {
      if (std::ranges::count(group.users, name) > 0) names.push_back(group.name);
    }
  }
  if (candidates.empty()) return;
  std::erase_if(rows, [&](const LimitRow& row) {
    return std::ranges::none_of(candidates,
                                [&](const Names& names) { return covers(row.*kind, names); });
  });
}

int runBlimits(const Arguments& arguments) {
  refuseOperands(arguments);
  Session session;
  const std::optional<CustomOutput> custom =
      customOutputOf(arguments, session.config, {"LSB_BLIMITS_FORMAT", {"c"}});
  const bool configured = arguments.has("c");
  const bool forwarding = arguments.has("fwd");
  const bool withIdle = configured || arguments.has("a");
  const Names names = syntax::splitWords(arguments.value("n"));
  std::vector<LimitRow> rows = session.client.describe<LimitList>(Topic::Limits).rows;
  std::erase_if(rows, [&](const LimitRow& row) {
    return (row.used == 0 && !withIdle) || (forwarding && !limitsForwarding(row)) ||
           (!names.empty() && std::ranges::count(names, row.name) == 0);
  });
  if (arguments.has("u")) {
    keepCovering(rows, &LimitRow::users, arguments.value("u"),
                 session.client.describe<GroupList>(Topic::Groups));
  }
  keepCovering(rows, &LimitRow::queues, arguments.value("q"));
  keepCovering(rows, &LimitRow::projects, arguments.value("P"));
  keepCovering(rows, &LimitRow::clusters, arguments.value("C"));
  std::string text;
  if (custom) {
    text = fieldListing(limitFields(), *custom, limitLines(rows, forwarding));
  } else {
    text =
        configured ? limitSections(rows) : limitTable(rows, forwarding, !arguments.has("noheader"));
  }
  if (!text.empty()) {
    print(text);
  } else {
    print(withIdle ? "No resource limit found.\n" : "No resource usage found.\n");
  }
  return 0;
}

int runBugroup(const Arguments& arguments) {
  const auto groups = named(Session().client.describe<GroupList>(Topic::Groups).groups,
                            arguments.operands, "No such user group");
  if (groups.empty()) {
    printError("No user group is defined");
    return 0;
  }
  const bool expanded = arguments.has("r");
  print(arguments.has("l") ? groupDetails(groups, expanded) : groupTable(groups, expanded));
  for (const GroupStatus& group : groups) {
    if (!group.known) printError(group.name + ": Some members could not be looked up");
  }
  return 0;
}

int runBusers(const Arguments& arguments) {
  Session session;
  const std::optional<CustomOutput> custom =
      customOutputOf(arguments, session.config, {"LSB_BUSERS_FORMAT"});
  const auto users = session.client.ask<UserList>(Describe{Topic::Users, arguments.operands}).users;
  for (const UserStatus& user : users) {
    if (!user.known) throw syntax::Error(user.name + ": Unknown user or user group");
  }
  print(custom ? fieldListing(userFields(), *custom, users)
               : userTable(users, tableStyleOf(arguments)));
  return 0;
}

int runLsid(const Arguments& arguments) {
  // Monitoring tools pass one empty argument.
  if (arguments.operands != Names{""}) refuseOperands(arguments);
  const ClusterStatus own = Session().client.clusters().clusters.front();
  print(fmt::format(
      "{}, a multicluster gateway\nCompatible with LSF's commands; not a product of IBM.\n\n"
      "My cluster name is {}\nMy master name is {}\n",
      versionText(), printable(own.name), printable(own.host)));
  return 0;
}

int runLsclusters(const Arguments& arguments) {
  print(clusterTable(
      named(Session().client.clusters().clusters, arguments.operands, "Unknown cluster name"),
      arguments.has("w")));
  return 0;
}

}  // namespace

constexpr LsfCommand kBclusters{
    .name = "bclusters",
    .summary = "List the queues that send jobs to other clusters or receive them",
    .help = R"(Usage: bclusters

STATUS is ok, disc (the link is down) or reject (the other queue does not agree).

Example: bclusters
)",
    .options = {.hints = "w", .refused = "app"},
    .run = runBclusters};

constexpr LsfCommand kBlimits{.name = "blimits",
                              .summary = "Show limits, and how much of each is used",
                              .help = R"(Usage: blimits [options]

With no options, the limits that jobs running in this cluster count against.
  -fwd    the limits on forwarding instead
  -a      limits that nothing counts against too
  -c      the limits as configured, with file and line
  -n name, -u user, -q queue, -P project, -C cluster    only the limits on these
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json   the fields of -o as JSON
  -noheader    no title and no header line

Example: blimits -fwd -u alice
)",
                              .options = {.supported = "fwd a c n= u= q= P= C= o= json noheader",
                                          .hints = "w",
                                          .refused = "app: gl Lp: m:"},
                              .run = runBlimits};

constexpr LsfCommand kBugroup{.name = "bugroup",
                              .summary = "List user groups and their members",
                              .help = R"(Usage: bugroup [-l] [-r] [group ...]

  -l    several lines for each group, with its shares
  -r    the users of subgroups in place of their names

Example: bugroup -r physics
)",
                              .options = {.supported = "r l", .hints = "w"},
                              .run = runBugroup};

constexpr LsfCommand kBusers{.name = "busers",
                             .summary = "Show the slots and limits of users and groups",
                             .help = R"(Usage: busers [options] [user | group ... | all]

With no name, yourself.
  -w           the pending jobs, and the limits on pending slots and jobs too
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json        the fields of -o as JSON
  -noheader    no header line

Example: busers all
)",
                             .options = {.supported = "w o= json noheader", .hints = "alloc"},
                             .run = runBusers};

constexpr LsfCommand kLsid{
    .name = "lsid",
    .summary = "Show the version, this cluster's name and its gateway's host",
    .help = "Usage: lsid\n\nExample: lsid\n",
    .run = runLsid};

constexpr LsfCommand kLsclusters{.name = "lsclusters",
                                 .summary = "List this cluster and its peers",
                                 .help = R"(Usage: lsclusters [-w] [cluster ...]

  -w    cut nothing short

Example: lsclusters -w
)",
                                 .options = {.supported = "w", .refused = "l"},
                                 .run = runLsclusters};

}  // namespace ferry
