// Asks the system about users and groups. Every call may block, and is safe on any thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/config/loader.h"
#include "schema/records.h"

namespace ferry {

// Nothing if there is no such account. Throws std::system_error if the name service fails.
std::optional<Account> lookUpAccount(const std::string& name);
std::optional<Account> lookUpAccount(Uid uid);
bool isUnixGroup(const std::string& name);

struct GroupLookups {
  // Each UNIX group among Config::systemNames (without a final '/'), and each `egroup` group.
  std::vector<Group> groups;
  std::vector<std::string> users;  // System names that are users. A user hides a group.
  std::vector<std::string>
      missing;  // System names that are neither; those that failed are not here.
  // A warning for each name that is missing or failed, or an error if it is like a UserGroup's.
  std::vector<Problem> problems;
};

// Runs `egroup -u GROUP` for each external group, with a bound on its time and output.
GroupLookups lookUpGroups(const Config& config);

}  // namespace ferry
