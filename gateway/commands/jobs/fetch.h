// Implements `ferry fetch`, which downloads the files that a job left in its private folder.
#pragma once

#include <string>

namespace ferry {

// An empty `folder` means `ID.files` in the current folder. Nothing is overwritten: it returns 1 if
// a file was skipped because its name was taken.
int runFetch(const std::string& id, std::string folder);

}  // namespace ferry
