#pragma once

#include <string>

namespace ferry {

// Differs between hosts, and between two boots of one. Empty where there is no /proc.
std::string bootId();

}  // namespace ferry
