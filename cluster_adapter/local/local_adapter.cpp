#include "cluster_adapter/local/local_adapter.h"

#include <sys/epoll.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>

#include <algorithm>
#include <system_error>

#include "cluster_adapter/adapters.h"
#include "cluster_adapter/process.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

HostClass thisMachine(const DriverSettings& settings) {
  struct sysinfo machine{};
  checked(::sysinfo(&machine), "sysinfo");
  struct statvfs tmp{};
  ::statvfs("/tmp", &tmp);
  const std::uint64_t memory = std::uint64_t{machine.totalram} * machine.mem_unit;
  HostClass host{.hosts = 1,
                 .slots = settings.slots,
                 .freeSlots = settings.slots,
                 .memoryBytes = memory,
                 .freeMemoryBytes = memory,
                 .features = settings.features,
                 .names = shortHostName(),
                 .type = hostType(),
                 .tmpBytes = std::uint64_t{tmp.f_blocks} * tmp.f_frsize,
                 .swapBytes = std::uint64_t{machine.totalswap} * machine.mem_unit};
  std::ranges::sort(host.features);
  return host;
}

// A single host satisfies any order and any layout, so all of them are offered.
std::vector<std::string> abilities() {
  std::vector<std::string> all = runnerAbilities();
  std::ranges::copy(hostClassAbilities("select"), std::back_inserter(all));
  const WordList others{"select[swp]",
                        "select[maxswp]",
                        "order[*]",
                        "same[*]",
                        "rusage[mem]",
                        "rusage[tmp]",
                        "rusage[swp]",
                        "rusage[*/job]",
                        "rusage[*/host]",
                        "rusage[*/task]",
                        ability::kTile,
                        ability::kTileOfAllSlots,
                        ability::kBlock,
                        ability::kStripe,
                        ability::kHosts,
                        ability::kFirstHost,
                        ability::kGpusOfWideTasks,
                        ability::kExclusive};
  all.insert(all.end(), others.begin(), others.end());
  return all;
}

}  // namespace

std::unique_ptr<Adapter> local::makeAdapter(AdapterParts parts) {
  return std::make_unique<LocalAdapter>(parts.loop, parts.helpers, std::move(parts.listener));
}

LocalAdapter::LocalAdapter(EventLoop& loop, HelperPool& helpers, Listener listener)
    : loop_(loop), helpers_(helpers), listener_(std::move(listener)) {}

LocalAdapter::~LocalAdapter() {
  for (const auto& [key, runner] : runners_) loop_.unwatch(runner.process.get());
}

void LocalAdapter::configure(const DriverSettings& settings) {
  settings_ = settings;
  gpuFinder_.find(settings, [this](std::vector<local::FoundGpu> found, std::string problem) {
    if (problem.empty() || !gpus_ || gpus_->empty()) gpus_ = std::move(found);
    gpuProblem_ = std::move(problem);
    reportCapacity();
  });
}

void LocalAdapter::reportCapacity() {
  BackendCapacity capacity{.hosts = {thisMachine(settings_)},
                           .abilities = abilities(),
                           .gpuDevices = local::usableGpus(settings_, *gpus_),
                           .gpuProblem = gpuProblem_};
  const WordList ofGpus{ability::kGpu, ability::kGpuModel, ability::kGpuMemory,
                        ability::kChosenGpus};
  if (!capacity.gpuDevices.empty())
    capacity.abilities.insert(capacity.abilities.end(), ofGpus.begin(), ofGpus.end());
  capacity.loads = {meter_.measure()};
  constexpr Seconds kLoadInterval{15};
  nextReport_.start(kLoadInterval, [this] { reportCapacity(); });
  listener_.capacity(std::move(capacity));
}

void LocalAdapter::submit(std::vector<BackendJob> jobs, Answer answer) {
  gather(loop_, jobs, std::bind_front(&LocalAdapter::start, this), std::move(answer));
}

void LocalAdapter::query(std::vector<BackendJob> jobs, Answer answer) {
  gather(loop_, jobs, std::bind_front(&LocalAdapter::find, this), std::move(answer));
}

void LocalAdapter::notify(std::vector<BackendJob> jobs, Answer answer) {
  gather(loop_, jobs, std::bind_front(&LocalAdapter::wake, this), std::move(answer));
}

// There is no queue to leave: a runner that finds the claim taken exits.
void LocalAdapter::cancel(std::vector<BackendJob> jobs, Answer answer) {
  query(std::move(jobs), std::move(answer));
}

void LocalAdapter::start(const BackendJob& job, StatusReport report) {
  askForRunner(job, {job.key, StartRunner{settings_.runner}}, std::move(report));
}

void LocalAdapter::find(const BackendJob& job, StatusReport report) {
  if (const auto known = runners_.find(job.key); known != runners_.end()) {
    report({.key = job.key, .state = BackendState::Active, .backendId = known->second.name});
  } else {
    findByClaim(job, std::move(report));
  }
}

void LocalAdapter::findByClaim(const BackendJob& job, StatusReport report) {
  askForRunner(job, {job.key, ReadSpool{}}, std::move(report));
}

// The claim names the runner to wake. The one being watched may be a duplicate that will soon exit.
void LocalAdapter::wake(const BackendJob& job, StatusReport report) {
  findByClaim(job, [this, job, report = std::move(report)](const BackendStatus& found) {
    if (found.state != BackendState::Active) {
      report(found);
      return;
    }
    helpers_.call(job.account, {job.key, WakeRunner{found.backendId}},
                  [status = found, report](HelperReply reply, HelperPool::HelperOutcome) mutable {
                    status.problem = std::move(reply.problem);
                    report(std::move(status));
                  });
  });
}

void LocalAdapter::askForRunner(const BackendJob& job, const HelperRequest& request,
                                StatusReport report) {
  helpers_.call(
      job.account, request,
      [this, job, report = std::move(report)](HelperReply reply, HelperPool::HelperOutcome) {
        if (reply.problem.empty()) {
          report(watch(job.key, reply.process.empty() ? job.backendId : reply.process));
        } else {
          report({.key = job.key, .problem = std::move(reply.problem)});
        }
      });
}

BackendStatus LocalAdapter::watch(const AttemptKey& key, const std::string& name) try {
  const std::optional<pid_t> pid = livingProcess(name);
  Fd process = pid ? openProcess(*pid) : Fd();
  // The second check proves that the pid had not been reused when it was opened.
  if (!process || !livingProcess(name)) {
    return {.key = key, .state = BackendState::Absent, .backendId = name};
  }
  unwatch(key);
  loop_.watch(process.get(), EPOLLIN, [this, key] {
    unwatch(key);
    listener_.changed(key);
  });
  runners_[key] = {name, std::move(process)};
  return {.key = key, .state = BackendState::Active, .backendId = name};
} catch (const std::system_error& error) {
  return {.key = key, .backendId = name, .problem = error.what()};
}

void LocalAdapter::unwatch(const AttemptKey& key) {
  if (const auto runner = runners_.extract(key)) loop_.unwatch(runner.mapped().process.get());
}

}  // namespace ferry
