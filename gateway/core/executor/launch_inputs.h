// What the back end and the runner are given for an attempt.
#pragma once

#include "gateway/core/executor/attempt_entry.h"
#include "gateway/core/state/scheduling_tables.h"

namespace ferry {

// Which hosts a demand chooses among.
enum class DemandHosts : std::uint8_t {
  // Less what jobs on their way to the back end will take. For a job that is not yet among those.
  LessPlacedJobs,
  AsDescribed,
};

// Null if the back end queues no jobs, or if no hosts fit the job.
std::shared_ptr<const Demand> demandOf(const Context& context, const SchedulingTables& tables,
                                       const Ledger& ledger, JobClass jobClass,
                                       const std::optional<Extension>& extension, DemandHosts view);

// The job's own container, or else that of the queue in which it runs here.
Container containerAt(const Config& config, const std::string& queue, const JobDetails& details);

std::shared_ptr<const JobManifest> manifestOf(const Config& config, const AttemptEntry& entry);

// Unlike the reservation's id, this is never used twice, and every back end accepts it as a name.
std::string bookingName(const Identity& identity, const Reservation& reservation);

}  // namespace ferry
