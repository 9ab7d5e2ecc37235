// Formats the reports on priority and plans: `bjobs -aps`, `-prio` and `-plan`, and the fair-share
// tables of `bqueues -l`.
#pragma once

#include <span>

#include "gateway/reports/job_listing.h"

namespace ferry {

// apsListing() and priorityListing() put waiting jobs first, the highest priority at the top.
// planListing() sorts by planned start.
std::unique_ptr<JobListing> apsListing(const ListingStyle& style);
std::unique_ptr<JobListing> priorityListing(const ListingStyle& style);
std::unique_ptr<JobListing> planListing(const ListingStyle& style);

std::string shareTables(const QueueStatus& queue);

}  // namespace ferry
