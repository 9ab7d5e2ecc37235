// Finds the rows of UserMap that can map nobody. It asks the name service, so it may block.
#pragma once

#include <memory>
#include <vector>

#include "gateway/config/name_service.h"

namespace ferry {

// `groups` are those of this configuration. A row that only a mistake explains is an error. One
// whose account is gone, or is shut out by a peer's USERS, is a warning.
std::vector<Problem> checkMappings(const std::shared_ptr<const Config>& config,
                                   const GroupLookups& groups, Uid gatewayUid);

}  // namespace ferry
