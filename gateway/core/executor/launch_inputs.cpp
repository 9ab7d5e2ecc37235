#include "gateway/core/executor/launch_inputs.h"

#include <fmt/core.h>

#include "gateway/policy/admission/resolution.h"
#include "gateway/policy/admission/run_setup.h"
#include "gateway/policy/placement/demand.h"
#include "schema/logic/job_paths.h"

namespace ferry {

std::shared_ptr<const Demand> demandOf(const Context& context, const SchedulingTables& tables,
                                       const Ledger& ledger, JobClass jobClass,
                                       const std::optional<Extension>& extension,
                                       DemandHosts view) {
  if (!queuesJobs(context.config())) return nullptr;
  if (extension) jobClass.limits.runTime = extension->limit();
  const LocalCapacity& local = tables.capacity.local;
  const HostPool& pool = local.pool(context.backendQueueOf(jobClass.queue));
  Hosts hosts = view == DemandHosts::LessPlacedJobs && dependsOnLayout(jobClass) ? pool.left()
                                                                                 : pool.described();
  const Reservations::Entry* reservation = local.reservations.find(reservationId(jobClass));
  std::vector<HostClass> reserved;
  if (reservation != nullptr)
    hosts.classes = reserved = reservedHosts(reservation->record, hosts.classes);
  if (!jobClass.requirement.select.empty()) tables.selections.follow(local.sizes());
  std::optional<Demand> demand =
      demandFor(context.config(), jobClass, hosts, local.backend().hosts, tables.selections);
  if (!demand) return nullptr;
  if (reservation != nullptr)
    demand->reservation = bookingName(ledger.identity(), reservation->record);
  return std::make_shared<const Demand>(std::move(*demand));
}

Container containerAt(const Config& config, const std::string& queue, const JobDetails& details) {
  if (details.container.isSet()) return details.container;
  return containerFor(config, {.queue = queue}, details.chosenImage);
}

std::shared_ptr<const JobManifest> manifestOf(const Config& config, const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  RunLimits limits = entry.jobClass->limits;
  if (attempt.execution.extension) limits.runTime = attempt.execution.extension->limit();
  JobDetails details = attempt.details;
  details.container = containerAt(config, attempt.queue, details);
  if (const QueueConfig* queue = config.findQueue(attempt.queue))
    details.setup = runSetupIn(queue->resources, std::move(details.setup));
  const bool discarded = details.output.path == kNullDevice &&
                         (details.error.path.empty() || details.error.path == kNullDevice);
  return std::make_shared<const JobManifest>(JobManifest{
      .key = attempt.key,
      .spec = attempt.spec,
      .details = details,
      .account = attempt.account.value_or(Account{}),
      .cluster = config.cluster,
      .queue = attempt.queue,
      .deliverOutput = discarded || (attempt.sharedFiles && !details.output.path.empty()),
      .exitIfNoWorkDir = config.exitIfNoWorkDir,
      .terminateInterval = config.terminateInterval,
      .siteEnvironment = config.siteEnvironment,
      .adapter = config.adapter.id,
      .memoryControl = config.memoryControl,
      .temporaryFolders = config.temporaryFolders,
      .hostSlots = queuesJobs(config) ? 0 : config.slots,
      .tasks = entry.jobClass->tasks,
      .limits = limits,
      .filesTravel = !attempt.sharedFiles,
      .mobility = attempt.mobility,
      .sight = attempt.sharedFiles ? FolderVisibility::Same : FolderVisibility::Untested,
      .confinedToGpus = attempt.confinedToGpus,
      .gpus = attempt.gpus});
}

std::string bookingName(const Identity& identity, const Reservation& reservation) {
  return fmt::format("ferry_{:08x}_{}", static_cast<std::uint32_t>(identity.epoch.value),
                     reservation.number);
}

}  // namespace ferry
