// Who goes first, and when: `bjobs -aps`, `-prio` and `-plan`, and the shares of `bqueues -l`.
#pragma once

#include <span>

#include "gateway/reports/job_listing.h"

namespace ferry {

// The first two put waiting jobs first, highest value first, and the third by planned start.
std::unique_ptr<JobListing> apsListing(const ListingStyle& style);
std::unique_ptr<JobListing> priorityListing(const ListingStyle& style);
std::unique_ptr<JobListing> planListing(const ListingStyle& style);

std::string shareTables(const QueueStatus& queue);

}  // namespace ferry
