// Runs a site's program, and returns what it prints.
#pragma once

#include <string>
#include <vector>

#include "schema/types.h"

namespace ferry::conf {

// `arguments` starts with the program's path; no shell is involved. Throws std::runtime_error
// unless it exits with 0 within `timeout`, having printed at most `maxBytes`. Whatever it started
// in its process group is killed.
std::string programOutput(std::vector<std::string> arguments, Millis timeout, std::size_t maxBytes);

}  // namespace ferry::conf
