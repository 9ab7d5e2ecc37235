// LSF's job report, which surrounds the output in a job's -o file.
#pragma once

#include <string>
#include <string_view>

#include "schema/orders.h"

namespace ferry {

// `12`, or `12[3]` for an array element.
std::string batchJobId(const AttemptKey& key);

// Up to where the output starts. It quotes `script`, or the job's command if that is empty.
// The same facts always give the same text, so a delivery that was cut short can be recognised.
std::string reportHead(const Handover& job, std::string_view script);

// What follows the output when standard error went to a file of its own.
std::string reportTail(std::string_view errorFile);

// Lines for the very end, about the files of -f that did not come back. Empty if there are none.
std::string reportOfCopies(const Handover& job);

}  // namespace ferry
