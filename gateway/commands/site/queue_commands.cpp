// bqueues and bapp.
#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "gateway/commands/listing_options.h"
#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/operands.h"
#include "gateway/commands/session.h"
#include "gateway/commands/site/host_reports.h"
#include "gateway/reports/queue_reports.h"
#include "gateway/syntax/words.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

using syntax::Arguments;

std::set<std::string> hostsOfQueue(const QueueStatus& queue) {
  std::set<std::string> names;
  for (const std::string& list : queue.hostLists) {
    for (std::string& name : expandHostList(list)) names.insert(std::move(name));
  }
  return names;
}

// Keeps the queues that can run jobs on one of the hosts that `word` names, or with `all` on every
// host of this cluster. A queue counts for a peer's hosts if it sends jobs to that peer.
void keepQueuesOfHosts(std::vector<QueueStatus>& queues, const std::string& word, Client& client) {
  const HostList list = client.hosts();
  const bool all = word == "all";
  const std::vector<std::string> words{all ? list.clusters.front().cluster : word};
  std::set<std::string> own;
  std::set<std::string> peers;
  for (const ListedHost& host : selectHosts(list, words).hosts)
    host.remote ? peers.insert(host.cluster->cluster) : own.insert(host.name);
  // A peer whose link is down may have no hosts to show.
  peers.insert(word);
  const std::vector<Flow> flows = client.clusters().flows;
  std::erase_if(queues, [&](const QueueStatus& queue) {
    const std::set<std::string> used = hostsOfQueue(queue);
    const auto uses = [&](const std::string& host) { return used.contains(host); };
    if (all) return own.empty() || !std::ranges::all_of(own, uses);
    return std::ranges::none_of(own, uses) && std::ranges::none_of(flows, [&](const Flow& flow) {
             return flow.sends && flow.localQueue == queue.name && peers.contains(flow.cluster);
           });
  });
}

std::vector<QueueStatus> chosenQueues(const Arguments& arguments, Client& client) {
  Describe request{
      .topic = Topic::Queues, .withoutShares = true, .withHostLists = arguments.has("m")};
  std::vector<QueueStatus> queues =
      named(client.ask<QueueList>(request).queues, arguments.operands, "No such queue");
  if (arguments.has("u")) {
    request.user = syntax::join(filterFrom(arguments).users, " ");
    request.withHostLists = false;
    const std::vector<QueueStatus> usable = client.ask<QueueList>(request).queues;
    std::erase_if(queues, [&](const QueueStatus& queue) {
      return std::ranges::count(usable, queue.name, &QueueStatus::name) == 0;
    });
  }
  if (arguments.has("m")) keepQueuesOfHosts(queues, arguments.value("m"), client);
  return queues;
}

// Each queue's shares take a request of their own, so that no other user waits for them all.
void addShares(std::vector<QueueStatus>& queues, Client& client) {
  for (QueueStatus& queue : queues) {
    for (QueueStatus& full : client.ask<QueueList>(Describe{Topic::Queues, {queue.name}}).queues) {
      if (full.name == queue.name) queue = std::move(full);
    }
  }
}

int runBqueues(const Arguments& arguments) {
  Session session;
  const std::optional<CustomOutput> custom =
      customOutputOf(arguments, session.config, {"LSB_BQUEUES_FORMAT", {"l", "r"}});
  std::vector<QueueStatus> queues = chosenQueues(arguments, session.client);
  if (queues.empty() && !arguments.has("json")) throw syntax::Error("No matching queue found");
  if (custom) {
    print(fieldListing(queueStatusFields(), *custom, queues));
  } else if (arguments.has("l") || arguments.has("r")) {
    addShares(queues, session.client);
    print(queueDetails(queues));
  } else {
    print(queueTable(queues, tableStyleOf(arguments)));
  }
  return 0;
}

int runBapp(const Arguments& arguments) {
  Session session;
  const std::optional<CustomOutput> custom =
      customOutputOf(arguments, session.config, {"LSB_BAPP_FORMAT", {"l"}});
  const auto applications =
      named(session.client.describe<ApplicationList>(Topic::Applications).applications,
            arguments.operands, "No such application profile");
  if (applications.empty() && !arguments.has("json")) {
    printError("No application profiles found.");
  } else if (custom) {
    print(fieldListing(applicationFields(), *custom, applications));
  } else if (arguments.has("l")) {
    print(applicationDetails(applications));
  } else {
    print(applicationTable(applications, tableStyleOf(arguments)));
  }
  return 0;
}

}  // namespace

constexpr LsfCommand kBqueues{
    .name = "bqueues",
    .summary = "List queues, and the slots that their jobs use",
    .help = R"(Usage: bqueues [options] [queue ...]

  -w                   cut nothing short, and count pending jobs too
  -l, -r               each queue's limits, shares, users and forwarding rules too
  -u user|group|all    only the queues that take their jobs
  -m host|cluster|all  only the queues that run jobs there
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json                the fields of -o as JSON
  -noheader            no header line

Example: bqueues -u alice -o "queue_name status max_runlimit"
)",
    .options = {.supported = "w l r u= m= o= json noheader", .hints = "alloc cname"},
    .run = runBqueues};

constexpr LsfCommand kBapp{
    .name = "bapp",
    .summary = "List application profiles, and the slots that their jobs use",
    .help = R"(Usage: bapp [options] [application ...]

  -w           cut nothing short
  -l           each profile's description, requirements and limits too
  -o "field[:width] ... [delimiter='c']"    these fields, or all
  -json        the fields of -o as JSON
  -noheader    no header line

Example: bapp -l solver
)",
    .options = {.supported = "w l o= json noheader", .hints = "alloc"},
    .run = runBapp};

}  // namespace ferry
