// bgadd, bgmod, bgdel and bjgroup.
#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/session.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "schema/logic/job_groups.h"

namespace ferry {
namespace {

std::string jobGroupOperand(const std::string& word) {
  std::string path = jobGroupPath(word);
  if (!word.starts_with('/') || path.empty())
    throw syntax::Error(syntax::excerpt(word) + ": Bad job group name; write one such as /a/b");
  return path;
}

std::string onlyJobGroup(const syntax::Arguments& arguments) {
  if (arguments.operands.size() != 1) throw syntax::Error("Name one job group, such as /a/b");
  return jobGroupOperand(arguments.operands.front());
}

std::optional<std::uint32_t> jobGroupLimit(const syntax::Arguments& arguments) {
  constexpr std::uint32_t kMost = std::numeric_limits<std::int32_t>::max();
  if (!arguments.has("L")) return std::nullopt;
  const std::string text = arguments.value("L");
  if (const auto limit = syntax::parseNumber(text, kMost))
    return static_cast<std::uint32_t>(*limit);
  throw syntax::Error(fmt::format("{}: Bad job group limit; it is a number of jobs from 0 to {}",
                                  syntax::excerpt(text), kMost));
}

JobGroupList changeJobGroup(Client& client, JobGroupAction action, const std::string& path,
                            std::optional<std::uint32_t> limit = std::nullopt) {
  return client.change<JobGroupList>(
      ChangeJobGroup{.action = action, .path = path, .limit = limit});
}

std::vector<JobGroupStatus> fetchJobGroups(Client& client) {
  std::vector<JobGroupStatus> groups;
  std::string next;
  do {
    auto page = client.ask<JobGroupList>(Describe{Topic::JobGroups, {next}});
    groups.insert(groups.end(), page.groups.begin(), page.groups.end());
    next = page.next;
  } while (!next.empty());
  return groups;
}

int runBgadd(const syntax::Arguments& arguments) {
  const std::string path = onlyJobGroup(arguments);
  const std::optional<std::uint32_t> limit = jobGroupLimit(arguments);
  Session session;
  changeJobGroup(session.client, JobGroupAction::Add, path, limit);
  print(fmt::format("Job group <{}> is added.\n", printable(path)));
  return 0;
}

int runBgmod(const syntax::Arguments& arguments) {
  const std::string path = onlyJobGroup(arguments);
  if (arguments.has("L") == arguments.has("Ln")) throw syntax::Error("Give either -L or -Ln");
  const std::optional<std::uint32_t> limit = jobGroupLimit(arguments);
  Session session;
  changeJobGroup(session.client, JobGroupAction::Modify, path, limit);
  print(fmt::format("Job group <{}> is modified.\n", printable(path)));
  return 0;
}

// The stored groups that the arguments of bgdel name, each before its parent.
std::vector<std::string> jobGroupsToDelete(const syntax::Arguments& arguments,
                                           const std::vector<JobGroupStatus>& groups,
                                           const std::string& caller) {
  const std::vector<std::string>& words = arguments.operands;
  if (words.empty()) throw syntax::Error("Name a job group, such as /a/b, or 0 for all of yours");
  const std::string owner = arguments.has("u") ? arguments.value("u") : caller;
  std::vector<std::string> paths;
  for (const std::string& word : words) {
    const bool isAll = word == "0" || word == "all";
    const std::string path = isAll ? "" : jobGroupOperand(word);
    bool exists = isAll;
    for (const JobGroupStatus& group : groups) {
      if (!isInJobGroup(group.path, path)) continue;
      exists = true;
      const bool isChosen = isAll ? word == "all" || owner == "all" || group.owner == owner
                                  : arguments.has("c") && group.path != path;
      if (group.stored && isChosen) paths.push_back(group.path);
    }
    if (!exists) throw syntax::Error(syntax::excerpt(word) + ": Job group does not exist");
    if (!isAll && !arguments.has("c")) paths.push_back(path);
  }
  std::ranges::sort(paths, std::greater());
  paths.erase(std::ranges::unique(paths).begin(), paths.end());
  return paths;
}

int runBgdel(const syntax::Arguments& arguments) {
  Session session;
  const std::string caller = session.client.describe<UserList>(Topic::Users).users.at(0).name;
  int exitCode = 0;
  for (const std::string& path :
       jobGroupsToDelete(arguments, fetchJobGroups(session.client), caller)) {
    try {
      changeJobGroup(session.client, JobGroupAction::Delete, path);
      print(fmt::format("Job group {} is deleted.\n", printable(path)));
    } catch (const RequestFailed& refusal) {
      printError(fmt::format("{}.", refusal.what()));
      exitCode = kFailed;
    }
  }
  return exitCode;
}

// A row of bjgroup. Its figures include those of the subgroups.
struct JobGroupRow {
  JobGroupStatus status;
  std::uint64_t finished = 0;
  bool hasOwner = false;
};

class JobGroupRows {
 public:
  void add(const JobGroupStatus& group) {
    JobGroupRow& own = rows_[group.path];
    own.status.limit = group.limit;
    own.status.placed = group.placed;
    own.status.stored = group.stored;
    if (group.stored) own.status.owner = group.owner;
    forGroupAndParents(group.path, group.owner, [&](JobGroupRow& row) {
      row.status.jobs += group.jobs;
      row.status.slots += group.slots;
    });
  }

