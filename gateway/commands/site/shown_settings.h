// What `badmin showconf` and `lsadmin showconf` list.
#pragma once

#include <vector>

#include "gateway/commands/session.h"

namespace ferry {

// The gateway's units and resource defaults, and the folders that workflow tools look in.
std::vector<Setting> shownSettings(Session& session);

}  // namespace ferry
