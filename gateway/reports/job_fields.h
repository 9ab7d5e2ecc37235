// Defines the fields that `bjobs -o` can show.
#pragma once

#include <string>
#include <string_view>

#include "gateway/reports/field_listing.h"
#include "gateway/reports/job_listing.h"
#include "schema/job_view.h"

namespace ferry {

struct ShownJob {
  const JobView& job;
  const ListingStyle& style;
};

const FieldTable<ShownJob>& jobFields();

}  // namespace ferry
