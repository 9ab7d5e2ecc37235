// The fields of `squeue`.
#pragma once

#include <span>

#include "gateway/reports/slurm/slurm_job.h"
#include "gateway/reports/slurm/slurm_listing.h"

namespace ferry {

std::span<const SlurmField<SlurmJob>> queueFields();

}  // namespace ferry
