#pragma once

#include <string>

namespace ferry {

// Returns a text that differs between hosts, and between two boots of one host. It is empty where
// /proc is not mounted.
std::string bootId();

}  // namespace ferry
