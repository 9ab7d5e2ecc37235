#include "cluster_adapter/runner/job_files.h"

namespace ferry {

std::string placeInputs(const AttemptFolder& /*folder*/, const RunSheet& sheet,
                        const RunStart& /*start*/) {
  const JobDetails& details = sheet.details;
  return resolveJobFile(details.input.empty() ? kNullDevice : details.input, sheet.key,
                        wantedWorkDir(sheet.key, sheet.spec, details), sheet.account.home);
}

}  // namespace ferry
