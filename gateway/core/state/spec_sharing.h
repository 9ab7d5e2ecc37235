// A user's jobs mostly come in runs that differ in little, such as their memory and run limit. So
// each job keeps one copy with the user's previous job of all that the two have in common.
#pragma once

#include <map>
#include <string>

#include "schema/job.h"

namespace ferry {

class SpecSharing {
 public:
  // The value of `spec` stays the same.
  void share(JobSpec& spec);

 private:
  std::map<std::string, JobSpec, std::less<>> previous_;  // By user, without the job's name.
};

}  // namespace ferry
