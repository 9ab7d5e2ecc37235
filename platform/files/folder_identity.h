// Tells whether two processes, perhaps on different hosts, see the very same folder. It only reads,
// so it works on a folder that its user cannot write to.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <vector>

namespace ferry {

// Two identities are those of the same folder if either number is equal and not zero.
struct FolderIdentity {
  std::uint64_t onHost = 0;     // It is valid within one running kernel.
  std::uint64_t onNetwork = 0;  // It is valid on every host that mounts the folder.

  auto operator<=>(const FolderIdentity&) const = default;
};

// A workspace or a large input, which a cluster's cache may hold.
struct Dataset {
  std::uint64_t id = 0;     // The digest of its path at the origin.
  std::uint64_t bytes = 0;  // Rounded, so that jobs in a growing tree stay in one class.

  auto operator<=>(const Dataset&) const = default;
};

// A tree that travels with the jobs that are submitted in it.
struct Workspace {
  std::string root;  // Free of links. Empty: there is none.
  // If the submission folder's path passes through a link on its way into the workspace: its first
  // part that is inside, as written and free of links.
  std::string alias;
  std::string aliasTarget;

  bool operator==(const Workspace&) const = default;
};

// These are a job's folder and its user's home, as the submitting command saw them.
struct JobFolders {
  FolderIdentity folder;
  FolderIdentity home;
  // It is equal for a host's folders on one file system, and 0 if there was no survey.
  std::uint64_t fileSystem = 0;
  std::vector<Dataset> datasets;  // The largest few.

  auto operator<=>(const JobFolders&) const = default;
};

// What the submitting command found out about its user's folders.
struct FolderSurvey {
  std::string folder;  // This is the job's folder, or its nearest ancestor that existed.
  std::string home;    // It is empty if the command did not look.
  JobFolders identities;

  bool operator==(const FolderSurvey&) const = default;
};

// Links are followed. All folders that do not exist share one identity. A folder that cannot be
// examined gets zeros, which match nothing.
FolderIdentity identifyFolder(const std::string& path);

bool areSameFolder(const FolderIdentity& first, const FolderIdentity& second);

// Returns one number that is valid on as many hosts as possible, and for as long as the folder
// exists. It is zero if the folder is missing or cannot be examined.
std::uint64_t lastingIdentityOf(const std::string& path);

// If `mayBeMadeLater` is set and the folder is missing, its nearest existing ancestor is surveyed.
FolderSurvey surveyFolders(const std::string& wanted, bool mayBeMadeLater, const std::string& home);

}  // namespace ferry
