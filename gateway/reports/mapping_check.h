// Finds the rows of UserMap that can never take effect. It asks the name service, so it may block.
#pragma once

#include <memory>
#include <vector>

#include "gateway/config/name_service.h"

namespace ferry {

// `groups` must have been looked up for this configuration. A row that can only be a mistake, such
// as one that names a group, is an error. One whose account is gone, or is excluded by a peer's
// USERS, is a warning.
std::vector<Problem> checkMappings(const std::shared_ptr<const Config>& config,
                                   const GroupLookups& groups, Uid gatewayUid);

}  // namespace ferry
