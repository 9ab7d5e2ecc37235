// Works out the recipients and the text of the mail about a job.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gateway/core/turn.h"

namespace ferry {

// Returns the addresses of `bsub -u`, or else that of the job's user. A name with no `@` is
// expanded by the pattern `mailTo`, which is LSB_MAILTO. The result is empty if there are too many,
// or if the mail program could take one for an option, a file or a program.
std::vector<std::string> recipientsOf(const EndedRun& job, std::string_view mailTo);

// Returns the whole message, with its headers. `output` is the start of what the job printed.
std::string mailText(const JobMail& mail, const std::vector<std::string>& recipients,
                     std::string_view script, std::string_view output);

}  // namespace ferry
