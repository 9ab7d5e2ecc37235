// Shows that two processes, perhaps on different hosts, see the very same folder. It only reads, so
// it works on a folder that its user cannot write.
#pragma once

#include <cstdint>
#include <string>

#include "schema/job.h"

namespace ferry {

// Links are followed. Folders that do not exist all have one identity. That of a folder which
// cannot be looked at is zero, and so equal to none.
FolderIdentity identifyFolder(const std::string& path);

bool areSameFolder(const FolderIdentity& first, const FolderIdentity& second);

// One number that holds on as many hosts as it can, and for as long as the folder lasts. Zero if
// the folder is missing or cannot be looked at.
std::uint64_t lastingIdentityOf(const std::string& path);

// Of a job with this submission folder and this -cwd as typed.
FolderSurvey surveyFolders(const std::string& submitDir, const std::string& workDir,
                           const std::string& home);

}  // namespace ferry
