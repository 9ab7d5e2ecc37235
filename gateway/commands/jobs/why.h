#pragma once

#include <string>

namespace ferry {

// `ferry why`. Returns the exit code.
int runWhy(const std::string& id);

}  // namespace ferry