  void addFinished(const JobClass& jobClass) {
    forGroupAndParents(jobClass.jobGroup, jobClass.user, [](JobGroupRow& row) { ++row.finished; });
  }

  [[nodiscard]] const std::map<std::string, JobGroupRow>& all() const { return rows_; }

 private:
  // A group that is not stored shows the one user who has jobs or groups in it, if there is one.
  void forGroupAndParents(std::string_view path, const std::string& user, const auto& count) {
    for (; !path.empty(); path = parentOfJobGroup(path)) {
      JobGroupRow& row = rows_[std::string(path)];
      count(row);
      if (row.status.stored) continue;
      row.status.owner = !row.hasOwner || row.status.owner == user ? user : "";
      row.hasOwner = true;
    }
  }

  std::map<std::string, JobGroupRow> rows_;
};

std::vector<std::string> jobGroupCells(const std::string& path, const JobGroupRow& row,
                                       bool inSlots) {
  const JobGroupStatus& group = row.status;
  const JobGroupTally& tally = inSlots ? group.slots : group.jobs;
  const std::uint64_t finished = inSlots ? 0 : row.finished;
  std::vector<std::string> cells{path};
  for (const std::uint64_t count : {tally.total() + finished, tally.pending, tally.running,
                                    tally.systemSuspended, tally.suspended, finished})
    cells.push_back(std::to_string(count));
  cells.emplace_back("()");
  if (!inSlots) {
    cells.push_back(group.limit ? fmt::format("{}/{}", group.placed, *group.limit)
                                : fmt::format("{}/-", group.jobs.total() - group.jobs.pending));
  }
  cells.push_back(orDash(group.owner));
  return cells;
}

int runBjgroup(const syntax::Arguments& arguments) {
  const std::string wanted = arguments.operands.empty() ? "" : onlyJobGroup(arguments);
  Session session;
  JobGroupRows rows;
  for (const JobGroupStatus& group : fetchJobGroups(session.client)) rows.add(group);
  const JobFilter ended{
      .users = {"all"}, .states = {JobState::Done, JobState::Exited}, .jobGroup = wanted};
  session.client.forEachJob({.filter = ended, .reach = ListScope::Recent}, [&](const JobView& job) {
    if (job.ref.origin.empty()) rows.addFinished(*job.spec.jobClass);
  });
  const bool inSlots = arguments.has("N");
  std::vector<std::vector<std::string>> shown;
  for (const auto& [path, row] : rows.all()) {
    if (wanted.empty() || (arguments.has("s") ? isInJobGroup(path, wanted) : path == wanted))
      shown.push_back(jobGroupCells(path, row, inSlots));
  }
  if (shown.empty()) throw syntax::Error("No job group found");
  Table table{{{"GROUP_NAME", 16}}};
  table.addNumberColumns({inSlots ? "NSLOTS" : "NJOBS", "PEND", "RUN", "SSUSP", "USUSP",
                          inSlots ? "RSV" : "FINISH", "SLA"},
                         7);
  if (!inSlots) table.addNumberColumns({"JLIMIT"}, 8);
  table.columns.push_back({"OWNER"});
  print(table.fitted(shown));
  return 0;
}

}  // namespace

constexpr LsfCommand kBgadd{.name = "bgadd",
                            .summary = "Make a job group, and limit how many of its jobs run",
                            .help = R"(Usage: bgadd [-L limit] /group

  -L    the most jobs of the group and its subgroups at a time, in all clusters together

Example: bgadd -L 2 /ann/downloads
)",
                            .options = {.supported = "L:", .refused = "sla:"},
                            .run = runBgadd};

constexpr LsfCommand kBgmod{.name = "bgmod",
                            .summary = "Change the limit of a job group",
                            .help = R"(Usage: bgmod {-L limit | -Ln} /group

  -L     the new limit; jobs that run go on
  -Ln    no limit

Example: bgmod -L 10 /ann/downloads
)",
                            .options = {.supported = "L: Ln", .refused = "sla: slan u:"},
                            .run = runBgmod};

constexpr LsfCommand kBgdel{.name = "bgdel",
                            .summary = "Delete job groups that have no unfinished jobs",
                            .help = R"(Usage: bgdel [-c] /group ...
       bgdel [-u user | -u all] 0
       bgdel all

A group's subgroups are deleted with it. 0 stands for all of your groups.
  -c    only the groups below the one that is named
  -u    that user's groups in place of yours

Example: bgdel /ann/downloads
)",
                            .options = {.supported = "c u:", .refused = "d: sla:"},
                            .run = runBgdel};

constexpr LsfCommand kBjgroup{.name = "bjgroup",
                              .summary = "List job groups, their jobs and their limits",
                              .help = R"(Usage: bjgroup [-N] [-s] [/group]

  -N    count slots in place of jobs
  -s    with a group, its subgroups too

Example: bjgroup -s /ann
)",
                              .options = {.supported = "N s"},
                              .run = runBjgroup};

}  // namespace ferry
