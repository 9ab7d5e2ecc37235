// Jobs as Slurm's commands name them. Each parser throws Error for text that is not in its
// language.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "schema/job.h"

namespace ferry::syntax {

struct SlurmJobId {
  JobRef whole;                   // Its `index` is 0.
  std::vector<IndexRange> tasks;  // Ascending task ids, which may be 0. Empty: the whole job.
  std::string step;               // Such as `batch` or `0`. Empty: the whole job.
};

// `12`, `12_3`, `12_[1-9:2,20]`, `12_*` or `12.batch`. `12_3@east` is a job from that cluster.
SlurmJobId parseSlurmJobId(std::string_view text);

// Splits a list at the blanks and commas that are not inside brackets.
std::vector<std::string> splitOutsideBrackets(std::string_view list);

}  // namespace ferry::syntax
