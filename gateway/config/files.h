// Paths and whole files.
#pragma once

#include <string>

namespace ferry::conf {

// Returns `path` as seen from the folder `base`, with no `.`, `..` or final slash. An empty `base`
// is the working directory.
std::string absolutePath(const std::string& path, const std::string& base = "");

std::string parentOf(const std::string& path);

// Returns false only if nothing has that name. A broken link or an unreadable folder may hide
// rules, so those count as present, and reading them then fails.
bool isPresent(const std::string& path);

bool isSameFile(const std::string& a, const std::string& b);

// Returns at most `maxBytes` + 1 bytes. Unless the path is a readable regular file, it throws
// std::runtime_error with the cause but not the path.
std::string readRegularFile(const std::string& path, std::size_t maxBytes);

}  // namespace ferry::conf
