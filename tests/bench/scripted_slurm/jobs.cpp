#include "tests/bench/scripted_slurm/jobs.h"

#include <fmt/core.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "cluster_adapter/text.h"
#include "platform/spawn.h"
#include "schema/logic/host_list.h"

namespace ferry::bench {
namespace {

constexpr std::time_t kMinJobAge = 300;
constexpr uid_t kFirstOtherUid = 20'000;

constexpr std::string_view kSbatchOptions =
    "account=,A chdir=,D clusters=,M comment= constraint=,C cpus-per-task=,c exclude=,x exclusive "
    "export= gpus-per-task= gres= ignore-pbs job-name=,J mem= mem-per-cpu= mincpus= no-requeue "
    "nodelist=,w nodes=,N ntasks=,n ntasks-per-node= output=,o parsable partition=,p propagate "
    "qos=,q time=,t tmp=";

std::set<std::string> hostsIn(const std::string& list) {
  const std::vector<std::string> names = expandHostList(list);
  return {names.begin(), names.end()};
}

// Moves the script's #SBATCH lines to the front of the command line, where they count as defaults.
SlurmCall withDirectives(SlurmCall call) {
  const std::string script = std::exchange(call.input, {});
  std::vector<std::string> options;
  for (const std::string_view line : linesOf(script)) {
    if (line.starts_with("#SBATCH ")) {
      const std::vector<std::string_view> words = partsOf(line, " ");
      options.insert(options.end(), words.begin() + 1, words.end());
    } else {
      call.input += fmt::format("{}\n", line);
    }
  }
  call.words.insert(call.words.begin() + 1, options.begin(), options.end());
  return call;
}

Allocated askedIn(const SlurmOptions& options) {
  const std::size_t cpus = options.number("ntasks", 1) * options.number("cpus-per-task", 1);
  const std::string gres = options.value("gres");
  return {cpus, options.number("mem", cpus * options.number("mem-per-cpu", 100)),
          leadingNumber(gres.substr(gres.rfind(':') + 1))};
}

bool hasRoomFor(const SlurmNode& node, const SlurmJob& job) {
  const Allocated taken = node.allocated();
  return node.health == NodeHealth::Up && std::ranges::count(node.partitions, job.partition) > 0 &&
         taken.cpus + job.asks.cpus <= node.kind->cpus &&
         taken.mebibytes + job.asks.mebibytes <= node.mebibytes &&
         taken.gpus + job.asks.gpus <= node.kind->gpus;
}

pid_t runScript(const SlurmJob& job, const std::string& script,
                std::vector<std::string> environment) {
  for (const char* name : {"SLURM_JOB_NODELIST", "SLURM_NODELIST", "SLURMD_NODENAME"})
    environment.push_back(fmt::format("{}={}", name, job.node->name));
  for (const char* name : {"SLURM_NTASKS", "SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"})
    environment.push_back(fmt::format("{}={}", name, job.asks.cpus));
  environment.push_back(fmt::format("SLURM_JOB_ID={}", job.id));
  return spawn(
      {.program = "/usr/bin/setpriv",
       .words = {"setpriv", fmt::format("--reuid={}", job.uid), fmt::format("--regid={}", job.gid),
                 "--clear-groups", "/bin/sh", "-c", R"(cd "$0"; )" + script, job.folder},
       .environment = std::move(environment),
       .descriptors = {kDevNull, kDevNull, kDevNull},
       .isolation = Isolation::Session});
}

int signalNamed(std::string_view name) {
  if (name.starts_with("SIG")) name.remove_prefix(3);
  if (name == "CONT") return SIGCONT;
  if (name == "KILL") return SIGKILL;
  throw Unscripted(fmt::format("the signal {}", name));
}

}  // namespace

// One job of another user runs on each node, and a fifth as many wait.
SlurmJobs::SlurmJobs(SlurmNodes& nodes, std::uint64_t seed) : nodes_(nodes) {
  Dice dice(seed);
  const std::time_t now = std::time(nullptr);
  for (SlurmNode& node : nodes.all()) {
    const auto user = static_cast<uid_t>(kFirstOtherUid + dice.between(0, 999));
    SlurmJob job{.uid = user,
                 .gid = user,
                 .name = fmt::format("run_{}", dice.between(1, 99'999)),
                 .folder = fmt::format("/scratch/u{}/work", user),
                 .partition = node.partitions.front(),
                 .asks = node.toOthers,
                 .minutes = 60 * node.partitions.front()->longestHours,
                 .reason = dice.chance(5) ? "Priority" : "Dependency",
                 .submitted = now - 7200};
    if (dice.chance(20)) add(job).asks.cpus = dice.between(1, 8);
    job.state = "RUNNING";
    job.reason = "None";
    job.node = &node;
    job.started = now - static_cast<std::time_t>(dice.between(60, 7200));
    add(std::move(job));
  }
}

SlurmJob& SlurmJobs::add(SlurmJob job) {
  job.id = ++lastId_;
  return jobs_[lastId_] = std::move(job);
}

std::string SlurmJobs::sbatch(const SlurmCall& given) {
  const SlurmCall call = withDirectives(given);
  const SlurmOptions options(call, kSbatchOptions);
  const auto* partition = std::ranges::find_if(kPartitionKinds, [&](const PartitionKind& one) {
    return isAllowedBy(options.value("partition"), one.name);
  });
  if (partition == kPartitionKinds.end())
    throw SlurmRefusal("sbatch: error: invalid partition specified: " + options.value("partition"));
  SlurmJob& job = add({.uid = call.uid,
                       .gid = call.gid,
                       .name = options.value("job-name"),
                       .comment = options.has("comment") ? options.value("comment") : "(null)",
                       .folder = options.value("chdir"),
                       .partition = partition,
                       .asks = askedIn(options),
                       .minutes = options.number("time", 60 * partition->longestHours),
                       .submitted = std::time(nullptr)});
  ++submissions_;
  if (job.minutes <= kShortJobMinutes) {
    job.reason = "Resources";
    toStart_[job.id] = {call.input, call.environment, hostsIn(options.value("exclude")),
                        hostsIn(options.value("nodelist"))};
  }
  return fmt::format("{}{}\n", options.has("parsable") ? "" : "Submitted batch job ", job.id);
}

std::string SlurmJobs::scancel(const SlurmCall& call) {
  const SlurmOptions options(call,
                             "batch,b ctld full,f me name=,n quiet,Q signal=,s state=,t user=,u");
  if (options.operands().empty()) throw Unscripted("scancel with no id");
  for (const std::string& id : options.operands()) {
    const auto found = jobs_.find(leadingNumber(id));
    if (found == jobs_.end() || found->second.ended != 0) continue;
    SlurmJob& job = found->second;
    if (call.uid != 0 && call.uid != job.uid) {
      throw SlurmRefusal(
          fmt::format("scancel: error: Kill job error on job id {}: Access/permission denied", id));
    }
    if (isAllowedBy(options.value("name"), job.name) &&
        isAllowedBy(options.value("state"), job.state))
      signal(job, options);
  }
  return "";
}

void SlurmJobs::signal(SlurmJob& job, const SlurmOptions& options) {
  const int number = options.has("signal") ? signalNamed(options.value("signal")) : SIGTERM;
  for (const auto& [process, id] : running_) {
    if (id == job.id) ::kill(options.has("batch") ? process : -process, number);
  }
  if (number == SIGCONT) return;
  toStart_.erase(job.id);
  end(job, "CANCELLED");
}

void SlurmJobs::advance() {
  int status = 0;
  for (pid_t process = 0; (process = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    const auto script = running_.extract(process);
    if (!script) continue;
    SlurmJob& job = jobs_.at(script.mapped());
    job.waitStatus = status;
    Allocated& taken = job.node->toSubmitted;
    taken = {taken.cpus - job.asks.cpus, taken.mebibytes - job.asks.mebibytes,
             taken.gpus - job.asks.gpus};
    if (job.ended == 0) end(job, status == 0 ? "COMPLETED" : "FAILED");
  }
  for (auto next = toStart_.begin(); next != toStart_.end();)
    next = start(jobs_.at(next->first), next->second) ? toStart_.erase(next) : std::next(next);
}

bool SlurmJobs::start(SlurmJob& job, Launch& launch) {
  const auto node = std::ranges::find_if(nodes_.all(), [&](const SlurmNode& one) {
    return hasRoomFor(one, job) && !launch.excluded.contains(one.name) &&
           (launch.required.empty() || launch.required.contains(one.name));
  });
  if (node == nodes_.all().end()) return false;
  Allocated& taken = node->toSubmitted;
  taken = {taken.cpus + job.asks.cpus, taken.mebibytes + job.asks.mebibytes,
           taken.gpus + job.asks.gpus};
  job.node = &*node;
  job.state = "RUNNING";
  job.reason = "None";
  job.started = std::time(nullptr);
  running_[runScript(job, launch.script, std::move(launch.environment))] = job.id;
  return true;
}

void SlurmJobs::end(SlurmJob& job, std::string_view state) {
  job.state = state;
  job.ended = std::time(nullptr);
  ++ends_;
}

void SlurmJobs::purge() {
  std::erase_if(jobs_, [before = std::time(nullptr) - kMinJobAge](const auto& entry) {
    return entry.second.ended != 0 && entry.second.ended < before;
  });
}

}  // namespace ferry::bench
