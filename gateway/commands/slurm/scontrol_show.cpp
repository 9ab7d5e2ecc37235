#include <fcntl.h>
#include <fmt/core.h>

#include <cstddef>
#include <cstdlib>
#include <map>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "gateway/commands/slurm/job_selection.h"
#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/scontrol.h"
#include "gateway/reports/slurm/slurm_records.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "platform/host.h"
#include "platform/text.h"
#include "platform/version.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

int showJobRecords(LongArguments arguments, const std::string& id) {
  if (!id.empty()) arguments.options.push_back({"jobs", id});
  Session session;
  const SlurmContext context = slurmContextFor(session, arguments);
  JobSelection selection(session, arguments, context, DefaultUsers::Everybody);
  std::multimap<JobRef, std::string> records;
  selection.forEachRow(
      {.reach = ListScope::Recent, .withDetails = true, .withVerdicts = true}, true,
      [](const JobView&) { return true; },
      [&](const SlurmJob& job) {
        records.emplace(job.place(), recordText(jobRecord(job), arguments.has("oneliner")));
      });
  if (records.empty() && !id.empty()) {
    printError("slurm_load_jobs error: Invalid job id specified");
    return 1;
  }
  std::string text = records.empty() ? "No jobs in the system\n" : "";
  for (const auto& [place, record] : records) text += record;
  print(text);
  return 0;
}

int showPartitionRecords(const LongArguments& arguments, const std::string& name) {
  Session session;
  const SlurmSite site = describeSlurmSite(session, chosenClusters(session, arguments));
  std::string text;
  for (const SlurmPartition& partition : site.partitions()) {
    if (name.empty() || name == partition.queue->name)
      text += recordText(partitionRecord(partition), arguments.has("oneliner"));
  }
  print(text.empty() ? fmt::format("Partition {} not found\n", printable(name)) : text);
  return text.empty() ? 1 : 0;
}

int showNodeRecords(const LongArguments& arguments, const std::string& list) {
  const std::set<std::string> names =
      list.empty() ? std::set<std::string>() : chosenNodes({.options = {{"nodes", list}}}, "nodes");
  Session session;
  const SlurmSite site = describeSlurmSite(session, chosenClusters(session, arguments));
  std::set<std::string> missing = names;
  std::string text;
  for (const SlurmNode& node : site.nodes()) {
    if (!names.empty() && !names.contains(node.name)) continue;
    text += recordText(nodeRecord(node, site.partitions()), arguments.has("oneliner"));
    missing.erase(node.name);
  }
  for (const std::string& name : missing)
    text += fmt::format("Node {} not found\n", printable(name));
  print(text.empty() ? "No nodes in the system\n" : text);
  return missing.empty() ? 0 : 1;
}

int showSlurmConfig() {
  Session session;
  std::map<std::string, std::string> parameters;
  for (Setting& setting : session.client.describe<SettingList>(Topic::Parameters).settings)
    parameters[setting.name] = std::move(setting.value);
  const std::vector<std::pair<const char*, std::string>> settings{
      {"ClusterName", session.config.cluster},
      {"FERRY_VERSION", std::string(release())},
      {"KillWait", parameters["JOB_TERMINATE_INTERVAL"] + " sec"},
      {"MaxArraySize", parameters["MAX_JOB_ARRAY_SIZE"]},
      {"MinJobAge", parameters["CLEAN_PERIOD"] + " sec"},
      {"SLURM_VERSION", std::string(kFollowedSlurmRelease)}};
  std::string text =
      fmt::format("Configuration data as of {}\n", slurmTimeText(wallNow(), "", wallNow()));
  for (const auto& [name, value] : settings) text += fmt::format("{:<23} = {}\n", name, value);
  print(text);
  return 0;
}

int showHostNames(std::string list) {
  if (const char* own = std::getenv("SLURM_JOB_NODELIST"); own != nullptr && list.empty())
    list = own;
  if (list.empty()) throw syntax::Error("host list is empty");
  print(syntax::join(nodesIn(list), "\n") + '\n');
  return 0;
}

int showHostList(const std::string& list, bool sorts) {
  if (list.empty()) throw syntax::Error("host list is empty");
  std::vector<std::string> names = nodesIn(
      list.starts_with('/') ? readUpTo(openFile(list, O_RDONLY).get(), bounds::kMiB) : list);
  if (sorts) sortHosts(names);
  print(compressHostList(names) + '\n');
  return 0;
}

}  // namespace

int scontrolShow(const LongArguments& arguments, std::span<const std::string> words) {
  if (words.empty()) throw syntax::Error("too few arguments for keyword:show");
  const std::size_t equals = words.front().find('=');
  const std::string entity = words.front().substr(0, equals);
  if (words.size() > (equals == std::string::npos ? 2U : 1U))
    throw syntax::Error("too many arguments for keyword:show");
  std::string value = words.size() > 1 ? words.back() : "";
  if (equals != std::string::npos) value = words.front().substr(equals + 1);
  if (abbreviates(entity, "jobs") || abbreviates(entity, "jobid"))
    return showJobRecords(arguments, value);
  if (abbreviates(entity, "partitions") || abbreviates(entity, "partitionname"))
    return showPartitionRecords(arguments, value);
  if (abbreviates(entity, "nodes") || abbreviates(entity, "nodename"))
    return showNodeRecords(arguments, value);
  if (abbreviates(entity, "configuration")) return showSlurmConfig();
  if (abbreviates(entity, "hostnames")) return showHostNames(value);
  if (abbreviates(entity, "hostlistsorted"))
    return showHostList(value, !abbreviates(entity, "hostlist"));
  throw syntax::Unsupported("scontrol show " + syntax::excerpt(entity));
}

}  // namespace ferry
