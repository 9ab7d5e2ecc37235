#include "gateway/core/peers/peer_bounds.h"

#include <algorithm>

#include "schema/bounds.h"
#include "schema/logic/host_list.h"
#include "schema/logic/run_bounds.h"

namespace ferry {
namespace {

void clip(std::initializer_list<std::string*> texts) {
  for (std::string* text : texts) {
    if (text->size() <= bounds::kTextBytes) continue;
    text->resize(bounds::kTextBytes);
    text->shrink_to_fit();
  }
}

void clip(Verdict& verdict) {
  clip({&verdict.cluster, &verdict.queue, &verdict.source, &verdict.givenReason,
        &verdict.givenDetail, &verdict.givenRemedy});
  verdict.arguments.resize(std::min(verdict.arguments.size(), kMostVerdictArguments));
  for (std::string& argument : verdict.arguments) clip({&argument});
}

void clipResources(HostClass& alike) {
  clip({&alike.type, &alike.model, &alike.gpuModel, &alike.profile});
  alike.mixedGpus.resize(std::min(alike.mixedGpus.size(), bounds::kListEntries));
  for (GpuGroup& group : alike.mixedGpus) clip({&group.model});
  if (alike.gpuAliases.size() > bounds::kListEntries)
    alike.gpuAliases.edit().resize(bounds::kListEntries);
  for (auto* resources : {&alike.resources, &alike.sharedResources}) {
    if (resources->empty()) continue;
    resources->edit().resize(std::min(resources->size(), bounds::kCountedResources));
    for (CountedResource& one : resources->edit()) {
      clip({&one.name});
      one.total = std::max<std::int64_t>(one.total, 0);
      one.free = std::clamp<std::int64_t>(one.free, 0, one.total);
    }
  }
}

// A few bytes can name many hosts, and a job that names hosts is tried on each.
void clip(std::vector<HostClass>& classes) {
  std::size_t room = bounds::kHosts;
  for (HostClass& alike : classes) {
    alike.hosts = static_cast<std::uint32_t>(std::min<std::size_t>(alike.hosts, room));
    room -= alike.hosts;
    alike.names = splitHostList(alike.names, alike.hosts).first;
    clipResources(alike);
  }
  std::erase_if(classes, [](const HostClass& alike) { return alike.hosts == 0; });
}

}  // namespace

void truncateToBounds(Execution& execution, WallTime now) {
  clip({&execution.account});
  if (auto& start = execution.start) clip({&start->host, &start->workDir, &start->home});
  if (auto& result = execution.result) clip({&result->message});
  if (execution.refusal) clip(*execution.refusal);
  if (execution.start) boundHosts(*execution.start);
  if (execution.result) boundReturnedFiles(*execution.result);
  if (execution.phase != Phase::Ended) {
    execution.result.reset();
  } else if (!execution.result) {
    execution.result = {
        .time = now, .reason = EndReason::Lost, .message = "its cluster reported no result"};
  }
}

void truncateToBounds(Summary& summary) {
  clip({&summary.host, &summary.admin, &summary.problem});
  summary.abilities.resize(std::min(summary.abilities.size(), bounds::kListEntries));
  clip(summary.hosts);
  constexpr std::size_t kMostHolds = 1024;
  summary.holds.resize(std::min(summary.holds.size(), kMostHolds));
  for (QueueOffer& offer : summary.queues) clip(offer.hosts);
  if (!summary.digest) return;
  constexpr std::size_t kMostEntries = 256;
  for (RoundedHosts& set : summary.digest->sets) {
    set.free.resize(std::min(set.free.size(), kMostEntries));
    for (FreeHosts& some : set.free) {
      some.hosts = std::min<std::uint32_t>(some.hosts, bounds::kHosts);
      some.slots = std::min(some.slots, bounds::kTasks);
      clip({&some.gpuModel});
    }
  }
}

void truncateToBounds(HostPage& page, std::size_t& hostsAllowed) {
  for (auto& [kind, sets, rows] : page.kinds) {
    clipResources(kind);
    kind.names.clear();
    kind.features.resize(std::min(kind.features.size(), bounds::kListEntries));
    for (std::string& feature : kind.features) clip({&feature});
    for (HostFigures& row : rows) {
      row.hosts = static_cast<std::uint32_t>(std::min<std::size_t>(row.hosts, hostsAllowed));
      hostsAllowed -= row.hosts;
      row.names = splitHostList(row.names, row.hosts).first;
    }
    std::erase_if(rows, [](const HostFigures& row) { return row.hosts == 0; });
  }
  std::erase_if(page.kinds, [](const HostKind& kind) { return kind.hosts.empty(); });
}

void truncateToBounds(WaitReasons& reasons) {
  reasons.reasons.resize(std::min(reasons.reasons.size(), bounds::kJobsPerRequest));
  for (WaitReason& reason : reasons.reasons) {
    clip({&reason.user, &reason.project});
    clip(reason.verdict);
    reason.jobs.resize(std::min(reason.jobs.size(), bounds::kJobsPerRequest));
  }
}

}  // namespace ferry
