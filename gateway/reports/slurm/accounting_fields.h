// The fields of `sacct`.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "gateway/reports/slurm/slurm_job.h"
#include "gateway/reports/slurm/slurm_listing.h"

namespace ferry {

// Ferry measures a job as a whole, so its one step has all that the job used.
struct AccountingRow {
  const SlurmJob& job;
  bool isStep = false;
};

enum class RowKinds : std::uint8_t { None, Job, Step, All };

struct AccountingField {
  std::string_view name;
  int width = 0;                   // If it is negative, values are aligned on the left.
  RowKinds rows = RowKinds::None;  // In other rows the field is empty.
  std::string (*text)(const AccountingRow&) = nullptr;
  FieldSource source = FieldSource::View;
};

// In the order in which an abbreviation is matched.
std::span<const AccountingField> accountingFields();

}  // namespace ferry
