// Shows that two processes, perhaps on different hosts, see the very same folder. It only reads, so
// it works on a folder that its user cannot write.
#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace ferry {

// Tells one folder from every other. Two are the same if either number is equal, and not zero.
struct FolderIdentity {
  std::uint64_t onHost = 0;     // Holds within one running kernel.
  std::uint64_t onNetwork = 0;  // Holds for every host that mounts the folder.

  auto operator<=>(const FolderIdentity&) const = default;
};

// A job's folder and its user's home, as the command that submitted it saw them.
struct JobFolders {
  FolderIdentity folder;
  FolderIdentity home;
  std::uint64_t fileSystem = 0;  // Equal for a host's folders on one file system. 0: not surveyed.

  auto operator<=>(const JobFolders&) const = default;
};

// What the submitting command found out about its user's folders.
struct FolderSurvey {
  std::string folder;  // The job's folder, or the nearest above it that existed.
  std::string home;    // Empty: the command did not look.
  JobFolders identities;
};

// Links are followed. Folders that do not exist all have one identity. That of a folder which
// cannot be looked at is zero, and so equal to none.
FolderIdentity identifyFolder(const std::string& path);

bool areSameFolder(const FolderIdentity& first, const FolderIdentity& second);

// One number that holds on as many hosts as it can, and for as long as the folder lasts. Zero if
// the folder is missing or cannot be looked at.
std::uint64_t lastingIdentityOf(const std::string& path);

// If `mayBeMadeLater` and the folder is missing, the nearest one above it is surveyed.
FolderSurvey surveyFolders(const std::string& wanted, bool mayBeMadeLater, const std::string& home);

}  // namespace ferry
