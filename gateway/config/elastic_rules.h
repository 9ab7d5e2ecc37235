// The Elastic and Profile sections of ferry.conf. docs/admin/elastic.md describes them.
#pragma once

#include <string>
#include <vector>

#include "schema/resources.h"

namespace ferry {

struct Profile {
  // It describes MAX sleeping workers. The profile's name is among their features.
  HostClass workers;
  std::uint32_t least = 0;
  // The scheduler is told of this many workers, so that MAX can rise without restarting it.
  std::uint32_t ceiling = 0;
  std::string nodeOptions;
};

struct ElasticRules {
  std::string partition = "elastic";
  std::string startProgram;
  std::string stopProgram;
  Seconds idleTime = std::chrono::minutes(10);
  Seconds bootTimeout = std::chrono::minutes(10);
  Seconds stopTime{30};
  std::vector<Profile> profiles;
};

}  // namespace ferry
