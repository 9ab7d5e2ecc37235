// The recipients and the text of a job's mail.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gateway/core/turn.h"

namespace ferry {

// Those of `bsub -u`, or else the job's user. A name with no `@` goes through `mailTo`, which is
// LSB_MAILTO. Empty if one could be taken for anything but a mailbox: an option, a file, a program.
std::vector<std::string> recipientsOf(const EndedRun& job, std::string_view mailTo);

// The whole message, headers and all. `output` is the start of what the job printed.
std::string mailText(const JobMail& mail, const std::vector<std::string>& recipients,
                     std::string_view script, std::string_view output);

}  // namespace ferry
