// Paths and whole files.
#pragma once

#include <string>

namespace ferry::conf {

// `path` as seen from the folder `base`, with no `.`, `..` or final slash. An empty `base` is the
// working directory.
std::string absolutePath(const std::string& path, const std::string& base = "");

std::string parentOf(const std::string& path);

// False only if the name is certainly free. A broken link or a closed folder may hide rules, so
// they count as present, and reading them then fails.
bool isPresent(const std::string& path);

bool isSameFile(const std::string& a, const std::string& b);

// Throws std::runtime_error, with the cause alone, unless it is a regular file that can be read.
// Returns at most `maxBytes` + 1 bytes.
std::string readRegularFile(const std::string& path, std::size_t maxBytes);

}  // namespace ferry::conf
