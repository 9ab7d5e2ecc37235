#include <fmt/core.h>

#include <set>

#include "platform/host.h"
#include "tests/bench/scripted_slurm/queries.h"
#include "tests/bench/scripted_slurm/row_format.h"

namespace ferry::bench {
namespace {

struct JobRow {
  const SlurmJob& job;
  std::time_t now = 0;
  const std::string& timeFormat;

  [[nodiscard]] std::string time(std::time_t when) const {
    if (when == 0) return "N/A";
    if (timeFormat == "%s") return std::to_string(when);
    return strftimeLocal("%FT%T", WallTime(Seconds(when)));
  }
};

std::string timeUsed(const JobRow& row) {
  const std::time_t until = row.job.ended == 0 ? row.now : row.job.ended;
  return slurmDuration(row.job.started == 0 ? 0
                                            : static_cast<std::size_t>(until - row.job.started));
}

std::string_view shortState(std::string_view state) {
  if (state == "PENDING") return "PD";
  if (state == "COMPLETED") return "CD";
  return state.substr(0, state == "CANCELLED" ? 2 : 1);
}

std::string resourcesOf(const JobRow& row) {
  const Allocated& asks = row.job.asks;
  return fmt::format("cpu={0},mem={1}M,node=1,billing={0}{2}", asks.cpus, asks.mebibytes,
                     asks.gpus == 0 ? "" : fmt::format(",gres/gpu={}", asks.gpus));
}

std::string idOf(const JobRow& row) { return std::to_string(row.job.id); }

using JobField = Field<JobRow>;
using Listed = const JobRow&;
constexpr std::array kJobFields{
    JobField{"JobID", "A", idOf},
    JobField{"JobArrayID", "i", idOf},
    JobField{"ArrayJobID", "F", idOf},
    JobField{"ArrayTaskID", "K", [](Listed) { return std::string("N/A"); }},
    JobField{"UserID", "U", [](Listed row) { return std::to_string(row.job.uid); }},
    JobField{"GroupID", "G", [](Listed row) { return std::to_string(row.job.gid); }},
    JobField{"State", "T", [](Listed row) { return std::string(row.job.state); }},
    JobField{"StateCompact", "t",
             [](Listed row) { return std::string(shortState(row.job.state)); }},
    JobField{"exit_code", "", [](Listed row) { return std::to_string(row.job.waitStatus); }},
    JobField{"NumCPUs", "C", [](Listed row) { return std::to_string(row.job.asks.cpus); }},
    JobField{"tres-alloc", "", resourcesOf},
    JobField{"Partition", "P", [](Listed row) { return std::string(row.job.partition->name); }},
    JobField{"Name", "j", [](Listed row) { return row.job.name; }},
    JobField{"Comment", "k", [](Listed row) { return row.job.comment; }},
    JobField{"Reason", "r", [](Listed row) { return std::string(row.job.reason); }},
    JobField{"NodeList", "N",
             [](Listed row) { return row.job.node == nullptr ? "" : row.job.node->name; }},
    JobField{"WorkDir", "Z", [](Listed row) { return row.job.folder; }},
    JobField{"TimeUsed", "M", timeUsed},
    JobField{"TimeLimit", "l", [](Listed row) { return slurmDuration(60 * row.job.minutes); }},
    JobField{"SubmitTime", "V", [](Listed row) { return row.time(row.job.submitted); }},
    JobField{"StartTime", "S", [](Listed row) { return row.time(row.job.started); }}};

bool isInStates(const SlurmJob& job, std::string_view states) {
  if (states.empty()) return job.ended == 0;
  return isSameWord(states, "all") || isAllowedBy(states, job.state) ||
         isAllowedBy(states, shortState(job.state));
}

std::set<std::size_t> numbersIn(std::string_view list) {
  std::set<std::size_t> numbers;
  for (const std::string_view part : partsOf(list, ",")) {
    if (std::to_string(leadingNumber(part)) != part)
      throw Unscripted(fmt::format("{} in place of a number", part));
    numbers.insert(leadingNumber(part));
  }
  return numbers;
}

}  // namespace

std::string squeue(const SlurmCall& call, const SlurmJobs& jobs) {
  const SlurmOptions options(call,
                             "all,a array,r Format=,O format=,o jobs=,j local me name=,n noconvert "
                             "noheader,h partition=,p sort=,S states=,t user=,u");
  const RowFormat<JobRow> format(columnsOf(call, options, "SQUEUE"), kJobFields);
  const std::set<std::size_t> ids = numbersIn(options.value("jobs"));
  if (ids.size() == 1 && !jobs.all().contains(*ids.begin()))
    throw SlurmRefusal("slurm_load_jobs error: Invalid job id specified");
  const std::set<std::size_t> users =
      numbersIn(options.has("me") ? std::to_string(call.uid) : options.value("user"));
  const std::string states = options.value("states");
  const std::string names = options.value("name");
  const std::string partitions = options.value("partition");
  const std::string timeFormat = call.variable("SLURM_TIME_FORMAT");
  const std::time_t now = std::time(nullptr);
  std::string text;
  for (const auto& [id, job] : jobs.all()) {
    if ((ids.empty() || ids.contains(id)) && (users.empty() || users.contains(job.uid)) &&
        isInStates(job, states) && isAllowedBy(names, job.name) &&
        isAllowedBy(partitions, job.partition->name))
      format.appendLine({job, now, timeFormat}, text);
  }
  return text;
}

}  // namespace ferry::bench
