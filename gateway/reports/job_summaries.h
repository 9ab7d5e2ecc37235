// The forms of `bjobs` that count jobs and do not list them.
#pragma once

#include <memory>
#include <string>

#include "gateway/reports/job_listing.h"

namespace ferry {

std::unique_ptr<JobListing> slotSummary(const ListingStyle& style);  // bjobs -sum
std::unique_ptr<JobListing> reasonSummary(const ListingStyle& style,
                                          std::string cluster);  // bjobs -psum

}  // namespace ferry
