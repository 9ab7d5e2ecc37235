// Asks the system about users and groups. Every call may block, and is safe on any thread.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "gateway/config/loader.h"
#include "schema/records.h"

namespace ferry {

// These return nullopt if there is no such account, and throw std::system_error if the name service
// fails.
std::optional<Account> lookUpAccount(const std::string& name);
std::optional<Account> lookUpAccount(Uid uid);
bool isUnixGroup(const std::string& name);

struct GroupLookups {
  // It has each UNIX group among Config::systemNames, without a final '/', and each group that
  // egroup lists.
  std::vector<Group> groups;
  // These system names are users. A user hides a group of the same name.
  std::vector<std::string> users;
  std::vector<std::string>
      missing;  // System names that are neither; those that failed are not here.
  // Each name that is missing or whose lookup failed has a warning. A missing name that resembles a
  // UserGroup's has an error instead.
  std::vector<Problem> problems;
};

// One of Config::systemNames, or a group that egroup lists.
struct NameQuestion {
  std::string name;
  Source source;
  bool external = false;
};

// This one does not block.
std::vector<NameQuestion> nameQuestionsOf(const Config& config);
// Adds the answer to `lookups`. For an external group it runs `egroup -u GROUP`, with a bound on
// its time and output.
void lookUpName(const Config& config, const NameQuestion& question, GroupLookups& lookups);
// Asks all the questions, one after the other.
GroupLookups lookUpGroups(const Config& config);

}  // namespace ferry
