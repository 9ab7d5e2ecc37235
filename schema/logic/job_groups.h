// The paths of job groups. The root, which holds the jobs without a group, has the empty path.
#pragma once

#include <string>
#include <string_view>

namespace ferry {

// `/a/b`, however its slashes were typed.
std::string jobGroupPath(std::string_view text);

// Whether it is a path in that form, of bounded length, without blanks, and not the root's.
bool isSoundJobGroup(const std::string& path);

std::string_view parentOfJobGroup(std::string_view path);

// Whether `path` is `group` or lies below it.
bool isInJobGroup(std::string_view path, std::string_view group);

// The group that a default such as `/%p/%u` stands for.
std::string expandJobGroup(std::string_view pattern, std::string_view user,
                           std::string_view project);

}  // namespace ferry
