// A user's jobs mostly come in runs that differ in little, such as their memory and run limit, or
// that take turns among a few kinds. So each job keeps one copy with the user's recent jobs of all
// that they have in common.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "schema/job.h"

namespace ferry {

class SpecSharing {
 public:
  // The value of `spec` stays the same.
  void share(JobSpec& spec);

 private:
  struct Recent {
    JobSpec last;                              // Only the members that can be shared.
    std::vector<NeverNull<JobClass>> classes;  // Each is different, and the newest comes last.
  };

  std::map<std::string, Recent, std::less<>> byUser_;
};

}  // namespace ferry
