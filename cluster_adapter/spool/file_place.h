// Tells whether two processes, perhaps on different hosts, mean one entry of one folder.
#pragma once

#include <string>

namespace ferry {

// A text that is the same for every path to the entry, whatever file it holds just now, and differs
// for any other entry. Links are followed. Empty if no such text can be had.
std::string placeOf(const std::string& path);

}  // namespace ferry
