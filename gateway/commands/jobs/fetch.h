// `ferry fetch`: brings here what a job left in its private folder.
#pragma once

#include <string>

namespace ferry {

// Without a folder, it is `ID.files` in the current one. Returns 1 if a name there was taken.
int runFetch(const std::string& id, std::string folder);

}  // namespace ferry
