#include "tests/bench/site/population.h"

#include <vector>

#include "tests/bench/scripted_slurm/hardware.h"

namespace ferry::bench {
namespace {

constexpr std::string_view kSiteAps =
    "APS_PRIORITY = WEIGHT[[FS, 100] [PROC, 0.1] [MEM, -0.0001] [JPRIORITY, 0.2] [UG, 1]] "
    "LIMIT[[PROC, 10]]";

std::string groupsText(const SiteSize& size) {
  std::vector<std::string> labs(size.labs + 1);
  for (std::size_t user = 1; user <= size.users; ++user)
    labs[size.labOf(user)] += fmt::format(" user{}", user);
  std::vector<std::string> members(size.departments);
  std::vector<std::string> shares(size.departments);
  members[0] = " visitors";
  shares[0] = " [visitors, 1]";
  std::string text =
      "Begin UserGroup\nGROUP_NAME GROUP_MEMBER USER_SHARES PRIORITY\n"
      "visitors (ann bob cat) ([default, 1]) 1\n";
  std::string allLabs;
  for (std::size_t lab = 1; lab <= size.labs; ++lab) {
    allLabs += fmt::format(" lab{}", lab);
    text += fmt::format("lab{} ({} ) ([default, 1]) {}\n", lab, labs[lab], 1 + lab % 5);
    members[lab % size.departments] += fmt::format(" lab{}", lab);
    shares[lab % size.departments] += fmt::format(" [lab{}, {}]", lab, 1 + lab % 7);
  }
  for (std::size_t i = 0; i < size.departments; ++i)
    text += fmt::format("dept{} ({} ) ({} ) -\n", i + 1, members[i], shares[i]);
  return text + "labs (" + allLabs + " ) - -\nEnd UserGroup\n";
}

// A lab reaches its first limit. The second is counted too, and lets the widest job pass.
std::string limitsText(const SiteSize& size) {
  std::string serial;
  for (const PartitionKind& partition : kPartitionKinds) {
    if (partition.workload == Workload::Serial) serial += fmt::format(" {}", partition.name);
  }
  std::string text;
  const auto addLab = [&](const std::string& lab, std::size_t jobs) {
    text += fmt::format(
        "Begin Limit\nNAME = {0}_jobs\nUSERS = {0}\nQUEUES ={1}\nFWD_JOBS = {2}\nEnd Limit\n"
        "Begin Limit\nNAME = {0}_tasks\nUSERS = {0}\nFWD_TASKS = 5000\nEnd Limit\n",
        lab, serial, jobs);
  };
  for (std::size_t lab = 1; lab <= size.labs; ++lab) addLab(fmt::format("lab{}", lab), 1 + lab % 3);
  addLab("visitors", 5000);
  return text;
}

}  // namespace

SiteSize::SiteSize(const Plan& plan)
    : nodes(plan.scaled(10'000, 60)),
      users(plan.scaled(10'000, 20)),
      labs(plan.scaled(500, 4)),
      departments(plan.scaled(25, 2)),
      jobs(plan.scaled(1'000'000, 400)),
      backlog(plan.scaled(50, 1)) {}

void writeSiteRules(const SiteSize& size, const Cluster& origin, const Cluster& executor) {
  std::string shares;
  for (std::size_t i = 1; i <= size.departments; ++i)
    shares += fmt::format("[dept{}, {}] ", i, 10 + i % 9);
  std::string sending;
  std::string receiving;
  for (std::size_t i = 0; i < kPartitionKinds.size(); ++i) {
    const std::string_view name = kPartitionKinds.at(i).name;
    sending += queueSection(
        name, {fmt::format("PRIORITY = {}", 30 + 10 * (i % 3)), "SNDJOBS_TO = west", "HOSTS = none",
               "FAIRSHARE = USER_SHARES[" + shares + "]", std::string(i % 2 == 0 ? kSiteAps : "")});
    receiving += queueSection(name, {"RCVJOBS_FROM = east", fmt::format("BACKEND_QUEUE = {}", name),
                                     fmt::format("IMPT_JOBBKLG = {}", size.backlog)});
  }
  origin.write("lsb.queues", sending);
  origin.write("lsb.users", groupsText(size));
  origin.write("lsb.resources", limitsText(size));
  // The accounts are in a plain file, whose lookups would add to every figure of processor time.
  origin.write("lsb.params",
               "Begin Parameters\nMAX_USER_PRIORITY = 100\nEGROUP_UPDATE_INTERVAL = 0\n"
               "End Parameters\n");
  executor.write("lsb.queues", receiving);
}

}  // namespace ferry::bench
