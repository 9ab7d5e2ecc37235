// The clusters, queues, limits, groups and users, as commands see them.
#pragma once

#include "gateway/core/peers/message_router.h"

namespace ferry {

ReplyBody describe(const Context& context, const MessageRouter& router, const std::string& caller,
                   const Describe& request);

}  // namespace ferry
