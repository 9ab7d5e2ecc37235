// The runners of a host have different users and no daemon in common. They tell each other things
// by the names of abstract sockets, which the kernel frees when a runner dies.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "platform/fd.h"

namespace ferry {

// Holds the name while the descriptor is open. Nothing listens on it. Empty if the name is taken.
Fd takeHostWideName(std::string_view name);

// The names that are held now, of those that begin with `start`.
std::set<std::string> hostWideNames(std::string_view start);

}  // namespace ferry
