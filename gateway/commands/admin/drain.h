// `ferry drain` and `ferry resume`. An empty `peer` stands for the whole gateway.
#pragma once

#include <string>

namespace ferry {

// With `waits`, returns once none of the jobs concerned is left.
int runDrain(const std::string& peer, bool waits);

int runResume(const std::string& peer);

}  // namespace ferry
