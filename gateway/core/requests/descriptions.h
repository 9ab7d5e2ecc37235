// The clusters, queues, limits, groups and users, as commands see them.
#pragma once

#include "gateway/core/peers/post.h"

namespace ferry {

ReplyBody describe(const Context& context, const Post& post, const std::string& caller,
                   const Describe& request);

}  // namespace ferry
